"""The search for neighbours against plain loops over the distance's definition."""

import math

import numpy as np
import pytest
from scipy import sparse

from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.knn import distance, neighbours
from tests.fitting import fit_method


def plain_distance(u, v, train, n_values):
    total = 0.0
    for a, b, column, n in zip(u, v, train.T, n_values, strict=True):
        known = [x for x in column if not math.isnan(x)]
        low, high = min(known, default=0), max(known, default=0)
        z = [(x - low) / (high - low) if high > low else 0 for x in (a, b) if not math.isnan(x)]
        if n or not z:
            difference = float(a != b)
        else:
            difference = z[0] - z[1] if len(z) == 2 else max(z[0], 1 - z[0])
        total += difference * difference
    return total


def random_table(seed):
    """Many equal and nearly equal distances; gaps, constant columns and values out of range."""
    rng = np.random.default_rng(seed)
    n_values = rng.choice([[0, 0, 2, 4], [2, 2, 2, 3], [0, 0, 0, 0]][seed % 3], rng.integers(1, 7))
    X = rng.integers(0, np.where(n_values, n_values, 4), (30, len(n_values))).astype(float)
    numbers = X * rng.choice([0, 0.1, -7], len(n_values)) + rng.choice([0, 0, 1e6], len(n_values))
    X = np.where(n_values, X, numbers + rng.choice([0, 1e-9]) * rng.random(X.shape))
    X[rng.random(X.shape) < rng.choice([0, 0.6])] = 0
    X[-1, n_values == 0] *= rng.choice([1, 50, 1e30])
    X[rng.random(X.shape) < rng.choice([0, 0.1, 0.9])] = np.nan
    return X[:22], X[22:], n_values


@pytest.mark.slow
@pytest.mark.parametrize("sparse_below", [0, 2], ids=["dense", "sparse"])
def test_the_neighbours_are_the_nearest_and_of_equals_the_earliest(sparse_below, monkeypatch):
    monkeypatch.setattr(distance, "_SPARSE_BELOW", sparse_below)
    monkeypatch.setattr(neighbours, "_CELLS_AT_ONCE", 1)
    for seed in range(60):
        (train, test, n_values), k = random_table(seed), [1, 2, 5, 21][seed % 4]
        to_train = distance.Distance.to_rows(sparse.csr_matrix(train), n_values)
        for rows, queries in ((train, None), (test, test)):
            squares = np.array(
                [[plain_distance(u, v, train, n_values) for v in train] for u in rows]
            )
            if queries is None:
                np.fill_diagonal(squares, np.inf)
            expected = np.sort(squares.argsort(kind="stable")[:, :k])
            assert (np.sort(neighbours.nearest(to_train, k, queries)) == expected).all(), seed


@pytest.mark.parametrize("n_rows", [1, 2, 5])
def test_mlknn_takes_fewer_rows_than_neighbours(n_rows):
    X, Y = np.arange(n_rows)[:, None] * 1.0, np.tile(np.uint8([1, 0]), (n_rows, 1))
    fitted = fit_method("mlknn", {}, TrainingSet(X, Y, np.zeros(1, int)))
    assert (fitted.predict(X).labels == Y).all()


def test_mlknn_refuses_weights(fold):
    data = TrainingSet(fold.X, fold.Y, fold.n_values, weights=np.arange(1.0, 201))
    with pytest.raises(ValueError, match="takes no sample_weight"):
        fit_method("mlknn", {}, data)
