"""Choose among a method's settings on inner folds of its training rows, and fit the best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats, Ints, Prediction
from pcc_bench.data.folds import Fold, inner_folds
from pcc_bench.errors import RunError
from pcc_bench.learners.base import Learner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.measures.catalog import Measure
from pcc_bench.methods.base import Build, Fitted, Method, Predictor
from pcc_bench.methods.tuning import cuts
from pcc_bench.methods.tuning.cuts import CutRule
from pcc_bench.system.clocks import cpu_clock

_HELD_OUT = 5  # one part in so many, if there is a single inner fold


class Candidate(NamedTuple):
    values: dict[str, Any]  # of the tuned options
    method: Method
    learner: Learner
    threshold: float | CutRule | None  # None: the method's own decisions
    at_least_one: bool = False


class _Trial(NamedTuple):
    candidate: Candidate
    merit: float
    cut: float | Floats | None


@dataclass(frozen=True)
class Search:
    """With one candidate and no cut to learn, it is a plain fit."""

    candidates: Sequence[Candidate]
    measure: Measure
    n_folds: int
    train_share: float = 1.0
    fixed_cut: bool = False  # pcut's too comes from the inner folds

    def fit(self, data: TrainingSet, build: Build) -> Fitted:
        clock = _IdealClock()
        data, (best, *others) = _share_of(data, self.train_share, build.seed), self.candidates
        cut: float | Floats | None = best.threshold if isinstance(best.threshold, float) else None
        is_learnt = best.threshold == "pcut" and self.fixed_cut
        if others or is_learnt or best.threshold in ("tuned", "per_label"):
            best, _, cut = self._best_trial(data, build._replace(finish_order=None), clock)
        fitted = clock.fit(best.method, data, best.learner, build)
        model: Predictor = fitted.model
        chosen = fitted.chosen | best.values
        if best.threshold == "pcut" and not self.fixed_cut:
            model = cuts.ProportionalCut(model, _cardinality(data))
        elif cut is not None:
            model = cuts.FixedCut(model, cut)
            if isinstance(best.threshold, str):
                chosen["cut" if "threshold" in chosen else "threshold"] = np.asarray(cut).tolist()
        model = cuts.AtLeastOne(model) if best.at_least_one else model
        return replace(fitted, model=model, ideal_s=clock.seconds(), chosen=chosen)

    def _best_trial(self, data: TrainingSet, build: Build, clock: "_IdealClock") -> _Trial:
        """The folds' predictions are judged together, as one fold may lack a rare label."""
        if self.n_folds == 1:
            folds = data.random_folds(_HELD_OUT, build.seed)[:1]
        else:
            folds = inner_folds(data.Y, self.n_folds, build.seed, data.groups)
        if self.candidates[0].method.needs_both_classes and not data.is_numeric:
            folds = _with_both_classes(folds, data)
        parts = [(data.take(train), data.X[test]) for train, test in folds]
        truth = data.truth[np.concatenate([test for _, test in folds])]
        trials = []
        for each in self.candidates:
            method = each.method.repeatable()
            found = [clock.fit(method, part, each.learner, build).predict(X) for part, X in parts]
            pooled = Prediction(*map(np.concatenate, zip(*found, strict=True)))
            cut = self._cut(each, truth, pooled.scores, _cardinality(data))
            judged = pooled if cut is None else cuts.cut_at(pooled.scores, cut)
            judged = cuts.at_least_one(judged) if each.at_least_one else judged
            trials.append(_Trial(each, cuts.merit(self.measure, truth, judged), cut))
        best = max(trials, key=lambda trial: trial.merit)  # of equals, the first
        if best.merit == -np.inf:
            raise RunError(
                f"{self.measure.name} is undefined on the inner folds, so nothing can be tuned for "
                'it; give another "tune_for".'
            )
        return best

    def _cut(
        self, candidate: Candidate, truth: Array, scores: Floats, cardinality: float
    ) -> float | Floats | None:
        if (rule := candidate.threshold) == "pcut":
            return cuts.proportional_cut(scores, cardinality)
        if rule == "tuned":
            return cuts.best_cut(self.measure, truth, scores, fills=candidate.at_least_one)
        if rule == "per_label":
            return cuts.best_cut_per_label(self.measure, truth, scores)
        return rule


class _IdealClock:
    """This thread's CPU time, in which each fit counts as its own ideal time."""

    def __init__(self) -> None:
        self._origin = cpu_clock()

    def fit(self, method: Method, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        if method.uses_prepared_fold:
            learner.prepare(data)  # a fit's ideal time leaves this out
        started = cpu_clock()
        fitted = method.fit(data, learner, build)
        self._origin += cpu_clock() - started - fitted.ideal_s
        return fitted

    def seconds(self) -> float:
        return cpu_clock() - self._origin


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
