import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pcc_bench.learners.naive_bayes import MixedNaiveBayes
from pcc_bench.learners.spec import PRESETS
from pcc_bench.learners.training_set import TrainingSet
from tests.fitting import fit_entry, variants

QUICK = {"forest": {"n_estimators": 5}, "boosting": {"max_iter": 15}}


def untidy(X):
    """Columns of very different scales, gaps, an empty column and a nominal one."""
    X = np.column_stack(
        [X * [1e6, 1e-4, 1, 1, 1, 1], np.full(len(X), np.nan), np.arange(len(X)) % 3]
    )
    X[::11, 1] = X[::7, -1] = np.nan
    return X, np.array([0] * 7 + [3])


def stored_for(preset, X, **keys):
    (variant,) = variants("rc" if keys else "cc", learner=preset, **keys)
    return [X] if variant.build_learner(0).form.storage == "dense" else [X, sparse.csr_matrix(X)]


@pytest.mark.parametrize("method", ["cc", "lp"])
@pytest.mark.parametrize("preset", PRESETS["classification"])
def test_a_preset_learns_from_untidy_features(preset, method, problem):
    (X, n_values), Y = untidy(problem[0]), problem[1][:, 1:3]
    learner = {"class": preset, "params": QUICK.get(preset, {})}
    for stored in stored_for(preset, X):
        fitted = fit_entry({"method": method, "learner": learner}, TrainingSet(stored, Y, n_values))
        assert (fitted.predict(stored).labels == Y).mean() > 0.75 > (Y == 0).mean()


@pytest.mark.parametrize("preset", PRESETS["regression"])
def test_a_regression_preset_learns_targets_of_any_scale(preset, problem):
    (X, n_values), Y = untidy(problem[0]), problem[0][:, [0, 2]] * [1e5, 1e-3] + [1e7, 0]
    learner = {"class": preset, "params": QUICK.get(preset, {})}
    for stored in stored_for(preset, X, task="regression"):
        fitted = fit_entry(
            "rc", TrainingSet(stored, Y, n_values), task="regression", learner=learner
        )
        assert ((fitted.predict(stored).scores - Y).std(axis=0) < 0.7 * Y.std(axis=0)).all()


def test_logistic_is_scikit_learns_on_standardised_features(fold, problem):
    learner = {"class": "logistic", "params": {"C": 0.1}}
    ours = fit_entry({"method": "br", "learner": learner}, fold).predict(problem[2]).scores
    theirs = make_pipeline(StandardScaler(), MultiOutputClassifier(LogisticRegression(C=0.1)))
    expected = np.array(theirs.fit(fold.X, fold.Y).predict_proba(problem[2]))[:, :, 1].T
    assert ours == pytest.approx(expected)


def test_sparse_features_stay_sparse(problem):
    X, n_values = untidy(problem[0])
    (variant,) = variants("br", learner="svm")
    data = TrainingSet(sparse.csr_matrix(X), problem[1], n_values)
    assert sparse.issparse(variant.build_learner(0)._features(data)[0])


def test_naive_bayes_is_gaussian_or_bernoulli_as_the_columns_are(problem):
    X, y = problem[0], problem[1][:, 0]
    for features, model in (
        (X, GaussianNB()),
        (X > 0, BernoulliNB()),
        (X * (X > 1.2), BernoulliNB()),
    ):
        found = MixedNaiveBayes().fit(features, y).predict_proba(features)
        assert found == pytest.approx(model.fit(features, y).predict_proba(features))
