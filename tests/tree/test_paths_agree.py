"""The fast path gives the plain path's tree on random mixed data."""

import numpy as np
import pytest
from scipy import sparse

from pcc_bench.tree.columns import prepare_columns
from pcc_bench.tree.fit import MOST_FAST_CLASSES, fit_tree
from pcc_bench.tree.options import KernelOptions, Options
from pcc_bench.tree.plain.fit import fit_plain
from tests.tree.problems import assert_same_nodes, random_options, random_problem


def agreed_tree(stored, X, n_values, y, n_classes, options, weights=None):
    fast = fit_tree(prepare_columns(stored, n_values, weights), y, n_classes, options)
    features = prepare_columns(X, n_values, weights).features
    plain = fit_plain(features, y, n_classes, KernelOptions.of(options))
    assert_same_nodes(fast.nodes, plain.nodes)
    np.testing.assert_allclose(fast.predict_proba(X[:200]), plain.predict_proba(X[:200]), 0, 1e-9)
    return fast


@pytest.mark.parametrize("weighted", [False, True], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("gaps", [False, True], ids=["complete", "gaps"])
@pytest.mark.parametrize("n_classes", [2, 3, 8, MOST_FAST_CLASSES])
def test_both_paths_give_one_tree(n_classes, gaps, weighted):
    rng, sizes = np.random.default_rng([n_classes, gaps, weighted]), []
    for _ in range(300 if n_classes == 2 else 60):
        (X, n_values, y), options = random_problem(rng, n_classes, gaps), random_options(rng)
        stored = sparse.csr_array(X) if rng.random() < 0.5 else X
        weights = rng.exponential(rng.choice([0.2, 1, 50]), len(y)) if weighted else None
        sizes.append(agreed_tree(stored, X, n_values, y, n_classes, options, weights).n_nodes)
    assert max(sizes) > 50


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("missing_share", [0, 0.02, 0.3])
def test_they_agree_on_the_deep_trees_of_sparse_words(n_classes, missing_share):
    rng = np.random.default_rng(n_classes)
    X = 1.0 * (rng.random((1500, 60)) < 0.15 * rng.random(60) ** 3)
    y = (X @ rng.integers(n_classes, size=60) + (rng.random(1500) < 0.03)).astype(int) % n_classes
    X[rng.random(X.shape) < missing_share] = np.nan
    n_values = 2 * (np.arange(60) % 2)
    assert agreed_tree(sparse.csr_array(X), X, n_values, y, n_classes, Options()).n_nodes > 20


@pytest.mark.parametrize(("n", "missing_share"), [(16_384, 0), (70_000, 0), (20_000, 0.001)])
def test_they_agree_on_large_folds_where_gains_rise_by_less_than_the_tolerance(n, missing_share):
    rng = np.random.default_rng(n)
    X = np.column_stack([rng.normal(size=n), rng.random(n).round(5), 1e3 * rng.exponential(size=n)])
    y = rng.random(n) < 0.002 + 0.01 * (X[:, 0] > 1) + 0.02 * X[:, 1] ** 8 + 0.7 * (X[:, 2] < 5)
    y ^= (X[:, 1] > 0.5) & (np.sin(5 * X[:, 0]) > 0.8)  # stripes, for a deep tree
    X = np.column_stack([X, y + rng.integers(3, size=n) * (rng.random(n) < 0.9) & 3])
    X[rng.random(X.shape) < missing_share] = np.nan
    assert agreed_tree(X, X, [0, 0, 0, 4], y.astype(int), 2, Options(prune=False)).n_nodes > 10


@pytest.mark.parametrize("offset", [1e9, 1e11, 1e15])
def test_they_agree_on_values_that_differ_only_in_their_last_bits(offset):
    rng = np.random.default_rng(0)
    steps = rng.integers(400, size=(500, 2))
    X, y = offset + steps * np.spacing(offset) * [1, 30], (steps.sum(axis=1) // 150) % 2
    assert agreed_tree(X, X, [0, 0], y, 2, Options()).n_nodes > 3
