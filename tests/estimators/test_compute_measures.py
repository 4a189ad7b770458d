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
