"""Calibrated label ranking: a vote of all pairs of labels (Fürnkranz et al. 2008)."""

from dataclasses import dataclass, replace

import numpy as np

from pcc_bench.arrays import Array, Matrix, Prediction
from pcc_bench.chain.plan import Plan
from pcc_bench.errors import InputError
from pcc_bench.learners.base import Classifier, Learner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Fitted, Predictor, timed
from pcc_bench.methods.parts import MethodOfParts

MOST_PAIRS = 500_000


@dataclass(frozen=True, eq=False)
class Duels:
    """One label against each later one. It is class 1 of every classifier."""

    label: int
    classifiers: dict[int, Classifier]  # by the other label
    sure_votes: Array  # by label: from the pairs whose training rows all favour one side

    def votes(self, X: Matrix) -> Array:
        votes = np.tile(self.sure_votes[:, None], X.shape[0])
        for other, classifier in self.classifiers.items():
            wins = _says_one(classifier, X)
            votes[self.label] += wins
            votes[other] += ~wins
        return votes.T


@dataclass(frozen=True, eq=False)
class CalibratedRanking:
    relevance: Predictor  # BR: each label against the calibration label
    duels: list[Duels]

    def predict(self, X: Matrix) -> Prediction:
        relevant = self.relevance.predict(X).labels.astype(np.int64)
        votes = sum((each.votes(X) for each in self.duels), relevant)
        n_labels = votes.shape[1]
        calibration = n_labels - relevant.sum(axis=1, keepdims=True)
        return Prediction((votes >= calibration).astype(np.uint8), votes / n_labels)


class CLRMethod(MethodOfParts):
    title = "CLR"

    def check_label_count(self, n_labels: int) -> None:
        if (n_pairs := n_labels * (n_labels - 1) // 2) > MOST_PAIRS:
            raise InputError(
                f"{n_labels:,} labels make {n_pairs:,} pairs, each with a model of its own; the "
                f"limit is {MOST_PAIRS:,}. Drop rare labels with `min_positives`, or use BR."
            )

    def most_classes(self, data: TrainingSet) -> int:
        return 2

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        n_labels = data.Y.shape[1]

        def fit_part(label: int | None) -> Fitted:
            if label is None:
                return timed(learner.fit_chain, data, Plan.independent(n_labels))
            return timed(_fit_duels, data, learner, label)

        parts = self.build_parts(fit_part, [None, *range(n_labels - 1)], build)
        return replace(parts, model=CalibratedRanking(parts.model[0], parts.model[1:]))


def _fit_duels(data: TrainingSet, learner: Learner, label: int) -> Duels:
    """A pair learns from the rows that have exactly one of its labels. With none it has no vote."""
    targets, classifiers = data.targets, {}
    sure_votes = np.zeros(len(targets), np.int64)
    for other in range(label + 1, len(targets)):
        rows = np.flatnonzero(targets[label] != targets[other])
        classes = targets[label, rows].astype(np.int64)
        if classes.any() and not classes.all():
            classifiers[other] = learner.fit_classifier(data.take(rows), classes, 2)
        elif len(rows):
            sure_votes[label if classes[0] else other] += 1
    return Duels(label, classifiers, sure_votes)


def _says_one(classifier: Classifier, X: Matrix) -> Array:
    """An even leaf says yes."""
    if not hasattr(classifier, "predict_proba"):
        return np.ravel(classifier.predict(X) == 1)
    no, yes = classifier.predict_proba(X).T
    return np.asarray(yes >= no)
