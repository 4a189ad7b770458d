import pickle
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import multioutput
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import pcc_bench
from pcc_bench import (
    BinaryRelevance,
    C45Classifier,
    ClassifierChain,
    EnsembleOfClassifierChains,
    EnsembleOfParallelClassifierChains,
    ParallelClassifierChain,
    ParallelRegressorChain,
    PrunedSets,
)
from pcc_bench.methods.catalog import METHODS
from tests.fitting import C45, fit_method, make_method

CLASSIFIERS = {
    "br": BinaryRelevance,
    "cc": ClassifierChain,
    "pcc": ParallelClassifierChain,
    "ebr": pcc_bench.EnsembleOfBinaryRelevance,
    "ecc": EnsembleOfClassifierChains,
    "epcc": EnsembleOfParallelClassifierChains,
    "lp": pcc_bench.LabelPowerset,
    "ps": PrunedSets,
    "eps": pcc_bench.EnsembleOfPrunedSets,
    "rakel": pcc_bench.RAkEL,
    "homer": pcc_bench.HOMER,
    "clr": pcc_bench.CalibratedLabelRanking,
    "mlknn": pcc_bench.MLkNN,
    "forest": pcc_bench.MultiLabelForest,
    "blend": pcc_bench.Blend,
}
ORDER = [3, 0, 6, 1, 5, 2, 4]


@pytest.mark.parametrize("method", sorted(METHODS.keys() - {"custom", "blend"}))
def test_estimator_has_the_defaults_and_gives_the_model_of_the_config(method, problem, fold):
    (X, Y, X_test), estimator = problem, CLASSIFIERS[method](random_state=4)
    defaults = make_method(method, {}).options
    for name in defaults.keys() - {"parallel", "order"}:
        assert estimator.get_params()[name] == defaults[name]
    options = {"schedule": "window"} if "schedule" in defaults else {}
    estimator = pickle.loads(pickle.dumps(clone(estimator).set_params(**options).fit(X, Y)))
    labels, scores = fit_method(method, options, fold, C45, k=2, seed=4).predict(X_test)
    assert (estimator.predict(X_test) == labels).all()
    assert estimator.predict_proba(X_test) == pytest.approx(scores, abs=1e-15)


@pytest.mark.parametrize("learner", [LogisticRegression(), DecisionTreeClassifier(random_state=0)])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_chain_on_the_truth_predicts_what_scikit_learns_does(learner, form, n_jobs, problem):
    X, Y, X_test = form(problem[0]), problem[1], form(problem[2])
    ours = ClassifierChain(learner, order=ORDER, chain_on="truth", n_jobs=n_jobs).fit(X, Y)
    theirs = multioutput.ClassifierChain(learner, order=ORDER).fit(X, Y)
    assert (ours.predict(X_test) == theirs.predict(X_test)).all()
    assert ours.predict_proba(X_test) == pytest.approx(theirs.predict_proba(X_test))
    assert [model.n_features_in_ for model in ours.estimators_] == list(range(6, 13))


def test_regressor_chain_on_one_worker_and_the_truth_is_scikit_learns(problem):
    X, Y = problem[0][:, :3], problem[0][:, 3:] + problem[0][:, :3] ** 2
    ours = ParallelRegressorChain(Ridge(), k=1, order=[2, 0, 1], chain_on="truth").fit(X, Y)
    theirs = multioutput.RegressorChain(Ridge(), order=[2, 0, 1]).fit(X, Y)
    assert ours.predict(X) == pytest.approx(theirs.predict(X))


def test_regressor_chain_feeds_on_the_predictions_of_its_window(problem):
    X, Y = problem[0][:, :3], problem[0][:, 3:] + problem[0][:, :3]
    chain = ParallelRegressorChain(Ridge(), schedule="window", order=None).fit(X, Y)
    seen = np.column_stack([X, Ridge().fit(X, Y[:, 0]).predict(X)])
    assert chain.inputs_ == [[], [], [0]]
    assert chain.predict(X)[:, 2] == pytest.approx(Ridge().fit(seen, Y[:, 2]).predict(seen))


