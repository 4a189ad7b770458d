"""Estimators that pick columns, which coding the nominal ones would move."""

from collections.abc import Iterator

from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer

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
