"""Label powerset: each distinct set of labels is one class of a single classifier."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from scipy import sparse
from scipy.special import softmax

from pcc_bench.arrays import Bits, Floats, Ints, Matrix, Prediction, blocks
from pcc_bench.learners.base import Classifier, Learner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Fitted, Method, timed
from pcc_bench.validation import ANY_CASE

Scoring = Annotated[Literal["marginal", "winner"], ANY_CASE]

_CELLS_AT_ONCE = 1 << 21  # rows × classes can far exceed the size of the data


@dataclass(frozen=True)
class Powerset:
    label_sets: Bits  # a row for each class
    classifier: Classifier  # None if there is only one class
    scores: Scoring | None = "marginal"  # None: its decisions

    def predict(self, X: Matrix) -> Prediction:
        """The most probable label set."""
        return Prediction.joined(map(self._predict_block, self._blocks(X)))

    def predict_labels(self, X: Matrix) -> Bits:
        """Without the work of scoring."""
        return np.concatenate([self._labels(rows) for rows in self._blocks(X)])

    def _blocks(self, X: Matrix) -> Iterator[Matrix]:
        return blocks(X, _CELLS_AT_ONCE // len(self.label_sets))

    def _labels(self, X: Matrix) -> Bits:
        if self.classifier is None:
            return self.label_sets.repeat(X.shape[0], axis=0)
        return self.label_sets.take(np.ravel(self.classifier.predict(X)), axis=0)

    def _predict_block(self, X: Matrix) -> Prediction:
        labels = self._labels(X)
        if self.scores is None or (of_sets := self._probabilities(X)) is None:
            return Prediction(labels, labels.astype(float))
        if self.scores == "winner":  # its set's probability, and for other labels the rest of 1
            best = of_sets.max(axis=1, keepdims=True)
            return Prediction(labels, np.where(labels, best, 1 - best))
        marginals = of_sets @ sparse.csr_array(self.label_sets, dtype=float)
        return Prediction(labels, marginals.clip(max=1.0))  # a sum can round to just over 1

    def _probabilities(self, X: Matrix) -> Floats | None:
        if hasattr(self.classifier, "predict_proba"):
            return np.asarray(self.classifier.predict_proba(X))
        if not hasattr(self.classifier, "decision_function"):
            return None
        margins = self.classifier.decision_function(X)
        return np.asarray(softmax(margins if margins.ndim == 2 else np.outer(margins, [0, 1]), 1))


class LPMethod(Method):
    title = "LP"
    many_classes = True

    scores: Scoring = "marginal"

    def revision(self, learner: Learner) -> int:
        return 0 if learner.gives_probabilities else 1

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        return timed(fit_powerset, data, data.Y, learner, self.scores)


def fit_powerset(
    data: TrainingSet, Y: Bits, learner: Learner, scores: Scoring = "marginal"
) -> Powerset:
    """Learn the label sets `Y` from the features of `data`."""
    label_sets, classes = distinct_sets(Y)
    n_classes = len(label_sets)
    classifier = learner.fit_classifier(data, classes, n_classes) if n_classes > 1 else None
    return Powerset(label_sets, classifier, scores)


def distinct_sets(Y: Bits) -> tuple[Bits, Ints]:
    """The distinct rows of `Y`, and which of them each row is.

    They are numbered as they first appear, so ties do not depend on the order of the labels.
    """
    if Y.shape[1] <= 8:  # numpy sorts single bytes far faster
        keys = sum((column << bit for bit, column in enumerate(Y.T)), np.zeros(len(Y), np.uint8))
    else:
        packed = np.ascontiguousarray(np.packbits(Y, axis=1))
        keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first_rows, classes = np.unique(keys, return_index=True, return_inverse=True)
    by_appearance = first_rows.argsort()
    return Y[first_rows[by_appearance]], by_appearance.argsort()[classes]
