"""The parallel chain for several numeric targets."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.linear_model import LinearRegression
from sklearn.utils.validation import check_array

from pcc_bench.arrays import Floats
from pcc_bench.estimators.chain_base import ChainEstimator, Order
from pcc_bench.estimators.targets import target_names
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
    schedule: Schedule = "eager"
    order: Order = "random"
    chain_on: ChainOn = "predictions"

    def fit(self, X: Any, y: Any) -> Self:
        self._require(y)
        cells = check_array(y, "csr", dtype=np.float64, ensure_2d=False, input_name="y")
        Y = cells.reshape(len(cells), -1) if isinstance(cells, np.ndarray) else cells.toarray()
        self._fit(X, Y, target_names(y, Y.shape[1]))
        self._is_table = cells.ndim == 2
        return self

    def predict(self, X: Any) -> Floats:
        values = self._predict(X).labels
        return values if self._is_table else values[:, 0]
