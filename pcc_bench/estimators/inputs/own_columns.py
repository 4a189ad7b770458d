"""Give a learner that selects columns the user's own table, and not the coded one.

A method only picks rows of X and joins labels to them. So it is handed a matrix of two columns,
the table and a row number, and the learner is wrapped in one that looks those rows up.
"""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import validate_data

from pcc_bench.arrays import Array, Floats, Ints, Matrix
from pcc_bench.estimators.inputs.coding import check_table
from pcc_bench.estimators.inputs.frames import as_pandas
from pcc_bench.learners.base import Estimator
from pcc_bench.learners.encoding import join_columns
from pcc_bench.learners.inspection import parts_of, selects_columns, weight_arguments


@dataclass(frozen=True)
class RowNumbers:
    """Stands where a Coding does."""

    names: list[str]

    @classmethod
    def learn(cls, estimator: Any, X: Any) -> tuple["RowNumbers", Array]:
        X = _own_table(estimator, X, reset=True)
        names = getattr(X, "columns", [f"x{j}" for j in range(X.shape[1] if X.ndim == 2 else 1)])
        return cls(list(map(str, names))), _numbered(X)

    @property
    def n_values(self) -> Ints:
        return np.zeros(2, int)

    def read(self, estimator: Any, X: Any) -> Array:
        return _numbered(_own_table(estimator, X, reset=False))


def _has(method: str) -> Any:
    return available_if(lambda self: hasattr(getattr(self, "rest_", self.estimator), method))


class OnOwnColumns(BaseEstimator):  # type: ignore[misc]
    """In a pipeline, a chain's labels join after the selecting steps, which would drop them."""

    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator

    def fit(self, X: Array, y: Array, sample_weight: Floats | None = None) -> Self:
        self.front_, self.rest_ = _split(clone(self.estimator))
        rows, labels = _looked_up(X)
        if self.front_ is not None:
            rows = self.front_.fit_transform(rows, y)
        remainders = (getattr(part, "remainder", None) for part in parts_of(self.rest_))
        if labels.size and "drop" in remainders:
            warnings.warn(
                "the learner's ColumnTransformer drops the chain's earlier labels; make it a step "
                'of the outermost Pipeline, or give it remainder="passthrough".',
                stacklevel=1,
            )
        self.rest_.fit(_joined(rows, labels), y, **weight_arguments(self.rest_, sample_weight))
        return self

    @property
    def classes_(self) -> Any:
        return self.rest_.classes_

    @property
    def estimator_(self) -> Estimator:
        return self.rest_ if self.front_ is None else Pipeline(self.front_.steps + self.rest_.steps)

    def predict(self, X: Array) -> Any:
        return self.rest_.predict(self._features(X))

    @_has("predict_proba")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Array) -> Any:
        return self.rest_.predict_proba(self._features(X))

    @_has("decision_function")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Array) -> Any:
        return self.rest_.decision_function(self._features(X))

    def _features(self, X: Array) -> Any:
        rows, labels = _looked_up(X)
        return _joined(rows if self.front_ is None else self.front_.transform(rows), labels)

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)


def _split(estimator: Estimator) -> tuple[Estimator | None, Estimator]:
    """A pipeline's steps up to the last transformer that selects columns, and the rest."""
    steps = estimator.steps[:-1] if isinstance(estimator, Pipeline) else []
    ends = [place + 1 for place, (_, step) in enumerate(steps) if selects_columns(step)]
    return (estimator[: ends[-1]], estimator[ends[-1] :]) if ends else (None, estimator)


def _own_table(estimator: Any, X: Any, *, reset: bool) -> Any:
    X = as_pandas(X)
    if isinstance(X, pd.DataFrame):
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        return X
    if isinstance(X, list | pd.Series | np.ndarray) and np.ndim(np.asarray(X[:1], object)) == 1:
        return np.asarray(X, object)  # texts
    return check_table(estimator, X, reset=reset)


def _numbered(table: Any) -> Array:
    holder, matrix = np.empty(1, object), np.empty((table.shape[0], 2), object)
    holder[0] = table
    matrix[:, 0], matrix[:, 1] = holder, np.arange(table.shape[0])
    return matrix


def _looked_up(X: Array) -> tuple[Any, Array]:
    """The user's rows, and the labels that were joined to them."""
    return _safe_indexing(X[0, 0], X[:, 1].astype(int)), X[:, 2:].astype(float)


def _joined(rows: Any, labels: Array) -> Matrix:
    if labels.size == 0:
        return rows
    rows = as_pandas(rows)
    if not isinstance(rows, pd.DataFrame):
        return join_columns(rows if sparse.issparse(rows) else np.asarray(rows), labels)
    numbers = range(rows.shape[1], rows.shape[1] + labels.shape[1])
    is_named = all(isinstance(name, str) for name in rows.columns)
    names = [f"chain_input_{number}" for number in numbers] if is_named else numbers
    return pd.concat([rows, pd.DataFrame(labels, rows.index, names)], axis=1)
