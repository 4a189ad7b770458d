"""Look inside a scikit-learn estimator, and give it its columns and weights as it takes them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import get_config
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from pcc_bench.arrays import Array, Floats, Matrix
from pcc_bench.data.frames import as_pandas
from pcc_bench.features.own_rows import OwnRows, join_columns
from pcc_bench.learners.base import Estimator

_SELECTORS = ColumnTransformer, CountVectorizer, HashingVectorizer


@dataclass(frozen=True, eq=False)
class OnOwnColumns:
    """A fitted pipeline, cut where a chain's labels join: after the steps that would drop them."""

    front: Estimator | None
    rest: Estimator

    @property
    def whole(self) -> Estimator:
        return self.rest if self.front is None else Pipeline(self.front.steps + self.rest.steps)

    def __getattr__(self, name: str) -> Any:
        """Callers ask which ways to predict it has, and those are its last step's."""
        if name == "classes_":
            return self.rest.classes_
        if name not in ("predict", "predict_proba", "decision_function"):
            raise AttributeError(name)
        method, front = getattr(self.rest, name), self.front
        return lambda X: method(_joined(X.table if front is None else front.transform(X.table), X))


def fitted(estimator: Estimator, X: Matrix, y: Array, weights: Floats | None) -> Estimator:
    """A fitted clone."""
    estimator = clone(estimator)
    if not isinstance(X, OwnRows):
        estimator.fit(X, y, **_weight_arguments(estimator, weights))
        return estimator
    front, rest = _split(estimator)
    rows = X.table if front is None else front.fit_transform(X.table, y)
    picker = next((part for part in parts_of(rest) if isinstance(part, ColumnTransformer)), None)
    if X.labels is not None and picker is not None and picker.remainder == "drop":
        places = list(range(rows.shape[1], rows.shape[1] + X.labels.shape[1]))
        picker.transformers = [*picker.transformers, ("chain_inputs", "passthrough", places)]
    rest.fit(_joined(rows, X), y, **_weight_arguments(rest, weights))
    return OnOwnColumns(front, rest)


def picked_columns(estimator: Estimator) -> list[Any]:
    """What its parts pick by position or by name. A text vectoriser picks all."""
    picks = []
    for part in parts_of(estimator):
        if isinstance(part, ColumnTransformer):
            picks += [columns for _, _, columns in part.transformers]
        elif isinstance(part, _SELECTORS):
            picks.append("")
        elif not isinstance(named := getattr(part, "categorical_features", None), str | None):
            picks.append(list(named) if isinstance(named, dict) else named)
    return picks


def parts_of(estimator: Estimator) -> Iterator[Estimator]:
    if hasattr(estimator, "get_params"):
        yield estimator
        yield from (part for part in estimator.get_params().values() if hasattr(part, "fit"))


def _weight_arguments(estimator: Estimator, weights: Floats | None) -> dict[str, Floats]:
    """The keyword arguments of its `fit`. In a pipeline, the last step gets the weights."""
    if weights is None:
        return {}
    if get_config()["enable_metadata_routing"]:  # its parts say which of them want them
        return {"sample_weight": weights.copy()}
    if isinstance(estimator, TransformedTargetRegressor):
        return _weight_arguments(estimator.regressor, weights)
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return {f"{step}__{name}": own for name, own in _weight_arguments(last, weights).items()}
    if not has_fit_parameter(estimator, "sample_weight"):
        raise ValueError(
            f"{type(estimator).__name__} takes no sample_weight. "
            "Choose a learner that does, or leave the weights out."
        )
    return {"sample_weight": weights.copy()}


def _split(estimator: Estimator) -> tuple[Estimator | None, Estimator]:
    """A pipeline's steps up to the last transformer that picks columns, and the rest."""
    steps = estimator.steps[:-1] if isinstance(estimator, Pipeline) else []
    ends = [place + 1 for place, (_, step) in enumerate(steps) if picked_columns(step)]
    return (estimator[: ends[-1]], estimator[ends[-1] :]) if ends else (None, estimator)


def _joined(rows: Any, X: OwnRows) -> Matrix:
    if X.labels is None:
        return rows
    rows, labels = as_pandas(rows), X.labels.astype(float)
    if not isinstance(rows, pd.DataFrame):
        return join_columns(rows if sparse.issparse(rows) else np.asarray(rows), labels)
    numbers = range(rows.shape[1], rows.shape[1] + labels.shape[1])
    is_named = all(isinstance(name, str) for name in rows.columns)
    names = [f"chain_input_{number}" for number in numbers] if is_named else numbers
    return pd.concat([rows, pd.DataFrame(labels, rows.index, names)], axis=1)
