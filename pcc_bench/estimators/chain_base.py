"""What the estimators that fit chains share, be they of classifiers or of regressors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pcc_bench.arrays import Floats
from pcc_bench.chain.pool import BACKENDS
from pcc_bench.chain.workers import Workers
from pcc_bench.estimators.base import MethodEstimator
from pcc_bench.estimators.inputs.own_columns import OnOwnColumns
from pcc_bench.estimators.label_picture import dependencies, draw_dependencies
from pcc_bench.learners.base import Estimator

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Backend = Literal["threads", "processes", "virtual"]
Order = Sequence[int | str] | Literal["random"] | None


class UsesLabels(MethodEstimator):
    """For a chain, or an ensemble of chains."""

    @property
    def label_importances_(self) -> Floats:
        """Row i has each label's share of all that label i's model relies on, features included."""
        return dependencies(self._fitted_model())

    def plot_dependencies(self) -> "Figure":
        """A matplotlib figure of which labels the fitted models use to predict which."""
        return draw_dependencies(self._fitted_model(), self._target_names, type(self).__name__)


@dataclass(eq=False, repr=False, kw_only=True)
class ChainEstimator(UsesLabels):
    backend: Backend = "threads"

    @property
    def order_(self) -> list[int]:
        """The label at each position of the chain."""
        return list(self._fitted_model().order)

    @property
    def inputs_(self) -> list[list[int]]:
        """For each label, the labels that its model was given, in chain order."""
        chain = self._fitted_model()
        return [list(chain.inputs(label)) for label in range(len(chain.order))]

    @property
    def estimators_(self) -> list[Estimator]:
        """The fitted learners, in chain order. Each takes the features, then its label's inputs."""
        return [self._fitted_learner(label) for label in self.order_]

    def _fitted_learner(self, label: int) -> Estimator:
        learner = self._fitted_model().model(label)
        return learner.estimator_ if isinstance(learner, OnOwnColumns) else learner

    def _options(self) -> dict[str, Any]:
        options = super()._options()
        return (
            options | {"order": self._numbered(options["order"])} if "order" in options else options
        )

    def _numbered(self, order: Order) -> list[int] | None:
        if order is None:
            return list(range(len(self._target_names)))
        if isinstance(order, str) and order == "random":
            return None
        if np.ndim(order) != 1:
            raise ValueError(f'order is {order!r}; it must be "random", None or a list of labels.')
        return [self._label_number(label) for label in order]

    def _label_number(self, label: int | str) -> int:
        names = self._target_names
        if isinstance(label, str) and label in names:
            return names.index(label)
        if isinstance(label, int | np.integer) and 0 <= label < len(names):
            return int(label)
        raise ValueError(f"{label!r} is not the name or number of any of the {len(names)} labels.")

    def _workers(self) -> Workers | None:
        if self.backend not in BACKENDS:
            raise ValueError(f"backend is {self.backend!r}; it must be one of {list(BACKENDS)}.")
        size = min(self._k() * self._n_jobs(), len(self._target_names))
        return BACKENDS[self.backend](size) if size > 1 else None
