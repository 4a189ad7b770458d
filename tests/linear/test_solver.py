"""The solver against scikit-learn, and on the rows and inputs that each label is given."""

from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from pcc_bench.errors import InputError
from pcc_bench.linear import fit
from pcc_bench.linear.design import Design
from pcc_bench.linear.fit import choose_C, solve
from pcc_bench.linear.weights import Weights


def problem(n=300, d=20, q=3, density=1.0, seed=0, signal=3.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(0.5, 1, (n, d)) * (rng.random((n, d)) < density)
    margins = X @ rng.normal(size=(d, q))
    margins = (margins - margins.mean(axis=0)) / margins.std(axis=0)
    return X, (rng.random((n, q)) < expit(signal * margins - 1)).astype(np.uint8)


def margins(X, Y, **options):
    design = Design.of(X)
    return solve(design, Y, **{"C": 1.0} | options).margins(design.scaling.apply(X))


def optimum(X, y, C, weights=None):
    return LogisticRegression(C=C, solver="newton-cholesky", tol=1e-10).fit(X, y, weights)


@pytest.mark.parametrize("C", [0.01, 1, 100])
@pytest.mark.parametrize(("density", "q"), [(1, 1), (1, 3), (0.1, 1), (0.1, 35)])
def test_it_reaches_the_optimum_of_scikit_learn(C, density, q):
    X, Y = problem(density=density, q=q)
    weights = np.random.default_rng(1).integers(0, 4, len(X))
    found = expit(solve(Design.of(X, weights, scale=False), Y, C=C).margins(X))
    for label in {0, q // 2, q - 1}:
        wanted = optimum(X, Y[:, label], C, weights).predict_proba(X)[:, 1]
        assert found[:, label] == pytest.approx(wanted, abs=2e-3)


def test_it_reaches_the_optimum_on_columns_of_any_size():
    X, Y = problem(q=1)
    X = X * np.logspace(-3, 4, X.shape[1]) + 1000
    found = expit(solve(Design.of(X, scale=False), Y, C=1).margins(X))[:, 0]
    X -= X.mean(axis=0)
    assert found == pytest.approx(optimum(X, Y[:, 0], 1).predict_proba(X)[:, 1], abs=2e-3)


def test_the_squared_hinge_is_a_linear_svm_with_four_times_the_margins():
    X, Y = problem(density=0.2, q=1)
    found = solve(replace(Design.of(X, scale=False), loss="squared_hinge"), Y, C=8, tolerance=1e-6)
    svm = LinearSVC(C=8 / 16, intercept_scaling=100, tol=1e-10).fit(X, Y[:, 0])
    assert found.margins(X)[:, 0] / 4 == pytest.approx(svm.decision_function(X), abs=5e-3)


@pytest.mark.parametrize("density", [1, 0.1])
def test_each_label_has_its_own_rows_and_inputs(density):
    X, Y = problem(density=density, q=5)
    known = np.random.default_rng(2).random(Y.shape) < 0.7
    allowed = np.triu(np.ones((5, 5), bool), 1)
    C = fit._INPUT_C["logistic"]
    found = solve(Design.of(X, scale=False), Y, C=C, row_weights=known, inputs=Y, allowed=allowed)
    assert not found.inputs[~allowed].any()
    chances = expit(found.margins(X) + Y @ found.inputs)
    for label, rows in enumerate(known.T):
        both = np.hstack([X, Y[:, :label]])
        wanted = optimum(both[rows], Y[rows, label], C).predict_proba(both)[:, 1]
        assert chances[:, label] == pytest.approx(wanted, abs=2e-3)


@pytest.mark.parametrize("loss", ["logistic", "squared_hinge"])
def test_a_constant_or_wholly_unknown_label_gets_no_weights(loss):
    X, Y = problem(q=4)
    Y[:, 0], Y[:, 1] = 0, 1
    known = np.ones(Y.shape) * [1, 1, 0, 1]
    found = solve(replace(Design.of(X), loss=loss), Y, C=1, row_weights=known)
    assert found.features.any(axis=0).tolist() == [False, False, False, True]
    no, yes, unknown, _ = expit(found.intercept)
    assert no < 0.01 < unknown < 0.5 < 0.99 < yes < 1


def test_threads_change_nothing():
    X, Y = problem(density=0.1, q=70)
    assert np.array_equal(margins(X, Y, threads=3), margins(X, Y))
    assert choose_C(Design.of(X), Y, threads=3) == choose_C(Design.of(X), Y)


def test_a_large_sparse_model_drops_only_negligible_weights(monkeypatch):
    X, Y = problem(d=400, density=0.02, q=40)
    whole = margins(X, Y)
    monkeypatch.setattr(fit, "_LARGE", 0)
    assert 0 < solve(Design.of(X), Y, C=1).features.nnz < 400 * 40
    assert margins(X, Y) == pytest.approx(whole, abs=0.1)


def test_joined_weights_give_the_margins_of_their_parts():
    X, Y = problem()
    a, b = (solve(Design.of(X, scale=False), part, C=1) for part in (Y[:, :1], Y[:, 1:]))
    b = Weights(sparse.csr_matrix(b.features), b.inputs, b.intercept)
    wanted = np.hstack([a.margins(X), b.margins(X)])
    assert Weights.join([a, b]).margins(X) == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize("q", [1, 80])
@pytest.mark.parametrize("held_out", [None, np.arange(100)])
def test_noisier_labels_get_a_smaller_C(q, held_out):
    noisy, clean = (
        choose_C(Design.of(X), Y, held_out=held_out)
        for X, Y in (problem(q=q, signal=signal) for signal in (0.3, 10))
    )
    assert noisy < 2 < 10 < clean


@pytest.mark.parametrize("seed", range(40))
def test_tiny_and_odd_tables_give_finite_margins(seed):
    rng = np.random.default_rng(seed)
    n, d, q = rng.integers(1, 9), rng.integers(0, 4), rng.integers(1, 4)
    X = rng.choice([0, 0, 1, -3, 1e30, 1e-30, np.nan], (n, d))
    X, Y = sparse.csr_matrix(X) if seed % 2 else X, rng.integers(0, 2, (n, q))
    design = replace(Design.of(X), loss=["logistic", "squared_hinge"][seed // 2 % 2])
    found = solve(design, Y, C=choose_C(design, Y))
    assert np.isfinite(found.margins(design.scaling.apply(X))).all()


def test_a_handful_of_rows_is_still_learnt():
    X = np.repeat(np.eye(4), 2, axis=0)
    assert np.array_equal(margins(X, X, C=choose_C(Design.of(X), X)) > 0, X)


def test_the_size_of_the_weights_does_not_change_the_choice():
    X, Y = problem()
    small = choose_C(Design.of(X, np.full(len(X), 1e-3)), Y)
    assert small * 1e-3 == pytest.approx(choose_C(Design.of(X), Y), rel=0.02)


def test_what_an_unknown_cell_holds_is_not_looked_at():
    X, Y = problem()
    known = np.random.default_rng(0).random(Y.shape) < 0.6
    holed, design = np.where(known, Y, np.nan), Design.of(X)
    assert np.array_equal(margins(X, holed, row_weights=known), margins(X, Y, row_weights=known))
    assert choose_C(design, holed, row_weights=known) == choose_C(design, Y, row_weights=known)


def test_values_too_large_to_go_unscaled_are_refused():
    with pytest.raises(InputError, match="set `scale` to true"):
        Design.of(problem()[0] * 1e20, scale=False)


def test_ctrl_c_stops_the_other_threads(monkeypatch):
    started, told = Event(), []

    def work(item, stop):
        started.set()
        told.append(stop.wait(30))

    def interrupted(*_, **__):
        started.wait()
        raise KeyboardInterrupt

    monkeypatch.setattr(fit, "wait", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fit._map(work, range(50), threads=2)
    assert told and all(told)
