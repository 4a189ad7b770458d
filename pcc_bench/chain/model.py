"""A fitted chain. BR is one in which no label has inputs."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from pcc_bench.arrays import Array, Floats, Matrix
from pcc_bench.chain.plan import BuildLog
from pcc_bench.old_names import renaming


class Prediction(NamedTuple):
    """By row, then label in the dataset's order."""

    labels: Array
    scores: Floats


class LabelInputs(NamedTuple):
    """Position i of `order` was given the positions `sequence[:i − k + 1]`."""

    order: Array
    sequence: Array
    k: int

    def of(self, label: int) -> Array:
        (position,) = np.flatnonzero(self.order == label)
        return np.asarray(self.order[np.sort(self.sequence[: max(0, position - self.k + 1)])])


class Models(Protocol):
    def model(self, label: int) -> Any: ...

    def predict(self, X: Matrix, label_inputs: LabelInputs) -> Prediction: ...


@dataclass(frozen=True, eq=False)
class Chain:
    models: Models
    label_inputs: LabelInputs
    n_features: int
    log: BuildLog

    __setstate__ = renaming(wiring="label_inputs")

    @property
    def order(self) -> tuple[int, ...]:
        return tuple(self.label_inputs.order.tolist())

    def inputs(self, label: int) -> tuple[int, ...]:
        """The labels that this label's model was given, in chain order."""
        return tuple(self.label_inputs.of(label).tolist())

    def model(self, label: int) -> Any:
        """A tree or a fitted estimator."""
        return self.models.model(label)

    def predict(self, X: Matrix) -> Prediction:
        if X.shape[1] != self.n_features:
            raise ValueError(f"X has {X.shape[1]} features; the chain had {self.n_features}.")
        return self.models.predict(X, self.label_inputs)
