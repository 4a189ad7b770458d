import sys

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pcc_bench.errors import InputError
from tests.fitting import C45, fit_method, make_method

FOREST = {"class": "sklearn.ensemble.RandomForestClassifier", "params": {"n_estimators": 5}}
MODULE = """
import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

class Constant(BaseEstimator):
    def __init__(self, row=()):
        self.row = row

    def fit(self, X, Y):
        X[:], Y[:] = 0, 0
        return self

    def predict(self, X):
        return sparse.csr_array(np.tile(self.row, (len(X), 1)))
"""


def predict(options, fold, seed=0):
    return fit_method("custom", options, fold, C45, seed=seed).predict(fold.X)


@pytest.fixture
def constant(tmp_path, monkeypatch):
    (tmp_path / "my_method.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    yield lambda row: {"class": "my_method.Constant", "params": {"row": row}}
    del sys.modules["my_method"]


def test_estimator_gets_the_seed_and_its_tables_of_classes_become_scores(fold):
    fold.Y[:, 0], fold.Y[:, 1] = 0, 1
    forest = RandomForestClassifier(5, random_state=4).fit(fold.X, fold.Y)
    labels, scores = predict(FOREST, fold, seed=4)
    assert (labels == forest.predict(fold.X)).all()
    assert (scores[:, :2] == (0, 1)).all()
    assert (scores[:, 2] == forest.predict_proba(fold.X)[2][:, 1]).all()


@pytest.mark.filterwarnings("ignore:A column-vector y")
@pytest.mark.parametrize("factor", [0, 1])
def test_single_label_is_scored_by_the_probability_of_one(fold, factor):
    labels, scores = predict(FOREST, fold.with_labels(factor * fold.Y[:, :1]))
    assert scores.shape == (200, 1)
    assert (labels == (scores > 0.5)).all()


def test_parameter_may_be_another_estimator(fold):
    inner = {"class": "sklearn.linear_model.LogisticRegression", "params": {"C": 0.1}}
    options = {"class": "sklearn.multiclass.OneVsRestClassifier", "params": {"estimator": inner}}
    model = OneVsRestClassifier(LogisticRegression(C=0.1)).fit(fold.X, fold.Y)
    assert predict(options, fold).scores == pytest.approx(model.predict_proba(fold.X))


def test_steps_of_a_pipeline_become_estimators_and_get_the_seed(fold):
    steps = [["scale", {"class": "sklearn.preprocessing.StandardScaler"}], ["forest", FOREST]]
    options = {"class": "sklearn.pipeline.Pipeline", "params": {"steps": steps}}
    pipeline = make_pipeline(StandardScaler(), RandomForestClassifier(5, random_state=4))
    expected = pipeline.fit(fold.X, fold.Y).predict(fold.X)
    assert (predict(options, fold, seed=4).labels == expected).all()


def test_decision_function_gives_the_scores_where_there_are_no_probabilities(fold):
    scores = predict({"class": "sklearn.linear_model.RidgeClassifier"}, fold).scores
    ridge = RidgeClassifier().fit(fold.X, fold.Y.astype(int))
    assert scores == pytest.approx(ridge.decision_function(fold.X))


def test_own_class_runs_and_cannot_damage_the_fold(constant, fold):
    X, Y, row = fold.X.copy(), fold.Y.copy(), [1, 0, 0, 1, 0, 0, 0]
    labels, scores = predict(constant(row), fold)
    assert labels.tolist() == scores.tolist() == [row] * 200
    assert np.array_equal(fold.X, X)
    assert np.array_equal(fold.Y, Y)


@pytest.mark.parametrize(
    ("row", "message"), [([1, 0], r"shape \(200, 2\) for 200 rows and 7"), ([0.5] * 7, "0 and 1")]
)
def test_answer_that_is_no_table_of_labels_is_refused(constant, fold, row, message):
    with pytest.raises(ValueError, match=f"Constant.predict .*{message}"):
        predict(constant(row), fold)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"class": "nowhere.Method"}, "cannot import .*No module named 'nowhere'"),
        ({"class": "collections.Counter"}, "not a scikit-learn estimator"),
        (FOREST | {"params": {"n_estimator": 3}}, 'did you mean "n_estimators"'),
        (FOREST | {"params": {"n_estimators": 0}}, "'n_estimators' parameter of RandomForest"),
        ({"class": "sklearn.pipeline.Pipeline"}, "missing .* 'steps'"),
    ],
)
def test_mistake_in_the_class_is_caught_with_the_options(options, message):
    with pytest.raises(InputError, match=message):
        make_method("custom", options)
