"""What it costs to leave the fast path, as a single missing value does."""

from functools import partial
from statistics import geometric_mean, median

import numpy as np

from benchmarks.cases import STAND_INS, Case, Settings, cases, fit_chain
from benchmarks.tables import Target, print_section, times
from benchmarks.timing import rounds, timed
from pcc_bench.arrays import has_missing_values
from pcc_bench.chain.plan import Plan, seeded_order
from pcc_bench.learners.c45 import C45Learner
from pcc_bench.learners.c45_chain import warm_up_chain
from pcc_bench.learners.training_set import TrainingSet

_BUDGET_S = 1.0
_MOST_ROUNDS = 9

_METHOD = """
    CC's build time on the general path over that on the fast path, as the median of alternating
    rounds on a prepared training fold. To force the general path, one cell is made missing.
"""


def _slowdown(case: Case, effort: float) -> float:
    X = case.fold.X.copy()
    (X.flat if isinstance(X, np.ndarray) else X.data)[0] = np.nan
    folds = TrainingSet(X, case.fold.Y, case.fold.n_values), case.fold
    _ = [fold.columns for fold in folds]
    plan, ratios = Plan(seeded_order(case.n_labels, seed=0)), []
    for _round in rounds(_BUDGET_S * effort, _MOST_ROUNDS):
        general, fast = (timed(partial(fit_chain, fold, C45Learner(), plan))[0] for fold in folds)
        ratios.append(general / fast)
    return median(ratios)


def run(settings: Settings) -> list[Target]:
    warm_up_chain(has_fractions=True)
    slowdowns = {
        case.title: _slowdown(case, settings.effort)
        for case in cases(settings)
        if case.name not in STAND_INS and not has_missing_values(case.fold.X)
    }
    if slowdowns:
        ordered = sorted(slowdowns, key=slowdowns.__getitem__)
        least, most = (f"{times(slowdowns[name])} on {name}" for name in (ordered[0], ordered[-1]))
        mean = times(geometric_mean(slowdowns.values()))
        row = {"Datasets": len(ordered), "Geometric mean": mean, "Least": least, "Most": most}
        print_section("Missing values", _METHOD, [row])
    return []
