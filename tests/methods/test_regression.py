import numpy as np
import pytest
from sklearn.multioutput import MultiOutputRegressor, RegressorChain
from sklearn.neighbors import KNeighborsRegressor

from pcc_bench.learners.training_set import TrainingSet
from tests.fitting import fit_entry, make_method, variants

KNN = {"task": "regression", "learner": "sklearn.neighbors.KNeighborsRegressor"}


@pytest.fixture
def numeric(problem):
    X = problem[0]
    return TrainingSet(X, X[:, :4] * X[:, 2:] + X[:, :1], np.zeros(6, int))


@pytest.mark.parametrize(
    ("entry", "theirs"),
    [
        ("st", MultiOutputRegressor(KNeighborsRegressor())),
        ({"method": "prc", "k": 4}, MultiOutputRegressor(KNeighborsRegressor())),
        ({"class": KNN["learner"]}, KNeighborsRegressor()),
        (
            {"method": "rc", "chain_on": "truth", "order": [2, 0, 3, 1]},
            RegressorChain(KNeighborsRegressor(), order=[2, 0, 3, 1]),
        ),
    ],
)
def test_predictions_are_scikit_learns(entry, theirs, numeric, problem):
    labels, scores = fit_entry(entry, numeric, **KNN).predict(problem[2])
    assert labels == pytest.approx(theirs.fit(numeric.X, numeric.Y).predict(problem[2]))
    assert (labels == scores).all()


def test_erc_is_the_mean_of_chains_on_samples(numeric, problem):
    chains = [
        RegressorChain(KNeighborsRegressor(), order=list(draw.order))
        .fit(numeric.X[draw.rows], numeric.Y[draw.rows])
        .predict(problem[2])
        for draw in make_method("ecc", {"members": 3}).draw_members(200, 4, 0)
    ]
    fitted = fit_entry({"method": "erc", "members": 3, "chain_on": "truth"}, numeric, **KNN)
    assert fitted.predict(problem[2]).labels == pytest.approx(np.mean(chains, axis=0))


def test_tuning_lowers_arrmse(numeric):
    entry = {"method": "rc", "learner": "ridge", "tune": {"learner.alpha": [1e9, 1]}}
    assert variants(entry, task="regression")[0].tune_for.name == "arrmse"
    assert fit_entry(entry, numeric, task="regression").chosen == {"learner.alpha": 1}
