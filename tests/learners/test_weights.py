import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from pcc_bench.learners.training_set import TrainingSet
from tests.chain.test_trainer import dependent_labels
from tests.fitting import fit_method
from tests.tree.problems import assert_same_nodes, fit_rows, random_options, random_problem


def weighted_and_repeated(missing=0.0):
    data = dependent_labels(n=200, missing=missing)
    weights = np.random.default_rng(1).integers(4, size=200)
    weighted = TrainingSet(data.X, data.Y, data.n_values, weights=weights)
    return weighted, data.take(np.arange(200).repeat(weights))


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("n_classes", [2, 5, 40])
def test_whole_weights_give_the_tree_of_repeated_rows(n_classes, gaps):
    rng = np.random.default_rng(n_classes)
    for _ in range(40):
        (X, n_values, y), options = random_problem(rng, n_classes, gaps), random_options(rng)
        weights = rng.integers(4, size=len(y)) + (np.arange(len(y)) == 0)
        rows, X = np.arange(len(y)).repeat(weights), sparse.csr_array(X)
        tree = fit_rows(X, n_values, y, n_classes, options, weights)
        assert_same_nodes(
            tree.nodes, fit_rows(X[rows], n_values, y[rows], n_classes, options).nodes
        )


@pytest.mark.parametrize("kind", ["br", "cc", "lp", "ps", "rakel", "homer", "clr"])
def test_a_method_gives_the_model_of_repeated_rows(kind):
    weighted, repeated = weighted_and_repeated()
    found, expected = (
        fit_method(kind, {}, data).predict(repeated.X) for data in (weighted, repeated)
    )
    assert found.scores == pytest.approx(expected.scores)


@pytest.mark.parametrize("kind", ["ecc", "eps"])
def test_an_ensembles_samples_keep_their_weights(kind):
    data, options = dependent_labels(n=200), {"members": 3}
    weights = 1 + 50.0 * data.Y[:, 0]
    weighted = TrainingSet(data.X, data.Y, data.n_values, weights=weights)
    new_rows = dependent_labels(seed=1).X
    plain, heavy = (fit_method(kind, options, each).predict(new_rows) for each in (data, weighted))
    assert heavy.scores[:, 0].mean() > plain.scores[:, 0].mean()


@pytest.mark.parametrize(
    "wrap", [lambda last: last, lambda last: make_pipeline(FunctionTransformer(), last)]
)
def test_a_scikit_learn_learner_is_given_the_weights(wrap):
    sets, learner = (
        weighted_and_repeated(),
        wrap(LogisticRegression(solver="newton-cholesky", tol=1e-10)),
    )
    found, expected = (fit_method("cc", {}, data, learner).predict(sets[0].X) for data in sets)
    assert found.scores == pytest.approx(expected.scores, abs=1e-6)


def test_a_learner_that_takes_no_weights_is_refused():
    with pytest.raises(ValueError, match="KNeighborsClassifier takes no sample_weight"):
        fit_method("br", {}, weighted_and_repeated()[0], KNeighborsClassifier())


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([1, 1], "needs 3 numbers"),
        ([1, -1, 1], r"sample_weight\[1\] is -1.0"),
        ([1, 1, np.nan], r"sample_weight\[2\] is nan"),
        ([0, 0, 0], "zero for every row"),
        ([1e13, 1, 1], "Divide it by its mean"),
    ],
)
def test_bad_weights_are_refused(weights, cause):
    with pytest.raises(ValueError, match=cause):
        TrainingSet(np.eye(3), np.eye(3), [0, 0, 0], weights=weights)
