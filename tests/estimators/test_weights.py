import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import pcc_bench
from pcc_bench import BinaryRelevance, C45Classifier, ClassifierChain, ParallelRegressorChain

WEIGHTS = np.random.default_rng(0).integers(4, size=200)
FIRST_TWO = make_column_transformer(("passthrough", [0, 1]))


@pytest.mark.parametrize(
    "estimator",
    [
        BinaryRelevance(),
        ClassifierChain(order=None),
        ClassifierChain(LogisticRegression(tol=1e-10), order=None),
        BinaryRelevance(make_pipeline(FIRST_TWO, LogisticRegression(tol=1e-10))),
        pcc_bench.ParallelClassifierChain(schedule="window", order=None),
        pcc_bench.LabelPowerset(),
        pcc_bench.PrunedSets(),
        pcc_bench.RAkEL(random_state=0),
        pcc_bench.HOMER(random_state=0),
        pcc_bench.CalibratedLabelRanking(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_whole_weights_are_repeated_rows(estimator, problem):
    X, Y, X_test = problem
    repeated = estimator.fit(X.repeat(WEIGHTS, 0), Y.repeat(WEIGHTS, 0)).predict_proba(X_test)
    assert estimator.fit(X, Y, WEIGHTS).predict_proba(X_test) == pytest.approx(repeated, abs=1e-5)
    assert estimator.fit(X, Y).predict_proba(X_test) != pytest.approx(repeated, abs=1e-5)


def test_one_tree_and_regression_take_weights(problem):
    X, Y, _ = problem
    y, rows = Y[:, :3].sum(axis=1), np.arange(200).repeat(WEIGHTS)
    weighted, repeated = C45Classifier().fit(X, y, WEIGHTS), C45Classifier().fit(X[rows], y[rows])
    assert weighted.to_text() == repeated.to_text()
    assert weighted.feature_importances_ == pytest.approx(repeated.feature_importances_)
    chain = ParallelRegressorChain(Ridge(), k=1, order=None)
    expected = chain.fit(X[rows], Y[rows]).predict(X)
    assert chain.fit(X, Y, WEIGHTS).predict(X) == pytest.approx(expected)


@pytest.mark.parametrize("steps", [[], [FIRST_TWO]])
def test_learner_that_takes_no_weights_is_named(steps, problem):
    learner = make_pipeline(*steps, KNeighborsClassifier()) if steps else KNeighborsClassifier()
    with pytest.raises(ValueError, match=r"KNeighborsClassifier.*sample_weight"):
        BinaryRelevance(learner).fit(*problem[:2], sample_weight=WEIGHTS)
