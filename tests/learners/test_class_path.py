import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.utils._param_validation import InvalidParameterError

from pcc_bench.errors import InputError
from pcc_bench.learners.scikit.class_path import build_estimator


class Booster(LogisticRegression):
    """Takes its parameters as XGBoost and LightGBM do."""

    _parameter_constraints = {}  # noqa: RUF012

    def __init__(self, objective="binary", **kwargs):
        self.objective, self.kwargs = objective, kwargs


def transformer(class_path, **params):
    return build_estimator(class_path, params, needs=("fit",))


def test_a_class_that_takes_any_keyword_gets_them_all(monkeypatch):
    monkeypatch.setattr("sklearn.Booster", Booster, raising=False)
    booster = build_estimator("sklearn.Booster", {"n_estimators": 5, "verbose": -1})
    assert booster.kwargs == {"n_estimators": 5, "verbose": -1}


def test_a_list_becomes_a_tuple_where_the_parameter_wants_one():
    scaler = transformer("sklearn.preprocessing.MinMaxScaler", feature_range=[-1, 1])
    assert scaler.fit_transform([[3], [5]]).tolist() == [[-1], [1]]
    patches = transformer("sklearn.feature_extraction.image.PatchExtractor", patch_size=[2, 2])
    assert patches.patch_size == (2, 2)
    assert transformer("sklearn.naive_bayes.GaussianNB", priors=[0.5, 0.5]).priors == [0.5, 0.5]


def test_a_bad_value_is_refused_at_any_depth():
    step = {"class": "sklearn.preprocessing.MinMaxScaler", "params": {"clip": "maybe"}}
    with pytest.raises(InputError, match="'clip' parameter of MinMaxScaler"):
        build_estimator("sklearn.pipeline.Pipeline", {"steps": [["scale", step]]})


def test_scikit_learn_still_has_the_private_check_that_we_call():
    assert "C" in LogisticRegression._parameter_constraints
    with pytest.raises(InvalidParameterError):
        BaseEstimator._validate_params(LogisticRegression(C=-1))
