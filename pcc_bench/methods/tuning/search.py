"""Choose among a method's settings on inner folds of its training rows, and fit the best."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats, Ints, Prediction
from pcc_bench.data.folds import Fold, inner_folds
from pcc_bench.errors import RunError
from pcc_bench.learners.base import Learner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Fitted, Method
from pcc_bench.methods.tuning import cuts
from pcc_bench.system.clocks import cpu_clock

if TYPE_CHECKING:
    from pcc_bench.methods.recipe import Recipe

_HELD_OUT = 5  # one part in so many, if there is a single inner fold


class _Trial(NamedTuple):
    values: dict[str, Any]  # of the tuned options
    recipe: "Recipe"
    cut: Any  # the recipe's threshold, and once it is judged, the number that this gave
    merit: float = 0.0


class Search:
    """With one candidate and no cut to learn, it is a plain fit."""

    def __init__(self, recipe: "Recipe", learner: Learner, build: Build) -> None:
        self._recipe, self._learner, self._build = recipe, learner, build
        self._origin = cpu_clock()  # of a clock on which each fit counts as its own ideal time

    def fit(self, data: TrainingSet, fixed_cut: bool) -> Fitted:
        data = _share_of(data, self._recipe.train_share, self._build.seed)
        trials = [
            _Trial(values, each, each.threshold) for values, each in self._recipe.candidates()
        ]
        learnt = ("tuned", "per_label", "pcut") if fixed_cut else ("tuned", "per_label")
        best = self._best(trials, data) if trials[1:] or trials[0].cut in learnt else trials[0]
        fitted = self._fit(best.recipe.method, data, self._learner_of(best), self._build)
        model, chosen = fitted.model, fitted.chosen | best.values
        if best.recipe.threshold == "pcut" and not fixed_cut:
            model = cuts.ProportionalCut(model, _cardinality(data))
        elif best.cut is not None:
            model = cuts.FixedCut(model, best.cut)
            if isinstance(best.recipe.threshold, str):
                name = "cut" if "threshold" in chosen else "threshold"
                chosen[name] = np.asarray(best.cut).tolist()
        model = cuts.AtLeastOne(model) if best.recipe.at_least_one else model
        return replace(fitted, model=model, ideal_s=cpu_clock() - self._origin, chosen=chosen)

    def _best(self, trials: list[_Trial], data: TrainingSet) -> _Trial:
        """The folds' predictions are judged together, as one fold may lack a rare label."""
        build, measure = self._build._replace(finish_order=None), self._recipe.tune_for
        folds = _folds(self._recipe, data, build.seed)
        parts = [(data.take(train), data.X[test]) for train, test in folds]
        truth = data.truth[np.concatenate([test for _, test in folds])]

        def judged(trial: _Trial) -> _Trial:
            method, learner = trial.recipe.method.repeatable(), self._learner_of(trial)
            found = Prediction.joined(
                self._fit(method, part, learner, build).predict(X) for part, X in parts
            )
            cut = _cut(trial.recipe, truth, found.scores, _cardinality(data))
            found = found if cut is None else Prediction.of(found.scores, cut)
            found = cuts.at_least_one(found) if trial.recipe.at_least_one else found
            return trial._replace(cut=cut, merit=cuts.merit(measure, truth, found))

        best = max(map(judged, trials), key=lambda trial: trial.merit)  # of equals, the first
        if best.merit == -np.inf:
            raise RunError(
                f"{measure.name} is undefined on the inner folds, so nothing can be tuned for it; "
                'give another "tune_for".'
            )
        return best

    def _learner_of(self, trial: _Trial) -> Learner:
        return trial.recipe.build_learner(self._build.seed) if trial.values else self._learner

    def _fit(self, method: Method, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        if method.uses_prepared_fold:
            learner.prepare(data)  # a fit's ideal time leaves this out
        started = cpu_clock()
        fitted = method.fit(data, learner, build)
        self._origin += cpu_clock() - started - fitted.ideal_s
        return fitted


def _folds(recipe: "Recipe", data: TrainingSet, seed: int) -> list[Fold]:
    if recipe.tune_folds == 1:
        folds = data.random_folds(_HELD_OUT, seed)[:1]
    else:
        folds = inner_folds(data.Y, recipe.tune_folds, seed, data.groups)
    may_fail = recipe.method.needs_both_classes and not data.is_numeric
    return _with_both_classes(folds, data) if may_fail else folds


def _cut(
    recipe: "Recipe", truth: Array, scores: Floats, cardinality: float
) -> float | Floats | None:
    if (rule := recipe.threshold) == "pcut":
        return cuts.proportional_cut(scores, cardinality)
    if rule == "tuned":
        return cuts.best_cut(recipe.tune_for, truth, scores, fills=recipe.at_least_one)
    if rule == "per_label":
        return cuts.best_cut_per_label(recipe.tune_for, truth, scores)
    return rule


def _share_of(data: TrainingSet, share: float, seed: int) -> TrainingSet:
    """Under one seed, a larger share holds all the rows of a smaller one."""
    if share == 1:
        return data
    shuffled = np.random.RandomState([seed, 1]).permutation(len(data.Y))  # not a method's stream
    return data.take(np.sort(shuffled[: max(1, round(share * len(shuffled)))]))


def _cardinality(data: TrainingSet) -> float:
    return float(data.Y.sum() / len(data.Y) if data.known is None else data.means.sum())


def _with_both_classes(folds: list[Fold], data: TrainingSet) -> list[Fold]:
    """Move to a fold's training part a row, with its group, for each class that it lacks."""
    groups: Ints = np.arange(len(data.Y)) if data.groups is None else data.groups
    repaired = []
    for train, test in folds:
        is_constant = np.ptp(data.Y[train], axis=0) == 0
        is_new = data.Y[test][:, is_constant] != data.Y[train[0], is_constant]
        needed = test[is_new.argmax(axis=0)[is_new.any(axis=0)]]
        moves = np.isin(groups[test], groups[needed])
        if not moves.all():
            repaired.append((np.union1d(train, test[moves]), test[~moves]))
    return repaired or folds
