"""A fitted chain. BR is one in which no label has inputs."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pcc_bench.arrays import (
    Array,
    Bits,
    Floats,
    Ints,
    Matrix,
    Prediction,
    are_below,
    blocks,
    require,
)
from pcc_bench.chain.beam import Beam
from pcc_bench.chain.plan import BuildLog

_CELLS_AT_ONCE = 1 << 24  # of a beam: rows × width × labels


class LabelInputs(NamedTuple):
    """Position i of `order` was given the positions `sequence[:i − k + 1]`, or its `parents`."""

    order: Array
    sequence: Array
    k: int
    parents: Array | None = None  # by label, then label

    def of(self, label: int) -> Ints:
        (position,) = np.flatnonzero(self.order == label)
        inputs: Ints = self.order[np.sort(self.sequence[: max(0, position - self.k + 1)])]
        return inputs if self.parents is None else inputs[self.parents[label, inputs]]


class LabelModels:
    """A model for each label. All inference rests on `answer`; a subclass may add a faster way."""

    dtype: type = np.uint8  # of a decision

    def ready(self, X: Matrix) -> Any:
        """The work on the features that all labels share."""
        raise NotImplementedError

    def answer(self, ready: Any, label: int, inputs: Ints, given: Array) -> Prediction:
        """The label's decision and probability for each case, given the values of its inputs.

        `given` is by label, then case. Each row has the same number of cases, side by side.
        """
        raise NotImplementedError

    def model(self, label: int, inputs: Ints, n_features: int) -> Any:
        """The label's classifier, which takes the features and then its inputs."""
        raise NotImplementedError

    def reliance(self, label: int, inputs: Ints, n_features: int) -> Floats:
        """On each feature and then each input: a linear model's weight, or else an importance.

        It is an AttributeError if the model cannot tell.
        """
        raise NotImplementedError

    def check_sizes(self, n_features: int, n_labels: int) -> None:
        """Raise a ValueError unless the arrays fit a chain of this size."""

    def greedy(self, X: Matrix, wiring: LabelInputs) -> Prediction:
        ready, shape = self.ready(X), (len(wiring.order), X.shape[0])
        labels, scores = np.zeros(shape, self.dtype), np.empty(shape)
        for label in wiring.order:
            labels[label], scores[label] = self.answer(ready, label, wiring.of(label), labels)
        return Prediction(np.ascontiguousarray(labels.T), np.ascontiguousarray(scores.T))

    def beam(self, X: Matrix, wiring: LabelInputs, width: int) -> Prediction:
        ready, beam = self.ready(X), Beam.start(X.shape[0], len(wiring.order), width)
        for label in wiring.order:
            beam.extend(label, self.answer(ready, label, wiring.of(label), beam.values).scores)
        return Prediction(beam.best(), beam.scores)

    def conditional(self, X: Matrix, wiring: LabelInputs, labels: Bits) -> Floats:
        ready, given = self.ready(X), np.array(labels.T, np.uint8, order="C")
        answers = (self.answer(ready, at, wiring.of(at), given) for at in range(len(given)))
        return np.column_stack([answer.scores for answer in answers])


@dataclass(frozen=True, eq=False)
class Chain:
    models: LabelModels
    label_inputs: LabelInputs
    n_features: int
    log: BuildLog | None = field(default=None, compare=False)  # no part of the model
    beam: int = 1

    @property
    def order(self) -> tuple[int, ...]:
        return tuple(self.label_inputs.order.tolist())

    def inputs(self, label: int) -> tuple[int, ...]:
        """The labels that this label's model was given, in chain order."""
        return tuple(self.label_inputs.of(label).tolist())

    def model(self, label: int) -> Any:
        return self.models.model(label, self.label_inputs.of(label), self.n_features)

    def reliance(self, label: int) -> tuple[Floats, Floats]:
        """How much the label's model relies on each feature, and on each label."""
        inputs, on_labels = self.label_inputs.of(label), np.zeros(len(self.label_inputs.order))
        found = self.models.reliance(label, inputs, self.n_features)
        on_features, on_labels[inputs] = np.split(found, [len(found) - len(inputs)])
        return on_features, on_labels

    def predict(self, X: Matrix) -> Prediction:
        self._check_width(X)
        n_labels = len(self.label_inputs.order)
        if (width := min(self.beam, 2 ** (n_labels - 1))) == 1:
            return self.models.greedy(X, self.label_inputs)
        step, wiring = _CELLS_AT_ONCE // (width * (n_labels + 24)), self.label_inputs
        return Prediction.joined(self.models.beam(rows, wiring, width) for rows in blocks(X, step))

    def conditional_proba(self, X: Matrix, labels: Bits) -> Floats:
        """Each label's probability, if its inputs have the values in `labels`."""
        self._check_width(X)
        return self.models.conditional(X, self.label_inputs, labels)

    def check(self) -> None:
        order, sequence, *_ = self.label_inputs
        n_labels = len(order)
        require(order.ndim == 1 and are_below(np.append(order, sequence), n_labels), "labels")
        require(len(set(order.tolist())) == n_labels > 0 and self.beam >= 1, "labels")
        self.models.check_sizes(self.n_features, n_labels)

    def _check_width(self, X: Matrix) -> None:
        if X.shape[1] != self.n_features:
            raise ValueError(f"X has {X.shape[1]} features; the chain had {self.n_features}.")
