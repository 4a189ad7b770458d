"""What is done to columns of each kind before they meet the weights."""

import numpy as np
import pytest
from scipy import sparse

from pcc_bench.linear.design import Design
from pcc_bench.linear.fit import solve

AS_IS = np.arange(40) >= 10


def mixed(seed=0, n=200):
    """Three measurements, a constant, six columns of a category, and thirty of words."""
    rng = np.random.default_rng(seed)
    times, doses = 1.7e9 + rng.random(n), rng.random(n) * 1e-7
    rare = rng.exponential(1e4, n) * (rng.random(n) < 0.1)
    category = np.eye(6)[rng.integers(6, size=n)]
    words = rng.random((n, 30)) * (rng.random((n, 30)) < 0.05)
    X = np.column_stack([times, doses, rare, np.full(n, 0.1), category, words])
    Y = np.column_stack([times > 1.7e9 + 0.5, doses > 5e-8, category[:, 0]])
    X[rng.random(X.shape) < 0.01] = np.nan
    return X, Y


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("width", [10, 40])
def test_storage_does_not_change_the_model(scale, width):
    X, Y = mixed()
    X = X[:, 0 if scale else 1 : width]
    found = []
    for stored in (X, sparse.csr_matrix(X), sparse.csc_array(X)):
        design = Design.of(stored, scale=scale, as_is=AS_IS[: X.shape[1]])
        found.append(solve(design, Y, C=3).margins(design.scaling.apply(stored)))
    assert found[1] == pytest.approx(found[0], abs=1e-5)
    assert found[2] == pytest.approx(found[0], abs=1e-5)


def test_a_mixed_table_is_learnt_whatever_the_size_of_its_columns():
    (X, Y), (new, truth) = mixed(), mixed(seed=1)
    design = Design.of(sparse.csr_matrix(X), as_is=AS_IS)
    found = solve(design, Y, C=10).margins(design.scaling.apply(sparse.csr_matrix(new)))
    assert (((found > 0) == truth).mean(axis=0) > 0.93).all()


def test_each_kind_of_column_has_a_squared_length_of_about_one():
    X, _ = mixed()
    scaled = Design.of(X, as_is=AS_IS).scaling.apply(X)
    assert (scaled[:, :3] ** 2).sum(axis=1).mean() == pytest.approx(1, abs=0.15)
    assert (scaled[:, 4:10] ** 2).sum(axis=1).mean() == pytest.approx(1, abs=0.05)
    assert not scaled[:, 3].any()
    assert np.array_equal(scaled[:, 10:], np.nan_to_num(X[:, 10:]))


@pytest.mark.parametrize("scale", [True, False])
def test_a_missing_measurement_is_the_mean_of_the_training_rows(scale):
    scaling = Design.of(np.array([[2], [np.nan], [6.0]]), scale=scale).scaling
    assert scaling.apply(np.array([[np.nan]])) == scaling.apply(np.array([[4.0]]))


def test_a_wild_value_counts_as_six_standard_deviations():
    scaling = Design.of(np.array([[2], [6.0]])).scaling
    assert scaling.apply(np.array([[1e300], [-np.float32(1e30)]])).tolist() == [[6], [-6]]


def test_a_weight_is_so_many_copies_of_a_row():
    X, _ = mixed()
    X, copies = X[:, 1:], np.random.default_rng(0).integers(0, 3, len(X))
    repeated = Design.of(np.repeat(X, copies, axis=0)).scaling.apply(X)
    assert Design.of(X, copies).scaling.apply(X) == pytest.approx(repeated)


def test_the_rows_given_are_left_as_they_were():
    X, Y = mixed()
    stored = sparse.csr_matrix(X)
    for given in (X, stored):
        solve(Design.of(given, as_is=AS_IS), Y, C=1)
    assert np.array_equal(X, mixed()[0], equal_nan=True)
    assert np.array_equal(stored.toarray(), X, equal_nan=True)


def test_columns_that_are_always_or_mostly_one_do_not_drown_the_others():
    X = np.eye(20)[np.arange(100) % 20]
    for coded in (np.hstack([X, np.ones((100, 500))]), 1 - X):
        scaled = Design.of(coded).scaling.apply(coded)
        assert np.ptp(scaled[:, :20], axis=0) == pytest.approx(1)
        assert not scaled[:, 20:].any()
