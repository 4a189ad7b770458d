"""What subtree raising costs on words, whose trees are one long spine."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.cases import Case, Settings, method_fit, table_path
from benchmarks.tables import Target, duration, print_section, times
from benchmarks.timing import median_seconds
from pcc_bench.data.dataset import Source
from pcc_bench.data.source import load, pending_downloads
from pcc_bench.features.words import MAX_WORDS, BagOfWords
from pcc_bench.learners.training_set import TrainingSet

_BUDGET_S = 3.0
_METHOD = f"""
    Preparation and build on one thread; medians of alternating rounds. GoEmotions' training texts
    are given as their {MAX_WORDS:,} commonest words at most, each a nominal column. Slashdot has
    the training rows of one of five folds.
"""


def _texts() -> Iterator[TrainingSet]:
    table = pd.read_csv(table_path("goemotions", "train.tsv"), sep="\t", header=None, dtype=str)
    for rows in table[:20_000], table:
        _, X = BagOfWords.fit(rows[0].to_numpy(), None, MAX_WORDS)
        yield TrainingSet(
            X, rows[1].str.get_dummies(",").to_numpy(np.uint8), np.full(X.shape[1], 2)
        )


def run(settings: Settings) -> list[Target]:
    races, targets = [], []
    if table_path("goemotions", "train.tsv").exists():
        for data in _texts():
            what = f"CC on {len(data.Y):,} texts, against the same without raising"
            sides = method_fit("cc", data), method_fit("cc", data, subtree_raising=False)
            races.append((what, sides, 5))
    else:
        targets.append(Target("CC on texts", "5×", "needs $PCC_TABLES_DIR/goemotions", None))
    if pending_downloads(Source("slashdot")):
        targets.append(Target("LP on slashdot", "30×", "needs `pcc datasets fetch slashdot`", None))
    else:
        data = Case.of(load(Source("slashdot"))).fold
        sides = method_fit("lp", data), method_fit("cc", data)
        races.append(("LP on slashdot, against CC", sides, 30))
    rows = []
    for what, sides, limit in races:
        slow, quick = median_seconds(sides, _BUDGET_S * settings.effort)
        rows.append({"What": what, "Time": duration(slow), "Against": duration(quick)})
        targets.append(Target(what, f"{limit}×", times(slow / quick), slow <= limit * quick))
    print_section("Subtree raising on text", _METHOD, rows)
    return targets
