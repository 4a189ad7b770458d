"""What it costs to step off the path of a chain on clean data."""

from dataclasses import replace
from statistics import geometric_mean

import numpy as np
from scipy import sparse

from benchmarks.cases import Settings, cases, method_fit
from benchmarks.tables import Target, duration, print_section, times
from benchmarks.timing import median_seconds
from pcc_bench.learners.training_set import TrainingSet

_FIVE = ("yeast", "birds", "enron", "corel5k", "bibtex")
_BUDGET_S = 3.0
_LIMITS = {"One missing cell": 1.5, "2% missing": 8.0, "RAkEL": 20.0, "ECC": 8.3}

_METHOD = """
    Preparation and build on one thread, in multiples of CC's on the clean fold; medians of
    alternating rounds. The missing cells are drawn at random from all cells, zeros included.
    RAkEL and ECC have their defaults.
"""


def _with_missing(data: TrainingSet, count: int) -> TrainingSet:
    cells = data.X.toarray() if sparse.issparse(data.X) else data.X.copy()
    cells.flat[np.random.default_rng(0).choice(cells.size, count, replace=False)] = np.nan
    return replace(data, X=sparse.csr_matrix(cells) if sparse.issparse(data.X) else cells)


def run(settings: Settings) -> list[Target]:
    rows, ratios = [], []
    for case in cases(settings, _FIVE):
        data, n_cells = case.fold, case.fold.X.shape[0] * case.fold.X.shape[1]
        chains = data, _with_missing(data, 1), _with_missing(data, n_cells // 50)
        sides = [method_fit("cc", each) for each in chains]
        sides += [method_fit("rakel", data), method_fit("ecc", data)]
        cc_s, *others = median_seconds(sides, _BUDGET_S * settings.effort)
        ratios.append([seconds / cc_s for seconds in others])
        cells = dict(zip(_LIMITS, map(times, ratios[-1]), strict=True))
        rows.append({"Dataset": case.title, "CC": duration(cc_s)} | cells)
    print_section("Missing values, label sets and ensembles", _METHOD, rows)
    targets = []
    for (name, limit), found in zip(_LIMITS.items(), zip(*ratios, strict=True), strict=False):
        what, mean = f"{name}, in CC builds, geometric mean of {len(found)}", geometric_mean(found)
        targets.append(Target(what, f"at most {limit:g}×", times(mean), mean <= limit))
    return targets
