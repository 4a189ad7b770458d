"""What storing each job's predictions adds to a study of C4.5 chains."""

import tempfile
from pathlib import Path

from benchmarks.cases import STAND_INS, Settings
from benchmarks.commands import paper_run, run_pcc
from benchmarks.tables import Target, duration, megabytes, print_section
from pcc_bench.store.journal import JOURNAL
from pcc_bench.store.study import load_study

_METHOD = """
    `pcc run` of BR, CC and PCC-2 with five folds and one seed, with and without
    `keep_predictions`. The two alternate, and the quicker of two rounds counts.
"""


def run(settings: Settings) -> list[Target]:
    datasets = [name for name in settings.datasets if name not in STAND_INS]
    seconds: dict[bool, list[float]] = {False: [], True: []}
    sizes = {}
    for keep in (False, True, True, False):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "study")
            run_pcc(paper_run(folder, datasets, k=2, keep_predictions=keep))
            seconds[keep].append(load_study(folder).info["wall_s"])
            sizes[keep] = (folder / JOURNAL).stat().st_size
    rows = [
        {
            "Predictions": title,
            "Time": duration(min(seconds[keep])),
            "Journal": megabytes(sizes[keep]),
        }
        for keep, title in ((False, "not stored"), (True, "stored"))
    ]
    print_section("Storing predictions", _METHOD, rows)
    added = min(seconds[True]) / min(seconds[False]) - 1
    what = f"Time that storing predictions adds, {len(datasets)} datasets"
    return [Target(what, "under 25%", f"{added:.1%}", added < 0.25)]
