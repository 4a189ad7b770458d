import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import metrics

from pcc_bench import InputError, compute_measures

GENERATOR = np.random.default_rng(0)
TRUTH, SCORES = GENERATOR.integers(2, size=(30, 4)), GENERATOR.random((30, 4))
PREDICTED = SCORES > 0.5


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, pd.DataFrame, pl.DataFrame])
def test_any_table_gives_the_values_of_scikit_learn(form):
    values = compute_measures(form(TRUTH), form(PREDICTED), SCORES, convention="sklearn")
    assert len(values) == 27
    assert values["micro_f1"] == pytest.approx(metrics.f1_score(TRUTH, PREDICTED, average="micro"))
    assert values["coverage"] == pytest.approx(metrics.coverage_error(TRUTH, SCORES))
    assert "coverage" not in compute_measures(form(TRUTH), form(PREDICTED))


def test_regression():
    values = compute_measures([1, 3], [2, 3], measures=["mae", "arrmse"], train_targets=[2, 2])
    assert values == pytest.approx({"mae": 0.5, "arrmse": 0.5**0.5})


@pytest.mark.parametrize(
    ("predicted", "options", "message"),
    [
        (SCORES, {}, "predicted must hold only 0 and 1"),
        (PREDICTED, {"measures": "coverage"}, "give scores"),
        (PREDICTED, {"measures": ["micro_f"]}, 'did you mean "micro_f1"'),
        (PREDICTED, {"measures": ["arrmse"]}, "give train_targets"),
        (PREDICTED, {"convention": "weka"}, "convention"),
        (pd.DataFrame(PREDICTED).iloc[:, ::-1], {}, "different orders"),
    ],
)
def test_mistake_is_named(predicted, options, message):
    with pytest.raises(InputError, match=message):
        compute_measures(pd.DataFrame(TRUTH), predicted, **options)


def test_the_default_convention_gives_silence_no_credit():
    truth, silent = np.eye(3, 10), np.zeros((3, 10))
    assert compute_measures(truth, silent)["macro_f1"] == 0
    assert compute_measures(truth, silent, convention="mulan")["macro_f1"] == 0.7


def test_by_default_the_order_of_the_labels_changes_no_measure():
    tied = SCORES.round()
    turned = compute_measures(TRUTH[:, ::-1], PREDICTED[:, ::-1], tied[:, ::-1])
    assert compute_measures(TRUTH, PREDICTED, tied) == pytest.approx(turned)


@pytest.mark.parametrize("form", [list, pl.DataFrame, lambda t: pd.DataFrame(t, dtype="Int8")])
def test_a_missing_truth_is_unknown(form):
    assert compute_measures(form([1, None, 0, 0]), [1, 1, 1, 0])["hamming_loss"] == 1 / 3
