"""Fitted linear models: those of a chain, and those of one classifier."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, softmax

from pcc_bench.arrays import Array, Bits, Floats, Ints, Matrix, Prediction, dense, require
from pcc_bench.chain.beam import advance, new_step
from pcc_bench.chain.model import LabelInputs, LabelModels
from pcc_bench.jit import kernel
from pcc_bench.linear.design import Scaling
from pcc_bench.linear.weights import Weights


@dataclass(frozen=True, eq=False)
class LinearClasses:
    """Each class against the rest; of two classes, just the second. Any inputs come last in X."""

    scaling: Scaling
    weights: Weights
    n_classes: int
    C: float | None = None

    def decision_function(self, X: Matrix) -> Floats:
        width = self.weights.features.shape[0]
        if X.shape[1] == width:
            return self.weights.margins(self.scaling.apply(X))
        margins = self.weights.margins(self.scaling.apply(X[:, :width]))
        return np.asarray(margins + X[:, width:] @ self.weights.inputs)

    def predict_proba(self, X: Matrix) -> Floats:
        margins = self.decision_function(X)
        margins = margins * [-1, 1] if self.n_classes == 2 else margins
        return np.asarray(softmax(log_expit(margins), axis=1))

    def predict(self, X: Matrix) -> Array:
        return np.asarray(self.predict_proba(X).argmax(axis=1))


@dataclass(frozen=True, eq=False)
class LinearModels(LabelModels):
    """The inputs' weights are by label number, or there are none."""

    scaling: Scaling
    weights: Weights

    def ready(self, X: Matrix) -> Floats:
        return np.ascontiguousarray(self.weights.margins(self.scaling.apply(X)), float)

    def answer(self, ready: Floats, label: int, inputs: Ints, given: Array) -> Prediction:
        margins = ready[:, label].repeat(given.shape[1] // len(ready))
        margins += self.weights.inputs[inputs, label] @ given[inputs]
        return Prediction((margins >= 0).astype(np.uint8), expit(margins))

    def greedy(self, X: Matrix, wiring: LabelInputs) -> Prediction:
        if len(self.weights.inputs):
            return self.beam(X, wiring, 1)
        margins = self.ready(X)
        return Prediction((margins >= 0).astype(np.uint8), expit(margins, out=margins))

    def beam(self, X: Matrix, wiring: LabelInputs, width: int) -> Prediction:
        if not len(self.weights.inputs):
            return self.greedy(X, wiring)
        scores = self.ready(X)
        labels = np.zeros(scores.shape, np.uint8)
        inputs = np.require(self.weights.inputs, np.float32, ["C", "W"])
        _search(np.require(wiring.order, np.int64, ["C", "W"]), inputs, width, labels, scores)
        return Prediction(labels, scores)

    def conditional(self, X: Matrix, wiring: LabelInputs, labels: Bits) -> Floats:
        """A label that is no input of another has a weight of 0 there."""
        margins, used = self.ready(X), np.flatnonzero(labels.any(axis=0))
        if len(self.weights.inputs):
            margins += labels[:, used].astype(float) @ self.weights.inputs[used]
        return np.asarray(expit(margins, out=margins))

    def model(self, label: int, inputs: Ints, n_features: int) -> LinearClasses:
        whole, only = self.weights, [label]
        own = Weights(whole.features[:, only], whole.inputs[inputs][:, only], whole.intercept[only])
        return LinearClasses(self.scaling, own, 2)

    def reliance(self, label: int, inputs: Ints, n_features: int) -> Floats:
        own = self.model(label, inputs, n_features).weights
        return np.append(dense(own.features), own.inputs).astype(float)

    def check_sizes(self, n_features: int, n_labels: int) -> None:
        require(self.weights.features.shape == (n_features, n_labels), "weights")
        require(self.weights.intercept.shape == (n_labels,), "intercepts")
        require(self.weights.inputs.shape in ((0, n_labels), (n_labels, n_labels)), "weights")


@kernel
def _search(order: Array, inputs: Array, width: int, labels: Bits, scores: Floats) -> None:
    """A beam for each row; `scores` holds the features' margins at first.

    A slot lists only its positive labels, which are few, so a step does not grow with the chain.
    """
    step, mass, probabilities = new_step(width), np.empty(width), np.empty(width)
    positives, counts = np.empty((width, len(order)), np.int64), np.empty(width, np.int64)
    for row in range(len(scores)):
        for slot in range(width):
            mass[slot], counts[slot] = slot == 0, 0
        for label in order:
            for slot in range(width):
                margin = scores[row, label]
                for at in range(counts[slot]):
                    margin += inputs[positives[slot, at], label]
                probabilities[slot] = 1 / (1 + math.exp(-margin))
            scores[row, label] = advance(mass, probabilities, step)
            for slot in range(width):
                source = step.source[slot]
                counts[slot] = counts[source]
                for at in range(counts[slot] if source != slot else 0):
                    positives[slot, at] = positives[source, at]
            for slot in range(width):
                positives[slot, counts[slot]] = label
                counts[slot] += step.value[slot]
        best = mass.argmax()
        for at in range(counts[best]):
            labels[row, positives[best, at]] = 1
