"""No measure counts an unknown cell; and the measures of the first k labels."""

import itertools

import numpy as np
import pytest

from pcc_bench import compute_measures
from pcc_bench.measures.catalog import MEASURES, REGRESSION_MEASURES
from pcc_bench.measures.evaluation import per_label

OF_LABELS = [name for name in MEASURES if name.startswith(("macro_", "mean_"))]
OF_CELLS = [name for name in MEASURES if name.startswith(("micro_", "hamming_"))]
OF_ROWS = [
    *MEASURES.keys() - {*OF_LABELS, *OF_CELLS, "geometric_mean_average_precision"},
    *(f"{rule}_at_2" for rule in ("precision", "recall", "ndcg")),
]


def problem(seed):
    """With tied scores, and a row and a label of which nothing is known."""
    random = np.random.default_rng(seed)
    truth = np.where(random.random((24, 6)) < 0.3, np.nan, random.random((24, 6)) < 0.4)
    truth[3], truth[:, 2] = np.nan, np.nan
    scores = random.choice([-np.inf, 0, 0.5, 0.5 + 6e-7, 0.5 + 12e-7, 1], truth.shape)
    return truth, random.integers(2, size=truth.shape), scores


@pytest.mark.parametrize("convention", ["sklearn", "mulan"])
@pytest.mark.parametrize("seed", range(3))
def test_a_measure_is_that_of_the_known_cells_alone(seed, convention):
    tables = problem(seed)
    known = ~np.isnan(tables[0])
    parts = [
        (OF_ROWS, [[t[i, known[i]][None] for t in tables] for i in np.flatnonzero(known.any(1))]),
        (OF_LABELS, [[t[known[:, j], j] for t in tables] for j in np.flatnonzero(known.any(0))]),
        (OF_CELLS, [[t[known] for t in tables]]),
    ]
    for names, pieces in parts:
        options = {"measures": names, "convention": convention}
        each = [compute_measures(*piece, **options) for piece in pieces]
        expected = {name: np.nanmean([values[name] for values in each]) for name in names}
        assert compute_measures(*tables, **options) == pytest.approx(expected)


def test_what_is_predicted_for_an_unknown_cell_changes_nothing():
    truth, labels, scores = problem(0)
    options = {"measures": [*MEASURES, "psp_at_2"], "train_targets": problem(1)[0]}
    other = np.where(np.isnan(truth), 1 - labels, labels), np.where(np.isnan(truth), np.nan, scores)
    found = compute_measures(truth, labels, scores, **options)
    assert found == compute_measures(truth, *other, **options)
    by_label = per_label(truth, *other)
    assert by_label["support"].tolist() == np.nansum(truth, axis=0).tolist()
    assert np.isnan(by_label["f1"][2]) and np.nanmean(by_label["f1"]) == found["macro_f1"]


def test_an_unknown_target_is_left_out():
    truth, predicted = np.random.default_rng(0).normal(size=(2, 9, 3))
    truth[:3, 0], truth[:, 2] = np.nan, np.nan

    def values(rows, columns):
        known = truth[rows, columns]
        found = compute_measures(
            known, predicted[rows, columns], measures=REGRESSION_MEASURES, train_targets=known
        )
        return np.array(list(found.values()))

    expected = (values(slice(3, 9), 0) + values(slice(9), 1)) / 2
    assert values(slice(9), slice(3)) == pytest.approx(expected)


def test_recall_and_propensity_scored_precision_by_their_definitions():
    random = np.random.default_rng(0)
    train, truth = (random.random((n, 4)) < [0.6, 0.3, 0.1, 0.02] for n in (80, 30))
    scores = random.integers(3, size=truth.shape)
    weights = 1 + (np.log(80) - 1) * 2.5**0.55 * (train.sum(axis=0) + 1.5) ** -0.55
    recalls, gains = [], []
    for ties in itertools.permutations(range(4)):  # a tie counts as the mean over its orders
        top = np.argsort(-scores + np.array(ties) / 10)[:, :2]
        recalls.append(np.take_along_axis(truth, top, 1).sum(1) / np.maximum(truth.sum(1), 1))
        gains.append(np.take_along_axis(truth * weights, top, 1).sum())
    most = np.sort(truth * weights)[:, -2:].sum()
    found = compute_measures(
        truth, truth, scores, measures=["recall_at_2", "psp_at_2"], train_targets=train
    )
    assert list(found.values()) == pytest.approx([np.mean(recalls), np.mean(gains) / most])
