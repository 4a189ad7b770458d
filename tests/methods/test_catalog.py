import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

from pcc_bench.chain.workers import Threads, VirtualClock
from pcc_bench.config.study import load_config
from pcc_bench.errors import InputError
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods import catalog
from tests.fitting import C45, fit_method, make_method

OURS = [name for name in catalog.METHODS if name != "custom"]


@pytest.mark.parametrize("learner", [C45, GaussianNB(), LinearSVC()], ids=str)
@pytest.mark.parametrize("method", OURS)
def test_every_method_learns_with_every_kind_of_learner(method, learner, fold):
    options = {"members": 3} if "members" in make_method(method, {}).options else {}
    fitted = fit_method(method, options, fold, learner, k=2)
    labels, scores = fitted.predict(fold.X)
    assert (labels.dtype, scores.dtype) == (np.uint8, np.float64)
    assert labels.shape == scores.shape == fold.Y.shape
    assert 0 <= scores.min() < scores.max() <= 1
    assert (labels == fold.Y).mean() > 0.75 > (fold.Y == 0).mean()
    assert fitted.ideal_s > 0


@pytest.mark.parametrize("method", OURS)
def test_sparse_and_dense_give_one_model_with_nominal_and_missing_values(method, problem):
    X, Y, _ = problem
    X = np.column_stack([X * (X > 0), np.digitize(X[:, 0], [-1, 0, 1])])
    X[::9, 1] = X[::7, -1] = np.nan
    n_values, scores = np.array([0] * 6 + [4]), []
    for form in (X, sparse.csr_matrix(X)):
        fitted = fit_method(method, {}, TrainingSet(form, Y, n_values), C45)
        scores.append(fitted.predict(form).scores)
    assert scores[0] == pytest.approx(scores[1])


@pytest.mark.parametrize("learner", [C45, LogisticRegression()], ids=str)
@pytest.mark.parametrize("method", OURS)
def test_labels_that_never_vary_are_predicted_as_they_are(method, learner, fold):
    Y = np.tile(np.array([1, 0, 0, 0, 1], np.uint8), (len(fold.Y), 1))
    labels, scores = fit_method(method, {}, fold.with_labels(Y), learner).predict(fold.X)
    assert (labels == Y).all()
    if method not in ("mlknn", "clr"):  # those smooth, or count votes
        assert scores == pytest.approx(Y, abs=0.01 if method == "blend" else 0)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("br", {}),
        ("cc", {"chain_on": "truth"}),
        ("ebr", {}),
        ("ecc", {}),
        ("epcc", {"schedule": "window"}),
        ("eps", {}),
        ("rakel", {}),
        ("clr", {}),
    ],
)
@pytest.mark.parametrize("kind", [Threads, VirtualClock])
def test_parallel_build_gives_the_one_worker_model(method, options, kind, fold, problem):
    alone = fit_method(method, options, fold, C45, k=3, seed=5)
    options = options | {"parallel": True}
    with kind(make_method(method, options).workers_wanted(3)) as workers:
        together = fit_method(method, options, fold, C45, k=3, seed=5, workers=workers)
    assert (together.predict(problem[2]).scores == alone.predict(problem[2]).scores).all()


def test_chain_on_the_truth_keeps_all_its_workers_busy(fold):
    options = {"chain_on": "truth", "parallel": True}
    (log,) = fit_method("cc", options, fold, C45, k=3, workers=VirtualClock(3)).logs
    assert log.worker[:3].tolist() == [0, 1, 2]
    assert log.start[:3].tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("method", "options", "name", "per_k", "workers"),
    [
        ("cc", {}, "CC", False, 1),
        ("cc", {"chain_on": "Truth", "parallel": True}, "CC-truth", True, 4),
        ("pcc", {}, "PCC", True, 4),
        ("epcc", {}, "EPCC", True, 4),
        ("epcc", {"parallel": True}, "EPCC", True, 16),
        ("rakel", {"disjoint": True}, "RAkELd", False, 1),
        ("custom", {"class": "sklearn.tree.ExtraTreeClassifier"}, "ExtraTreeClassifier", False, 1),
    ],
)
def test_name_and_workers_follow_from_the_options(method, options, name, per_k, workers):
    method = make_method(method, options)
    assert (method.name, method.takes_k, method.workers_wanted(4)) == (name, per_k, workers)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("ecc", {"member": 3}, 'unknown key "member"; did you mean "members"'),
        ("clr", {"p": 3}, 'unknown key "p"; choose from parallel'),
        ("ecc", {"members": 0}, "members is 0; it must be greater than or equal to 1"),
        ("ecc", {"members": True}, "members is true; it must be a number"),
        ("ebr", {"sample_share": 67}, "sample_share is 67; it must be less than or equal to 1"),
        ("eps", {"threshold": float("nan")}, "threshold is nan"),
        ("pcc", {"schedule": "lazy"}, "it must be 'eager' or 'window'"),
        ("cc", {"order": [1, 2, 3]}, "each label's number once, counting from 0"),
        ("cc", {"order": []}, "each label's number once"),
        ("cc", {"parallel": True}, "a chain on predictions is sequential"),
        ("rakel", {"disjoint": True, "sets": 4}, "leave sets out"),
        ("homer", {"clusters": 1}, "clusters is 1"),
        ("custom", {}, "class: this key is required"),
    ],
)
def test_mistake_in_the_options_is_explained(method, options, message):
    with pytest.raises(InputError, match=message):
        make_method(method, options)


def test_an_inclusive_rakel_accepts_an_even_vote(fold, problem):
    strict, inclusive = (
        fit_method("rakel", {"inclusive": each}, fold).predict(problem[2]) for each in (False, True)
    )
    assert (strict.scores == 0.5).any()
    assert (inclusive.labels - strict.labels == (strict.scores == 0.5)).all()


def test_forest_is_scikit_learns(fold, problem):
    options = {"trees": 5, "max_features": 0.5, "min_leaf": 3}
    theirs = RandomForestRegressor(5, max_features=0.5, min_samples_leaf=3, random_state=4)
    scores = fit_method("forest", options, fold, seed=4).predict(problem[2]).scores
    assert scores == pytest.approx(theirs.fit(fold.X, fold.Y).predict(problem[2]))


def test_order_must_cover_the_labels_of_the_data(fold):
    with pytest.raises(InputError, match="order lists 2 labels, but the data has 7"):
        fit_method("cc", {"order": [1, 0]}, fold, C45)


def test_methods_config_compares_every_method():
    assert {variant.kind for variant in load_config("methods").variants()} >= set(OURS)


@pytest.mark.slow
def test_imports_stay_light_and_warming_up_leaves_nothing_to_compile():
    script = """
import sys
import pcc_bench
assert not {"numpy", "pydantic"} & set(sys.modules)
import numpy as np
from numba.core.event import install_recorder
from pcc_bench.learners.c45 import C45Learner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build
from pcc_bench.methods.catalog import method_class
X = np.random.default_rng(0).normal(size=(60, 5))
for kind in sys.argv[1:]:
    method, data = method_class(kind)(), TrainingSet(X, (X > 0).astype(np.uint8), np.zeros(5, int))
    method.warm_up(data, C45Learner(), 1)
    with install_recorder("numba:compiler_lock") as compilations:
        method.fit(data, C45Learner(), Build()).predict(X)
    assert not compilations.buffer, kind
assert "sklearn" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, *(set(OURS) - {"forest", "blend"})], check=True)
