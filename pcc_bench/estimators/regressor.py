"""The parallel chain for several numeric targets."""

from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import RegressorMixin
from sklearn.linear_model import LinearRegression

from pcc_bench.arrays import Floats
from pcc_bench.estimators.chain_base import ChainEstimator, Order
from pcc_bench.estimators.inputs.targets import read_numbers
from pcc_bench.methods.chains import ChainOn, PCCMethod, Schedule


@dataclass(eq=False, repr=False, kw_only=True)
class ParallelRegressorChain(RegressorMixin, ChainEstimator):  # type: ignore[misc]
    """A chain of regressors built on k workers at once; k = 1 is the ordinary regressor chain.

    `estimator` is a scikit-learn regressor, by default LinearRegression. The other parameters
    are those of ParallelClassifierChain.
    """

    _method = PCCMethod
    _default_estimator = LinearRegression

    k: int = 2
    schedule: Schedule = "window"
    order: Order = "random"
    chain_on: ChainOn = "predictions"

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        cells, names = read_numbers(self._y_for(X, y))
        self._fit(X, cells.reshape(len(cells), -1), names, sample_weight)
        self._is_table = cells.ndim == 2
        return self

    def predict(self, X: Any) -> Floats:
        values = self._predict(X).labels
        return values if self._is_table else values[:, 0]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """R², averaged over the targets."""
        return float(super().score(X, read_numbers(self._truth_for(X, y))[0], sample_weight))
