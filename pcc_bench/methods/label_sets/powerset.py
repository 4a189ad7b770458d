"""Label powerset: each distinct set of labels is one class of a single classifier."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from scipy import sparse
from scipy.special import softmax

from pcc_bench.arrays import Bits, Floats, Ints, Matrix, Prediction
from pcc_bench.learners.base import Classifier, Learner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Fitted, Method
from pcc_bench.methods.parts import timed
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
        labels = self.predict_labels(X)
        ways = (hasattr(self.classifier, way) for way in ("predict_proba", "decision_function"))
        if self.scores is None or not any(ways):
            return Prediction(labels, labels.astype(float))
        scores = self._marginals(X) if self.scores == "marginal" else self._of_winner(X, labels)
        return Prediction(labels, scores)

    def predict_labels(self, X: Matrix) -> Bits:
        if self.classifier is None:
            return self.label_sets.repeat(X.shape[0], axis=0)
        step = self._rows_at_once()
        classes = [self.classifier.predict(X[at : at + step]) for at in range(0, X.shape[0], step)]
        return self.label_sets.take(np.concatenate(classes).ravel(), axis=0)

    def _of_winner(self, X: Matrix, labels: Bits) -> Floats:
        """The predicted set's probability for its labels, and the rest of 1 for the others."""
        step = self._rows_at_once()
        blocks = (self._probabilities(X[at : at + step]) for at in range(0, len(labels), step))
        best = np.concatenate([block.max(axis=1, keepdims=True) for block in blocks])
        return np.where(labels, best, 1 - best)

    def _marginals(self, X: Matrix) -> Floats:
        """A label's score is the probability of all sets that have it."""
        step, membership = self._rows_at_once(), sparse.csr_array(self.label_sets, dtype=float)
        blocks = [
            self._probabilities(X[at : at + step]) @ membership for at in range(0, X.shape[0], step)
        ]
        scores: Floats = np.concatenate(blocks)
        return scores.clip(max=1.0)  # a sum can round to just over 1

    def _probabilities(self, X: Matrix) -> Floats:
        if hasattr(self.classifier, "predict_proba"):
            return np.asarray(self.classifier.predict_proba(X))
        margins = self.classifier.decision_function(X)
        return np.asarray(softmax(margins if margins.ndim == 2 else np.outer(margins, [0, 1]), 1))

    def _rows_at_once(self) -> int:
        return max(1, _CELLS_AT_ONCE // len(self.label_sets))


class LPMethod(Method):
    title = "LP"
    many_classes = True

    scores: Scoring = "marginal"

    def revision(self, learner: Learner) -> int:
        return 0 if learner.gives_probabilities else 1

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        return timed(lambda: replace(fit_powerset(data, data.Y, learner), scores=self.scores))


def fit_powerset(data: TrainingSet, Y: Bits, learner: Learner) -> Powerset:
    """Learn the label sets `Y` from the features of `data`."""
    label_sets, classes = distinct_sets(Y)
    n_classes = len(label_sets)
    classifier = learner.fit_classifier(data, classes, n_classes) if n_classes > 1 else None
    return Powerset(label_sets, classifier)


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
