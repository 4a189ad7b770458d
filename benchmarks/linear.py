"""The linear learner against LibMultiLabel and scikit-learn, at equal loss."""

import importlib.util
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean
from unittest import mock

import click
import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from benchmarks.cases import STAND_INS, Settings
from benchmarks.tables import Target, duration, print_section, times
from benchmarks.timing import rounds, timed
from pcc_bench.arrays import Array, Ints, Matrix
from pcc_bench.data.dataset import Dataset, Source, stored
from pcc_bench.data.folds import make_folds
from pcc_bench.data.source import load
from pcc_bench.linear.design import Design
from pcc_bench.linear.fit import choose_C, solve, warm_up

_EXCESS = 1e-3
_TOLERANCES = 10 ** -np.arange(0.5, 8, 0.5)
_SAMPLE = 12

_METHOD = f"""
    One thread, on the training rows of the first of five folds, without constant labels. All sides
    get the same scaled rows and the C that `linear` chooses. Each runs at its loosest tolerance, in
    steps of √10, that brings the penalised loss within {_EXCESS:.1%} of the optimum, and its best
    time counts. `linear` fits every label, and its time includes storing the rows. The rivals fit
    the sampled labels, spread evenly from rare to frequent, and that time is scaled to all labels;
    the loss is that of the sample. LibMultiLabel runs `-s 0 -B 10`, which all but frees its
    intercept of the penalty, and its copying of the rows counts once. scikit-learn runs
    `LogisticRegression` with L-BFGS. "By default" is `linear` at its own, tighter tolerance.
"""

Fit = tuple[float, Array, Array]  # the seconds for all labels; the sample's weights and intercepts


@dataclass(frozen=True)
class _Problem:
    X: Matrix
    Y: Array
    C: float
    sample: Ints

    @classmethod
    def of(cls, dataset: Dataset, effort: float) -> "_Problem":
        (rows, _), *_ = make_folds(dataset, n_folds=5, seed=0)
        X, Y = _one_hot(dataset)[rows], dataset.Y[rows]
        Y = Y[:, Y.any(axis=0) & ~Y.all(axis=0)]
        design, q = Design.of(X), Y.shape[1]
        count = min(q, max(2, round(_SAMPLE * effort)))
        sample = np.argsort(Y.sum(axis=0))[((np.arange(count) + 0.5) * q / count).astype(int)]
        return cls(stored(design.scaling.apply(X).astype(float)), Y, choose_C(design, Y), sample)

    def loss(self, fit: Fit) -> float:
        _, weights, intercepts = fit
        margins = (self.X @ weights + intercepts) * np.where(self.Y[:, self.sample], 1, -1)
        return float(np.logaddexp(0, -margins).sum() + (weights**2).sum() / (2 * self.C))

    def for_all_labels(self, seconds: float) -> float:
        return float(seconds * self.Y.shape[1] / len(self.sample))


def _one_hot(dataset: Dataset) -> Matrix:
    X, sizes = sparse.csc_matrix(dataset.X), dataset.n_values
    coded = [X[:, [j]].toarray() == np.arange(sizes[j]) for j in np.flatnonzero(sizes > 2)]
    return sparse.hstack([X[:, sizes <= 2], *map(sparse.csc_matrix, coded)], "csr")


def _ours(problem: _Problem, tolerance: float | None) -> Fit:
    X, Y, C = problem.X, problem.Y, problem.C
    seconds, found = timed(lambda: solve(Design.of(X, scale=False), Y, C=C, tolerance=tolerance))
    return seconds, found.features[:, problem.sample], found.intercept[problem.sample]


def _scikit_learn(problem: _Problem, tolerance: float) -> Fit:
    model = partial(LogisticRegression, C=problem.C, tol=tolerance, max_iter=10_000)
    with warnings.catch_warnings(action="ignore"):
        labels = problem.Y.T[problem.sample]
        seconds, models = timed(lambda: [model().fit(problem.X, y) for y in labels])
    weights, intercepts = np.vstack([m.coef_ for m in models]).T, [m.intercept_[0] for m in models]
    return problem.for_all_labels(seconds), weights, np.array(intercepts)


def _libmultilabel(problem: _Problem, tolerance: float) -> Fit:
    from libmultilabel.linear import train_1vsrest

    X, Y = sparse.csr_matrix(problem.X), sparse.csr_matrix(problem.Y[:, problem.sample], dtype=int)
    options = f"-s 0 -B 10 -c {problem.C} -e {tolerance} -q"
    with mock.patch("psutil.cpu_count", return_value=1):  # it starts a thread for each core
        copying, _ = timed(lambda: train_1vsrest(Y[:, :0], X, options=options, verbose=False))
        seconds, model = timed(lambda: train_1vsrest(Y, X, options=options, verbose=False))
    weights = np.asarray(model.weights)
    return copying + problem.for_all_labels(seconds - copying), weights[:-1], 10 * weights[-1]


def _seconds(
    problem: _Problem, sides: dict[str, Callable[[_Problem, float], Fit]], effort: float
) -> dict[str, float]:
    """Each side's best time at its loosest tolerance that is good enough."""
    enough = problem.loss(_ours(problem, 1e-6)) * (1 + _EXCESS)
    fits: dict[str, Callable[[], Fit]] = {"By default": partial(_ours, problem, None)}
    for name, fit in sides.items():
        good = (t for t in _TOLERANCES if problem.loss(fit(problem, t)) <= enough)
        if (tolerance := next(good, None)) is None:
            raise click.ClickException(f"{name} does not come near the optimum.")
        fits[name] = partial(fit, problem, tolerance)
    taken = [{name: fit()[0] for name, fit in fits.items()} for _ in rounds(2 * effort, 5)]
    return {name: min(seconds[name] for seconds in taken) for name in fits}


def _problems(settings: Settings) -> Iterator[tuple[str, _Problem]]:
    for name in settings.datasets:
        if name not in STAND_INS:
            click.echo(f"  {name}", err=True)
            yield name, _Problem.of(load(Source(name)), settings.effort)


def run(settings: Settings) -> list[Target]:
    warm_up()
    rivals = {"scikit-learn": _scikit_learn}
    targets = []
    if importlib.util.find_spec("libmultilabel"):
        rivals["LibMultiLabel"] = _libmultilabel
    else:
        targets.append(Target("linear against LibMultiLabel", "6×", "not installed", None))
    rows: list[dict[str, object]] = []
    ratios: dict[str, dict[str, float]] = {rival: {} for rival in rivals}
    for name, problem in _problems(settings):
        seconds = _seconds(problem, {"linear": _ours, **rivals}, settings.effort)
        sampled = f"{len(problem.sample)} of {problem.Y.shape[1]}"
        rows.append({"Dataset": name, "Labels sampled": sampled, "C": f"{problem.C:.2g}"})
        rows[-1] |= {side: duration(seconds[side]) for side in ("linear", "By default")}
        for rival in rivals:
            ratios[rival][name] = ratio = seconds[rival] / seconds["linear"]
            rows[-1][rival] = f"{duration(seconds[rival])} ({times(ratio)})"
    print_section("The linear learner", _METHOD, rows)
    for rival, by_dataset in ratios.items() if rows else ():
        mean, what = geometric_mean(by_dataset.values()), f"linear against {rival}"
        least, worst = min((ratio, name) for name, ratio in by_dataset.items())
        targets += [
            Target(f"{what}, geometric mean of {len(rows)} datasets", "6×", times(mean), mean >= 6),
            Target(f"{what}, at worst ({worst})", "2×", times(least), least >= 2),
        ]
    return targets
