"""The releases' model files and pickles must predict the same. Never renew those files."""

import io
import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from packaging.version import Version
from sklearn.base import clone

from pcc_bench import ClassifierChain, DataWarning, load_model
from pcc_bench.model.file import model_bytes
from tests.running.harness import pcc

HERE = Path(__file__).parent


def opened(load, source):
    """scikit-learn's own objects do not work under a version older than the one that made them."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        stored = load(source)
    for made_with in (getattr(each.message, "original_sklearn_version", "0") for each in caught):
        if Version(made_with) > Version(sklearn.__version__):
            pytest.skip(f"needs scikit-learn {made_with} or later")
    return stored


def each_stored(pattern, but=""):
    paths = sorted(path for path in HERE.glob(f"release_*/{pattern}") if path.stem != but)
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parts[-3]}-{p.stem}")


@each_stored("models/*.model")
def test_a_model_predicts_the_same_also_once_it_is_saved_again(path, tmp_path):
    model, expected = opened(load_model, path), pd.read_csv(path.with_suffix(".csv"))
    (tmp_path / "again.model").write_bytes(model_bytes(pickle.loads(pickle.dumps(model))))
    flags = [path.parents[1] / "new.csv", *["--scores"] * (model.task == "classification")]
    for file in (path, tmp_path / "again.model"):
        found = pd.read_csv(io.StringIO(pcc("predict", file, *flags).stdout))
        pd.testing.assert_frame_equal(found, expected, rtol=0, atol=tolerance(path))


def tolerance(path):
    """The linear learner adds in single precision, in an order that depends on the processor."""
    return 1e-5 if path.stem.endswith("-linear") else 1e-9


@each_stored("pickles/*.pickle", but="Dataset")
def test_a_pickled_estimator_predicts_the_same(path):
    estimator = opened(pickle.loads, path.read_bytes())
    expected = json.loads(path.with_name("expected.json").read_bytes())
    X = (pd.DataFrame if isinstance(expected["X"], dict) else np.array)(expected["X"])
    for each in (estimator, pickle.loads(pickle.dumps(estimator))):
        np.testing.assert_allclose(each.predict(X), expected["predict"][path.stem], atol=1e-9)
    assert repr(clone(estimator)) == repr(estimator)


@each_stored("pickles/Dataset.pickle")
def test_a_pickled_dataset_can_be_learnt_from(path):
    tickets = pickle.loads(path.read_bytes())
    assert ClassifierChain().fit(tickets).predict(tickets).shape == tickets.Y.shape
    assert tickets.reading.ignored == ["id"] and tickets.table.schema.text == ("body",)


def test_in_format_1_another_number_in_a_column_of_0_and_1_counts_as_missing():
    folder = HERE / "release_2"
    model, rows = load_model(folder / "models" / "BR.model"), pd.read_csv(folder / "rows.csv")
    with pytest.warns(DataWarning, match='"flag" has values'):
        odd = model.predict_proba(rows.assign(flag=0.9))
    pd.testing.assert_frame_equal(odd, model.predict_proba(rows.assign(flag=np.nan)))
