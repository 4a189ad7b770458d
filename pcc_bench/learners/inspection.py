"""Look inside a scikit-learn estimator, to see how it must be given its columns and weights."""

from collections.abc import Iterator

from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from pcc_bench.arrays import Floats
from pcc_bench.learners.base import Estimator

_SELECTORS = ColumnTransformer, CountVectorizer, HashingVectorizer


def selects_columns(estimator: Estimator) -> bool:
    """Whether it, or any part of it, picks columns by position or name, or reads raw text."""
    for part in parts_of(estimator):
        named = getattr(part, "categorical_features", None)
        if isinstance(part, _SELECTORS) or not isinstance(named, str | None):
            return True
    return False


def parts_of(estimator: Estimator) -> Iterator[Estimator]:
    if hasattr(estimator, "get_params"):
        yield estimator
        yield from (part for part in estimator.get_params().values() if hasattr(part, "fit"))


def weight_arguments(estimator: Estimator, weights: Floats | None) -> dict[str, Floats]:
    """The keyword arguments of its `fit`. In a pipeline, the last step gets the weights."""
    if weights is None:
        return {}
    if isinstance(estimator, TransformedTargetRegressor):
        return weight_arguments(estimator.regressor, weights)
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return {f"{step}__{name}": own for name, own in weight_arguments(last, weights).items()}
    if not has_fit_parameter(estimator, "sample_weight"):
        raise ValueError(
            f"{type(estimator).__name__} takes no sample_weight. "
            "Choose a learner that does, or leave the weights out."
        )
    return {"sample_weight": weights.copy()}
