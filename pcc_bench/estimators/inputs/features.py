"""The one way into `fit` for every kind of X."""

from typing import Any, TypeAlias

from pcc_bench.arrays import Matrix
from pcc_bench.data.dataset import Dataset
from pcc_bench.estimators.inputs.coding import Coding, check_table
from pcc_bench.estimators.inputs.datasets import DatasetCoding
from pcc_bench.estimators.inputs.declared import Categorical

AnyCoding: TypeAlias = Coding | DatasetCoding


def learn_features(
    estimator: Any, X: Any, categorical: Categorical, any_storage: bool
) -> tuple[AnyCoding, Matrix]:
    """How `X` is coded, and `X` so coded. It sets the estimator's `n_features_in_`."""
    if not isinstance(X, Dataset):
        return Coding.learn(check_table(estimator, X, reset=True), categorical, any_storage)
    if categorical is not None and not _is_own(categorical, X):
        raise ValueError(
            "a loaded dataset knows its nominal columns; name others in load_dataset's `nominal`, "
            "and leave categorical_features out."
        )
    coding, matrix = DatasetCoding.learn(X)
    vars(estimator).pop("feature_names_in_", None)
    estimator.n_features_in_ = matrix.shape[1]
    return coding, matrix


def _is_own(categorical: Categorical, dataset: Dataset) -> bool:
    return isinstance(categorical, dict) and categorical == dataset.categorical_features
