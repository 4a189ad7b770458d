import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge

import pcc_bench
from pcc_bench import BinaryRelevance, ClassifierChain, LinearClassifier, ParallelRegressorChain

LEARNERS = [pcc_bench.C45Classifier(), LinearClassifier(C=1, scale=False), LogisticRegression()]


@pytest.fixture
def partly(problem):
    """Most of the positives are unknown, so a model that took them for no would show it."""
    X, Y, X_test = problem
    is_hidden = np.random.default_rng(1).random(Y.shape) < 0.6
    return X, np.where(is_hidden, np.nan, Y), X_test


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
def test_a_labels_model_learns_only_from_the_rows_that_know_it(learner, partly):
    X, Y, X_test = partly
    scores = BinaryRelevance(learner).fit(X, pd.DataFrame(Y).convert_dtypes()).predict_proba(X_test)
    for label, y in enumerate(Y.T):
        alone = clone(learner).fit(X[~np.isnan(y)], y[~np.isnan(y)]).predict_proba(X_test)[:, 1]
        assert scores[:, label] == pytest.approx(alone, abs=2e-3)


def test_later_labels_get_the_truth_where_it_is_known_and_else_the_prediction(partly):
    X, (first, second), _ = partly[0], partly[1].T[:2], partly[2]
    chain = ClassifierChain(LogisticRegression(), order=None, chain_on="truth", n_jobs=2)
    one, other = chain.fit(X, np.column_stack([first, second])).estimators_
    seen = np.column_stack([X, np.where(np.isnan(first), one.predict(X), first)])
    expected = LogisticRegression().fit(seen[~np.isnan(second)], second[~np.isnan(second)])
    assert other.coef_ == pytest.approx(expected.coef_)


@pytest.mark.parametrize(
    "estimator",
    [
        ClassifierChain("linear", chain_on="truth", beam=4),
        ClassifierChain(chain_on="folds", parents=2),
        BinaryRelevance("linear", threshold="pcut"),
        BinaryRelevance("linear", threshold="per_label"),
        pcc_bench.ParallelClassifierChain(backend="virtual"),
        pcc_bench.EnsembleOfBinaryRelevance(members=3),
        pcc_bench.EnsembleOfClassifierChains(members=3, undersample=True),
        pcc_bench.Blend(threshold="tuned"),
    ],
    ids=str,
)
def test_unknown_labels_are_not_taken_for_no(estimator, partly, problem):
    X, Y, _ = partly
    predicted = estimator.set_params(random_state=0).fit(X, Y).predict(X)
    assert predicted.mean() > 0.75 * problem[1].mean()
    assert (predicted == problem[1]).mean() > 0.72
    assert estimator.score(X, Y) == ((predicted == Y) | np.isnan(Y)).all(axis=1).mean()


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
def test_a_label_that_no_row_knows_is_not_predicted(learner, partly):
    X, Y, _ = partly
    Y[:, 2] = np.nan
    assert not ClassifierChain(learner).fit(X, Y).predict(X)[:, 2].any()


@pytest.mark.parametrize(
    "name", ["LabelPowerset", "RAkEL", "HOMER", "MLkNN", "CalibratedLabelRanking"]
)
def test_other_methods_refuse_by_name(name, partly):
    with pytest.raises(ValueError, match=r"(LP|RAkEL|HOMER|ML-kNN|CLR) needs every label"):
        getattr(pcc_bench, name)().fit(*partly[:2])


def test_a_missing_target_is_left_out_too(problem):
    X, Y = problem[0], problem[0][:, :2] * 5 + 100
    Y[::3, 1] = np.nan
    chain = ParallelRegressorChain(Ridge(1e-9), k=1, order=[1, 0], chain_on="truth").fit(X, Y)
    assert chain.predict(X) == pytest.approx(X[:, :2] * 5 + 100)
