from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from pcc_bench import DataWarning, InputError, load_dataset, load_model
from pcc_bench.methods.catalog import METHODS
from tests.running.harness import pcc
from tests.tagging.commands import configure, fit, fit_one, predict

LABELS = ["billing", "damage", "delivery", "login", "refund", "urgent"]
TREE = {"class": "sklearn.tree.DecisionTreeClassifier"}


@pytest.mark.parametrize(
    "entry",
    [
        {"method": "cc"},
        {"method": "ecc", "members": 3, "threshold": "pcut"},
        {"method": "br", "learner": "logistic", "threshold": "per_label"},
        {"method": "lp", "learner": TREE},
    ],
    ids=lambda entry: entry["method"],
)
def test_a_rows_prediction_depends_on_no_other_row_and_no_order(entry):
    fit_one(entry)
    rows = pd.read_csv("tickets.csv", dtype=str).set_index("id", drop=False)
    expected = predict("tickets.csv", "--scores").set_index("id")
    for seed in range(8):
        generator = np.random.default_rng(seed)
        some = rows.sample([1, 2, 5, 40][seed % 4], random_state=generator)
        strangers = some.head(seed % 2).assign(id="new", channel="aaa", plan="0", days_open="0.5")
        file = pd.concat([strangers, some]).drop(columns=["tags"] * (seed % 3 == 0))
        file[generator.permutation(file.columns)].to_csv("some.csv", index=False)
        found = predict("some.csv", "--scores").set_index("id").loc[some.index]
        pd.testing.assert_frame_equal(found, expected.loc[some.index], rtol=0, atol=1e-12)


@pytest.mark.parametrize("method", sorted(METHODS.keys() - {"custom", "st", "rc", "prc", "erc"}))
def test_every_method_is_saved_and_has_learnt(method):
    configure(method)
    fit("--method", method)
    truth = load_dataset("tickets.csv", labels="tags", text="body", ignore="id").Y
    found = predict("tickets.csv")
    assert list(found) == ["id", *LABELS]
    assert (found[LABELS] == truth).to_numpy().mean() > (truth == 0).mean()


def test_regression_writes_values():
    table = pd.DataFrame({"x": range(40), "kind": ["a", "b"] * 20})
    table.assign(up=table.x * 2.0, down=-table.x).to_csv("line.csv", index=False)
    dataset = {"path": "line.csv", "labels": ["up", "down"], "numeric": ["x"]}
    learner = {"class": "sklearn.linear_model.LinearRegression"}
    fit_one({"method": "rc", "learner": learner}, task="regression", datasets=[dataset])
    Path("far.csv").write_text("kind,x\nb,100.25\n")
    assert predict("far.csv").iloc[0].to_dict() == pytest.approx({"up": 200.5, "down": -100.25})
    assert "no scores" in pcc("predict", "m.model", "far.csv", "--scores", status=2).stderr


def test_other_formats_and_frames_give_what_the_csv_does():
    fit_one({"method": "cc"})
    rows, expected = pd.read_csv("tickets.csv"), predict("tickets.csv")
    rows.to_excel("rows.xlsx", index=False)
    rows.to_parquet("rows.parquet")
    for file in ("rows.xlsx", "rows.parquet"):
        pd.testing.assert_frame_equal(predict(file), expected)
    model = load_model("m.model")
    for given in ("tickets.csv", rows, rows.convert_dtypes(), pl.read_csv("tickets.csv")):
        pd.testing.assert_frame_equal(model.predict(given), expected[LABELS])
    with pytest.warns(DataWarning, match="count as missing in 1 row: .?letter"):
        model.predict_proba("new.csv")
    with pytest.raises(InputError, match="matched by name"):
        model.predict(rows.to_numpy())


def test_missing_column_is_refused_by_name():
    fit_one({"method": "cc"})
    pd.read_csv("new.csv").drop(columns="plan").to_csv("less.csv", index=False)
    assert "the file lacks: plan" in pcc("predict", "m.model", "less.csv", status=2).stderr


def test_cells_stay_text_in_a_spreadsheet():
    rows = pd.read_csv("tickets.csv")
    rows.assign(tags=rows.tags.str.replace("login", "=1+1")).to_csv("tickets.csv", index=False)
    fit_one({"method": "cc"})
    rows.head(2).assign(id=["@SUM(A1)", "007"]).to_csv("some.csv", index=False)
    pcc("predict", "m.model", "some.csv", "--out", "out/tagged.csv")
    cells = [
        line.split(",") for line in Path("out/tagged.csv").read_text(encoding="utf-8").splitlines()
    ]
    assert ([row[0] for row in cells], cells[0][1]) == (["id", "'@SUM(A1)", "007"], "'=1+1")


def test_no_input_is_overwritten():
    fit_one({"method": "cc"})
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for out in ("new.csv", "m.model", "."):
        pcc("predict", "m.model", "new.csv", "--out", out, status=2)
    for out in ("tickets.csv", "study.yaml", "."):
        pcc("fit", "study.yaml", "--method", "it", "--out", out, status=2)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