def test_fitted_chain_shows_its_order_inputs_and_trees_by_name():
    X = pd.DataFrame({"sky": ["rain", "sun", "snow"] * 10})
    Y = pd.DataFrame({"wet": X.sky != "sun", "inside": X.sky != "sun"})
    chain = ClassifierChain(order=["inside", "wet"]).fit(X, Y)
    assert (chain.order_, chain.inputs_) == ([1, 0], [[1], []])
    assert chain.to_text("inside").splitlines()[0] == "sky = rain: True (10.0)"
    assert chain.to_text(0) == "inside = 0: False (10.0)\ninside = 1: True (20.0)"
    assert (chain.predict(X) == Y.to_numpy()).all()


@pytest.mark.parametrize("scoring", ["f1_macro", "roc_auc", None])
def test_grid_search_over_a_pipeline_reaches_the_options_of_the_tree(scoring, problem):
    pipeline = make_pipeline(StandardScaler(), ClassifierChain(C45Classifier(), random_state=0))
    grid = {"classifierchain__estimator__min_leaf": np.array([1000, 5])}
    search = GridSearchCV(pipeline, grid, scoring=scoring, cv=2, error_score="raise")
    assert search.fit(*problem[:2]).best_index_ == 1


def test_cross_val_predict_gives_a_score_for_each_label(problem):
    X, Y, _ = problem
    assert cross_val_predict(BinaryRelevance(), X, Y, method="predict_proba").shape == Y.shape


def test_numpy_scalars_serve_as_options(problem):
    options = {"members": np.int64(2), "replacement": np.False_, "threshold": np.float32(0)}
    model = EnsembleOfClassifierChains(**options, n_jobs=np.int64(5)).fit(*problem[:2])
    assert model.predict(problem[2]).all()
    assert (model.backend_, model.n_workers_) == ("threads", 2)


@pytest.mark.parametrize(
    "form", [sparse.csr_array, sparse.lil_matrix, pd.DataFrame, np.ndarray.tolist]
)
def test_labels_in_any_container_give_the_same_model(form, problem):
    X, Y, _ = problem
    expected = BinaryRelevance().fit(X, Y).predict(X)
    assert (BinaryRelevance().fit(X, form(Y)).predict(X) == expected).all()


@pytest.mark.parametrize("kind", CLASSIFIERS.values())
def test_single_label_comes_back_in_the_form_that_it_was_given(kind, problem):
    X, Y, _ = problem
    column = kind(random_state=0).fit(X, Y[:, :1])
    words = kind(random_state=0).fit(X, np.where(Y[:, 0], "yes", "no"))
    assert column.predict(X).shape == (200, 1)
    assert words.predict(X).tolist() == np.where(column.predict(X)[:, 0], "yes", "no").tolist()
    assert (words.predict_proba(X)[:, 1:] == column.predict_proba(X)).all()


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (pd.DataFrame({"a": [0, 1, 1], "b": [0, 2, 1]}), 'label "b" has the value 2;'),
        (pd.DataFrame({"a": [0, 1, 1], "b": ["x", "y", "x"]}), "label \"b\" has the value 'x'"),
        (sparse.csr_array([[0, 256], [0, 0], [1, 1]]), 'label "y1" has the value 256'),
        (pd.Series([0, 1, 2], name="mood"), 'Label "mood" has 3 classes'),
    ],
)
def test_label_that_is_not_binary_is_refused_by_name(y, message):
    with pytest.raises(ValueError, match=message):
        BinaryRelevance().fit(np.eye(3), y)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (ParallelClassifierChain(k=0), "k is 0"),
        (ParallelClassifierChain(backend="gpu"), "backend is 'gpu'"),
        (BinaryRelevance(n_jobs=0), "n_jobs is 0"),
        (BinaryRelevance(Ridge()), "must be a classifier object"),
        (BinaryRelevance(LogisticRegression), "must be a classifier object"),
        (BinaryRelevance(C45Classifier(confidence=2)), "confidence is 2"),
        (ParallelRegressorChain(LogisticRegression()), "must be a regressor object"),
        (ClassifierChain(order="reverse"), "order is 'reverse'"),
        (ClassifierChain(order=["y0", "joy", 2, 3, 4, 5, 6]), "'joy' is not the name or number"),
        (ClassifierChain(order=[1, 0]), "order lists 2 labels, but the data has 7"),
        (EnsembleOfClassifierChains(members="ten"), "members is 'ten'"),
    ],
)
def test_bad_parameter_is_named_and_leaves_no_model(estimator, message, problem):
    with pytest.raises(ValueError, match=message):
        estimator.fit(*problem[:2])
    with pytest.raises(NotFittedError):
        estimator.predict(problem[2])


