"""The second release's model files and pickles must predict the same. Never renew these files."""

import io
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from pcc_bench import ClassifierChain, DataWarning, load_model
from pcc_bench.model.file import model_bytes
from tests.running.harness import pcc

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "pickles" / "expected.json").read_bytes())

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.mark.parametrize("path", sorted(HERE.glob("models/*.model")), ids=lambda path: path.stem)
def test_a_model_predicts_the_same_also_once_it_is_saved_again(path, tmp_path):
    model, expected = load_model(path), pd.read_csv(path.with_suffix(".csv"))
    (tmp_path / "again.model").write_bytes(model_bytes(pickle.loads(pickle.dumps(model))))
    flags = ["--scores"] * (model.task == "classification")
    for file in (path, tmp_path / "again.model"):
        found = pd.read_csv(io.StringIO(pcc("predict", file, HERE / "new.csv", *flags).stdout))
        pd.testing.assert_frame_equal(found, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", EXPECTED["predict"])
def test_a_pickled_estimator_predicts_the_same(name):
    estimator = pickle.loads((HERE / "pickles" / f"{name}.pickle").read_bytes())
    for each in (estimator, pickle.loads(pickle.dumps(estimator))):
        predicted = each.predict(pd.DataFrame(EXPECTED["X"]))
        np.testing.assert_allclose(predicted, EXPECTED["predict"][name], atol=1e-9)
    assert repr(clone(estimator)) == repr(estimator)


def test_a_pickled_dataset_can_be_learnt_from():
    tickets = pickle.loads((HERE / "pickles" / "Dataset.pickle").read_bytes())
    assert ClassifierChain().fit(tickets).predict(tickets).shape == tickets.Y.shape
    assert tickets.reading.ignored == ["id"] and tickets.table.schema.text == ("body",)


def test_another_number_in_a_column_of_0_and_1_still_counts_as_missing():
    model, rows = load_model(HERE / "models" / "BR.model"), pd.read_csv(HERE / "rows.csv")
    with pytest.warns(DataWarning, match='"flag" has values'):
        odd = model.predict_proba(rows.assign(flag=0.9))
    pd.testing.assert_frame_equal(odd, model.predict_proba(rows.assign(flag=np.nan)))
