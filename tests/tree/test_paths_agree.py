"""The product gives the tree of the oracle, plain.py, on random mixed data."""

import numpy as np
import pytest
from scipy import sparse

from pcc_bench.tree import rules
from pcc_bench.tree.building.workspace import MOST_HISTOGRAMS, Room
from pcc_bench.tree.columns import prepare_columns
from pcc_bench.tree.fit import fit_tree
from pcc_bench.tree.rules import KernelOptions, Options
from tests.tree.plain import fit_on_plain_path
from tests.tree.problems import assert_same_nodes, random_options, random_problem


def agreed_tree(stored, X, n_values, y, n_classes, options, weights=None):
    fast = fit_tree(prepare_columns(stored, n_values, weights), y, n_classes, options)
    plain = fit_on_plain_path(prepare_columns(X, n_values, weights), y, n_classes, options)
    assert_same_nodes(fast.nodes, plain.nodes)
    np.testing.assert_allclose(fast.predict_proba(X[:200]), plain.predict_proba(X[:200]), 0, 1e-9)
    return fast


@pytest.mark.parametrize("weighted", [False, True], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("gaps", [False, True], ids=["complete", "gaps"])
@pytest.mark.parametrize("n_classes", [2, 3, 8, MOST_HISTOGRAMS, 3 * MOST_HISTOGRAMS])
def test_both_paths_give_one_tree(n_classes, gaps, weighted):
    rng, sizes = np.random.default_rng([n_classes, gaps, weighted]), []
    for _ in range(300 if n_classes == 2 else 60):
        (X, n_values, y), options = random_problem(rng, n_classes, gaps), random_options(rng)
        stored = sparse.csr_array(X) if rng.random() < 0.5 else X
        weights = rng.exponential(rng.choice([0.2, 1, 50]), len(y)) if weighted else None
        sizes.append(agreed_tree(stored, X, n_values, y, n_classes, options, weights).n_nodes)
    assert max(sizes) > 50


def test_a_tree_starts_again_whichever_part_of_its_workspace_is_too_small(monkeypatch):
    outgrown, after = set(), Room.after
    monkeypatch.setattr("pcc_bench.tree.fit.first_room", lambda *_: Room(1, 1, 1, 1, 1))
    monkeypatch.setattr(Room, "after", lambda room, e: outgrown.add(*e.args) or after(room, e))
    rng = np.random.default_rng(0)
    for _ in range(30):
        X, n_values, y = random_problem(rng, 100, gaps=True)
        agreed_tree(X, X, n_values, y, 100, Options(min_leaf=1))
    y = np.arange(60).repeat(2)  # a spine, with an empty leaf at each test
    agreed_tree(np.eye(60)[y], np.eye(60)[y], [3] * 60, y, 60, Options())
    assert outgrown == set(Room._fields)


def test_a_deep_tree_with_missing_values_is_built_once(monkeypatch):
    monkeypatch.setattr(Room, "after", lambda _, error: pytest.fail(f"too few {error}"))
    rng = np.random.default_rng(0)
    y = rng.integers(500, size=20_000)
    X = np.column_stack([y + rng.normal(0, 9, len(y)), rng.random((len(y), 4)), y % 9])
    X[rng.random(X.shape) < 0.15] = np.nan
    assert fit_tree(prepare_columns(X, np.zeros(6, int)), y, 500, Options()).n_nodes > 500


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("missing_share", [0, 0.02, 0.3])
def test_they_agree_on_the_deep_trees_of_sparse_words(n_classes, missing_share):
    rng = np.random.default_rng(n_classes)
    X = 1.0 * (rng.random((1500, 60)) < 0.15 * rng.random(60) ** 3)
    y = (X @ rng.integers(n_classes, size=60) + (rng.random(1500) < 0.03)).astype(int) % n_classes
    X[rng.random(X.shape) < missing_share] = np.nan
    n_values = 2 * (np.arange(60) % 2)
    assert agreed_tree(sparse.csr_array(X), X, n_values, y, n_classes, Options()).n_nodes > 20


@pytest.mark.parametrize("weighted", [False, True], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("n_classes", [2, 5, 60])
def test_they_agree_on_a_long_spine_that_is_raised_again_and_again(n_classes, weighted):
    rng = np.random.default_rng([n_classes, weighted])
    for confidence in (0.1, 0.25, 0.5):
        X = 1.0 * (rng.random((1000, 400)) < 0.1 / np.arange(4, 404) ** 0.55)
        class_of_word = np.where(rng.random(400) < 0.3, rng.integers(1, n_classes, 400), 0)
        y = (X * class_of_word * (rng.random(X.shape) < 0.85)).max(axis=1).astype(int)
        weights = rng.uniform(0.5, 2, len(y)) if weighted else None
        problem = sparse.csr_array(X), X, [2] * 400, y, n_classes
        raised = agreed_tree(*problem, Options(confidence=confidence), weights)
        kept = agreed_tree(*problem, Options(True, confidence, 2, False), weights)
        assert 60 < raised.n_nodes != kept.n_nodes


@pytest.mark.parametrize("confidence", [1e-9, 1e-4, 0.1, 0.25, 0.5])
def test_a_row_never_lowers_the_estimate_of_a_leaf(confidence, monkeypatch):
    """Which is why a trial of raising may stop early."""
    options = KernelOptions.of(Options(confidence=confidence))
    monkeypatch.setattr(rules, "_error_margin", rules._error_margin.py_func)
    estimate = rules.estimated_errors.py_func
    for n in [*range(60), 1000]:
        for errors in range(max(n, 1)):
            before = estimate(n, errors, options) - 1e-9
            assert before < estimate(n + 1, errors, options)
            assert before < estimate(n + 1, min(errors + 1, n), options)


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
