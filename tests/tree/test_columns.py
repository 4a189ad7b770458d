from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse

from pcc_bench.tree.columns import prepare_columns
from pcc_bench.tree.columns.team import Team
from pcc_bench.tree.fit import fit_tree
from pcc_bench.tree.rules import Options
from tests.tree.problems import random_column


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("size", [2, 5])
@pytest.mark.parametrize("waking_ns", [0, 10**12], ids=["at once", "in turn"])
def test_threads_prepare_what_one_thread_does(size, form, waking_ns, monkeypatch):
    monkeypatch.setattr("pcc_bench.tree.columns.team._WORTH_WAKING_NS", waking_ns)
    monkeypatch.setattr("pcc_bench.tree.columns._FEW_SPARSE", 0)
    rng = np.random.default_rng(size)
    values, n_values = zip(*(random_column(rng, 1500) for _ in range(60)), strict=True)
    X = np.column_stack(values).astype(float)
    y = (np.sin(X).sum(axis=1) > np.median(np.sin(X).sum(axis=1))).astype(int)
    X[rng.random(X.shape) < 0.01] = np.nan
    with ThreadPoolExecutor(size - 1) as others:
        shared = prepare_columns(form(X), n_values, team=Team(size, others))
    alone = prepare_columns(form(X), n_values)
    np.testing.assert_equal(shared.features.entries[:4], alone.features.entries[:4])
    np.testing.assert_equal(shared.layout.slots, alone.layout.slots)
    first, second = (fit_tree(columns, y, 2, Options()).nodes for columns in (shared, alone))
    assert first.tobytes() == second.tobytes()


@pytest.mark.parametrize("spread", [1e300, 1.0, 1e-15])
def test_entries_are_sorted_with_missing_values_last(spread):
    rng = np.random.default_rng(0)
    X = np.array([-1.0, 0.0, 1.0]) + spread * rng.normal(size=(3000, 3)) * 100
    X[rng.random(X.shape) < 0.1] = np.nan
    X[::50] = -np.nan
    entries = prepare_columns(X, [0, 0, 0]).features.entries
    for column, cells in enumerate(X.T):
        own = slice(*entries.start[column : column + 2])
        np.testing.assert_equal(
            entries.value[own], np.sort(cells[cells != entries.default[column]])
        )
        np.testing.assert_equal(entries.value[own], cells[entries.row[own]])


def test_entries_that_share_their_first_digits_are_sorted():
    x = np.append(1 + 1e-13 * np.random.default_rng(0).normal(size=3000), [np.nan, 1e300, -1e300])
    entries = prepare_columns(sparse.csr_array(x[:, None]), [0]).features.entries
    np.testing.assert_equal(entries.value, np.sort(x))
    np.testing.assert_equal(entries.value, x[entries.row])


@pytest.mark.parametrize("code", [-1, 0.5, 3, np.inf])
def test_a_nominal_code_outside_the_declared_values_is_refused(code):
    with pytest.raises(ValueError, match=r"nominal column 1 has a code outside 0\.\.2"):
        prepare_columns(np.array([[9, 0], [9, 0], [9, code], [9, np.nan]]), [0, 3])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_close", [3, 40, 600])
def test_a_threshold_among_close_values_follows_the_row_order(n_close, form):
    rng = np.random.default_rng(n_close)
    for base in [0.0, 1.0] * 15:
        close = base + rng.integers(-5, 6, n_close) * 4e-7
        x = rng.permutation([*close, *rng.random(40) - 2, *[base + 3] * 700])
        expected = -np.inf
        for value in x[x < base + 1]:
            expected = value if value - expected > 1e-6 else expected
        columns = prepare_columns(form(x[:, None]), [0])
        tree = fit_tree(columns, 1 * (x > base + 1), 2, Options())
        assert tree.nodes["threshold"][0] == expected