def test_missing_values_are_left_to_the_learner(problem):
    X, Y, _ = problem
    X[::5, 0] = np.nan
    for learner in (None, DecisionTreeClassifier()):
        assert (ClassifierChain(learner).fit(X, Y).predict(X) == Y).mean() > 0.8
    with pytest.raises(ValueError, match="LogisticRegression does not accept missing values"):
        ClassifierChain(LogisticRegression()).fit(X, Y)


class SparseOnly(BernoulliNB):
    def fit(self, X, y):
        assert sparse.issparse(X)
        return super().fit(X, y)

    def predict(self, X):
        assert sparse.issparse(X)
        return super().predict(X)


@pytest.mark.parametrize(
    "kind", [kind for name, kind in CLASSIFIERS.items() if name not in ("mlknn", "forest", "blend")]
)
def test_sparse_features_reach_the_learner_sparse(kind, problem):
    X, Y = sparse.csr_array(problem[0].round()), problem[1][:, :4]
    model = kind(SparseOnly(), categorical_features=[0]).fit(X, Y)
    assert model.predict_proba(X).shape == Y.shape


def test_what_cannot_be_done_as_asked_is_warned_of(problem):
    with pytest.warns(UserWarning, match="chain on predictions is sequential"):
        chain = ClassifierChain(n_jobs=2).fit(*problem[:2])
    assert (chain.backend_, chain.n_workers_) == ("serial", 1)
    with pytest.warns(UserWarning, match="none will be predicted"):
        PrunedSets(p=200).fit(*problem[:2])


def test_epcc_builds_n_jobs_members_on_k_threads_each(problem):
    X, Y, _ = problem
    alone = EnsembleOfParallelClassifierChains(k=3, schedule="window", random_state=0).fit(X, Y)
    together = clone(alone).set_params(n_jobs=2).fit(X, Y)
    assert (alone.n_workers_, together.n_workers_) == (3, 6)
    assert (alone.predict_proba(X) == together.predict_proba(X)).all()


@pytest.mark.slow
def test_chain_keeps_its_workers_inside_a_joblib_worker(problem):
    X, Y, _ = problem
    chain = ParallelClassifierChain(schedule="window", random_state=0)
    chains = [clone(chain), clone(chain).set_params(backend="processes")]
    with joblib.parallel_config("loky", n_jobs=2):
        fitted = joblib.Parallel()(joblib.delayed(one.fit)(X, Y) for one in chains)
    assert [(one.backend_, one.n_workers_) for one in fitted] == [("threads", 2), ("processes", 2)]
    for one in fitted:
        assert (one.predict(X) == chain.fit(X, Y).predict(X)).all()


@pytest.mark.slow
def test_script_needs_no_main_guard_even_for_a_learner_of_its_own(tmp_path):
    """A class that lives only in `__main__` is also what a notebook has."""
    (tmp_path / "script.py").write_text("""
import numpy as np
from sklearn.dummy import DummyClassifier
from pcc_bench import ParallelClassifierChain

class Mine(DummyClassifier):
    pass

print("started")
for backend in ("threads", "processes"):
    chain = ParallelClassifierChain(Mine(), backend=backend).fit(np.eye(3), np.eye(3))
    print(chain.backend_, type(chain.estimators_[0]) is Mine)
""")
    output = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    assert output.splitlines() == ["started", "threads True", "processes True"]
