"""What it costs to step off the path of a chain on clean data, and what a second worker saves."""

import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
from scipy import sparse

from benchmarks.cases import STAND_INS, Case, Settings, cases
from benchmarks.commands import build_seconds, paper_run, run_pcc
from benchmarks.tables import Target, duration, print_section, times
from benchmarks.timing import rounds, timed
from pcc_bench.arrays import Array, Matrix
from pcc_bench.chain.workers import usable_cores
from pcc_bench.learners.c45 import C45Learner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build
from pcc_bench.methods.catalog import method_class
from pcc_bench.tree.columns import prepare_columns
from pcc_bench.tree.fit import fit_tree
from pcc_bench.tree.model import Tree
from pcc_bench.tree.options import Options

FIVE = ("yeast", "birds", "enron", "corel5k", "bibtex")
_BUDGET_S, _MOST_ROUNDS = 5.0, 5
_LIMITS = {"One missing cell": 1.5, "2% missing": 8.0, "RAkEL": 25.0, "ECC": 8.3}

_METHODS = """
    Preparation and build on one thread, in multiples of CC's on the clean fold; medians of
    alternating rounds. The missing cells are drawn at random from all cells, zeros included.
    RAkEL and ECC have their defaults.
"""
_ROWS = """
    One tree, preparation included, on generated data: 80 normal columns, and a label that is the
    sign of a weighted sum of ten of them plus noise. "Row visits" sums the rows in the nodes of
    the unpruned tree.
"""
_CUT = """
    `pcc run` with the paper's config, two seeds and k = 2. A dataset's cut is 1 − PCC's mean of
    `prepare_s + build_s` over CC's.
"""


def _median_seconds(sides: Mapping[str, Callable[[], object]], effort: float) -> dict[str, float]:
    seconds: dict[str, list[float]] = {name: [] for name in sides}
    for _ in rounds(_BUDGET_S * effort, _MOST_ROUNDS):
        for name, work in sides.items():
            seconds[name].append(timed(work)[0])
    return {name: median(found) for name, found in seconds.items()}


def _with_gaps(X: Matrix, count: int) -> Matrix:
    cells = X.toarray() if sparse.issparse(X) else X.copy()
    cells.flat[np.random.default_rng(0).choice(cells.size, count, replace=False)] = np.nan
    return sparse.csr_matrix(cells) if sparse.issparse(X) else cells


def _method_costs(case: Case, effort: float) -> tuple[float, dict[str, float]]:
    def side(kind: str, X: Matrix) -> Callable[[], object]:
        method, rows = method_class(kind).checked({}), (X, case.fold.Y, case.fold.n_values)
        method.warm_up(TrainingSet(*rows), C45Learner(), 1)
        return lambda: method.fit(TrainingSet(*rows), C45Learner(), Build())

    X = case.fold.X
    sides = {
        "CC": side("cc", X),
        "One missing cell": side("cc", _with_gaps(X, 1)),
        "2% missing": side("cc", _with_gaps(X, X.shape[0] * X.shape[1] // 50)),
        "RAkEL": side("rakel", X),
        "ECC": side("ecc", X),
    }
    seconds = _median_seconds(sides, effort)
    return seconds["CC"], {name: seconds[name] / seconds["CC"] for name in _LIMITS}


def _methods(settings: Settings) -> list[Target]:
    costs = {case.title: _method_costs(case, settings.effort) for case in cases(settings, FIVE)}
    rows = [
        {"Dataset": title, "CC": duration(cc_s)} | {name: times(ratios[name]) for name in _LIMITS}
        for title, (cc_s, ratios) in costs.items()
    ]
    print_section("Missing values, label sets and ensembles", _METHODS, rows)
    targets = []
    for name, limit in _LIMITS.items() if costs else ():
        mean = geometric_mean(ratios[name] for _, ratios in costs.values())
        what = f"{name}, in CC builds, geometric mean of {len(costs)}"
        targets.append(Target(what, f"at most {limit:g}×", times(mean), mean <= limit))
    return targets


def _noisy_rows(n_rows: int) -> tuple[Array, Array, Array]:
    generator = np.random.default_rng(0)
    weights, X = generator.normal(size=10), generator.normal(size=(n_rows, 80))
    y = X[:, :10] @ weights + 2 * generator.normal(size=n_rows) > 0
    return X, np.zeros(80, int), y.astype(int)


def _fit_rows(X: Array, n_values: Array, y: Array, options: Options) -> Tree:
    return fit_tree(prepare_columns(X, n_values), y, 2, options)


def _many_rows(effort: float) -> Target:
    problems = {f"{n_rows:,}": _noisy_rows(n_rows) for n_rows in (30_000, 300_000)}
    unpruned = {name: _fit_rows(*rows, Options(prune=False)) for name, rows in problems.items()}
    sides = {name: partial(_fit_rows, *rows, Options()) for name, rows in problems.items()}
    seconds = _median_seconds(sides, 2 * effort)
    rows = [
        {
            "Rows": name,
            "Time": duration(seconds[name]),
            "Nodes": f"{tree.n_nodes:,}",
            "Row visits": f"{tree.nodes['weight'].sum():,.0f}",
        }
        for name, tree in unpruned.items()
    ]
    print_section("Many rows", _ROWS, rows)
    ratio = seconds["300,000"] / seconds["30,000"]
    return Target(
        "One tree on 300,000 rows against 30,000", "at most 18×", times(ratio), ratio <= 18
    )


def _cut_by_two_workers(settings: Settings) -> Target:
    datasets = [name for name in settings.datasets if name not in STAND_INS]
    what = f"PCC-2's mean cut in build time, {len(datasets)} datasets"
    if usable_cores() < 2 or not datasets:
        return Target(what, "35%", "needs two cores and a real dataset", None)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "study")
        run_pcc(paper_run(folder, datasets, methods=["cc", "pcc"], k=2, seeds=2))
        seconds = build_seconds(folder)
    cuts = 1 - seconds["PCC-2"] / seconds["CC"]
    rows = [
        {"Dataset": name, "CC": duration(seconds["CC"][name]), "Cut": f"{cuts[name]:.1%}"}
        for name in datasets
    ]
    print_section("PCC-2's cut in build time", _CUT, rows)
    return Target(what, "35%", f"{cuts.mean():.1%}", bool(cuts.mean() >= 0.35))


def run(settings: Settings) -> list[Target]:
    return [*_methods(settings), _many_rows(settings.effort), _cut_by_two_workers(settings)]
