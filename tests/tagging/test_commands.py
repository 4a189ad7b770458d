"""`pcc fit FILE`, the forms of `pcc predict`, `pcc score` and `pcc explain`."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.metrics import f1_score, precision_recall_fscore_support

from pcc_bench import DataWarning, load_dataset, load_model
from pcc_bench.data.source import as_source, load
from pcc_bench.model import trained
from pcc_bench.tagging.first_config import first_config
from tests.running.harness import pcc
from tests.tagging.commands import configure, fit, fit_one, predict

LINEAR = {"method": "br", "learner": "linear"}


@pytest.mark.slow
def test_a_file_alone_gives_a_model_and_a_config_that_gives_it_again():
    command = "fit", "tickets.csv", "--labels", "Tags", "--out", "out/m.model"
    output = pcc(*command).output
    assert '"body" was read as text' in output and "Blend" in output and "CC-truth" in output
    first = Path("out/m.model").read_bytes()
    pcc(*command)
    pcc("fit", "out/m.model.yaml", "--best", "micro_f1", "--out", "again.model")
    assert Path("again.model").read_bytes() == Path("out/m.model").read_bytes() == first

    config = yaml.safe_load(Path("out/m.model.yaml").read_bytes())
    Path("out/m.model.yaml").write_text(yaml.safe_dump(config | {"methods": ["lp"]}))
    assert "has changed since pcc wrote it" in pcc(*command, status=2).stderr
    pcc("fit", "out/m.model.yaml", "--out", "out/m.model")
    assert load_model("out/m.model").method == "LP"


@pytest.mark.slow
def test_a_file_of_numeric_targets_is_fitted_scored_and_explained():
    table = pd.DataFrame(np.random.default_rng(0).random((60, 2)), columns=["x", "z"])
    table.assign(up=table.x * 2, down=-table.z).to_csv("t.csv", index=False)
    pcc("fit", "t.csv", "--labels", "up,down", "--task", "regression", "--out", "m.model")
    assert json.loads(pcc("score", "m.model", "t.csv", "--json").stdout)["measures"]["r2"] > 0.99
    assert "up\n  for: x " in pcc("explain", "m.model").stdout


def test_fit_leaves_a_test_file_out():
    rows = pd.read_csv("tickets.csv")
    rows[:200].to_csv("a.csv", index=False)
    rows[200:].to_csv("b.csv", index=False)
    fit_one({"method": "br"}, datasets=[{"path": "a.csv", "test": "b.csv", "labels": "tags"}])
    assert load_model("m.model").n_rows == 200


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"method": "ps", "p": 30}, "could never predict"),
        ({"method": "eps", "p": 30, "members": 2}, "could never predict"),
        ({"method": "br", "learner": {"class": "c45", "params": {"min_leaf": 999}}}, "no label"),
    ],
)
def test_a_model_that_cannot_predict_a_label_is_saved_only_by_force(entry, message):
    configure(entry | {"name": "it"})
    assert message in fit("--method", "it", status=2).stderr
    assert not Path("m.model").exists()
    fit("--method", "it", "--force")


def test_only_what_pcc_wrote_is_replaced():
    Path("m.model.png").write_text("my own picture")
    assert "there is no picture" in fit_one({"method": "cc"}).stderr
    fit_one({"method": "br"})
    assert Path("m.model.png").read_text() == "my own picture"
    rows = Path("tickets.csv").read_bytes()
    assert (
        "--force" in pcc("predict", "m.model", "new.csv", "--out", "tickets.csv", status=2).stderr
    )
    assert Path("tickets.csv").read_bytes() == rows
    for flags in (["tagged.csv"], ["tagged.csv"], ["tickets.csv", "--force"]):
        pcc("predict", "m.model", "new.csv", "--out", *flags)
    assert Path("tickets.csv").read_bytes() == Path("tagged.csv").read_bytes()


def test_tags_top_and_threshold_follow_the_scores(monkeypatch):
    fit_one(LINEAR)
    whole = predict("tickets.csv", "--scores")
    monkeypatch.setattr(trained, "_MOST_ROWS_AT_ONCE", 37)
    pd.testing.assert_frame_equal(predict("tickets.csv", "--scores"), whole)
    scores = whole.filter(like="_score").rename(columns=lambda name: name.removesuffix("_score"))
    for flags, least, most in (
        ([], 0.5, 6),
        (["--top", 2], 0, 2),
        (["--threshold", 0.1], 0.1, 6),
        (["--top", 1, "--threshold", 0.9], 0.9, 1),
    ):
        expected = [row[row >= least].nlargest(most).index.tolist() for _, row in scores.iterrows()]
        found = predict("tickets.csv", "--tags", *flags)
        assert list(found) == ["id", "tags"]
        assert found["tags"].tolist() == [";".join(tags) for tags in expected]
        assert predict("tickets.csv", *flags)[list(scores)].sum(axis=1).tolist() == [
            *map(len, expected)
        ]
    assert (
        "only up to 1" in pcc("predict", "m.model", "new.csv", "--threshold", 50, status=2).stderr
    )


def test_a_model_takes_a_dict_or_a_list_of_them():
    fit_one(LINEAR)
    model = load_model("m.model")
    row = {"Body": "I was charged twice", "plan": "free", "channel": None, "days_open": "3"}
    assert model.predict(row).iloc[0]["billing"] == 1
    with pytest.warns(DataWarning, match='"days_open" has values that are not numbers.*soon'):
        both = model.predict([row, row | {"Body": "my account is locked", "days_open": "soon"}])
    assert both[["billing", "login"]].to_numpy().tolist() == [[1, 0], [0, 1]]


def test_score_gives_scikit_learns_figures_and_the_rows_with_most_mistakes():
    fit_one({"method": "cc"})
    data = load_dataset("tickets.csv", labels="tags", ignore="id", text="body")
    predicted = predict("tickets.csv")[list(data.label_names)].to_numpy()
    result = json.loads(pcc("score", "m.model", "tickets.csv", "--json").stdout)
    assert result["measures"]["macro_f1"] == pytest.approx(
        f1_score(data.Y, predicted, average="macro")
    )
    found = pd.DataFrame(result["labels"])[["precision", "recall", "f1", "support"]].to_numpy().T
    assert found == pytest.approx(np.array(precision_recall_fscore_support(data.Y, predicted)))
    worst, n_wrong = result["worst_rows"][0], (predicted != data.Y).sum(axis=1)
    assert len(worst["missed"] + worst["wrong"]) == n_wrong[worst["row"] - 1] == n_wrong.max()
    assert worst["text"] in pcc("score", "m.model", "tickets.csv").stdout
    assert "tags" in pcc("score", "m.model", "new.csv", status=2).stderr


@pytest.mark.parametrize(
    ("entry", "shown"),
    [
        ({"method": "cc"}, "charged = 1: yes"),
        (LINEAR, "charged +"),
        ({"method": "br", "learner": "logistic"}, "charged +"),
        ({"method": "ecc", "members": 3, "feature_share": 0.9}, "rests on: "),
        ({"method": "mlknn"}, None),
    ],
    ids=str,
)
def test_explain_names_the_words_that_matter(entry, shown):
    fit_one(entry)
    result = pcc("explain", "m.model", "--label", "Billing", status=0 if shown else 2)
    assert (shown or "--row") in result.output
    row = pcc("explain", "m.model", "new.csv", "--row", 3, "--label", "billing").stdout
    assert row.startswith("billing: ") and any(
        f'"{word}" +' in row for word in ("charged", "twice")
    )
    assert "only 3 rows" in pcc("explain", "m.model", "new.csv", "--row", 4, status=2).stderr


def test_a_series_is_a_row_and_a_dict_of_lists_is_columns():
    fit_one(LINEAR)
    model, rows = load_model("m.model"), pd.read_csv("tickets.csv")[:3]
    expected = model.predict_proba(rows)
    pd.testing.assert_frame_equal(model.predict_proba(rows.to_dict("list")), expected)
    assert model.predict_proba(rows.iloc[1]).to_numpy() == pytest.approx(expected[1:2].to_numpy())


def test_a_name_with_a_comma_is_put_together_again():
    Path("t.csv").write_text('x,"Law, order",Law,"a,b",z\n1,0,1,1,0\n2,1,0,0,1\n')
    found = load_dataset("t.csv", labels=["Law", "order", "z"], ignore=["a", "b"])
    assert found.label_names == ("Law, order", "z") and found.feature_names == ("x", "Law")


def test_a_tiny_target_is_explained_with_its_digits():
    table = pd.DataFrame({"x": np.linspace(0, 1, 30)})
    table.assign(y=table.x / 1000).to_csv("t.csv", index=False)
    datasets = [{"path": "t.csv", "labels": ["y"]}]
    fit_one({"method": "st", "learner": "ridge"}, datasets=datasets, task="regression")
    assert "x = 1 +0.00048" in pcc("explain", "m.model", "t.csv", "--row", "30").stdout


def test_a_row_is_explained_though_the_learner_takes_no_missing_value():
    table = pd.DataFrame({"x": np.linspace(-3, 3, 31), "c": 1.5})
    table.assign(up=1 * (table.x > 0)).to_csv("t.csv", index=False)
    entry = {"method": "br", "learner": "sklearn.linear_model.LogisticRegression"}
    fit_one(entry, datasets=[{"path": "t.csv", "labels": ["up"]}])
    assert "for: x = 3 +" in pcc("explain", "m.model", "t.csv", "--row", "31").stdout


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,0\n2,1", "2 distinct rows; comparing methods takes at least 3"),
        ("1,0\n2,0\n5,0", "nothing to learn"),
        ("1,0.5\n2,1.5\n5,7", "--task regression"),
    ],
)
def test_a_file_that_cannot_be_learnt_from_is_refused_at_once(rows, message):
    Path("t.csv").write_text(f"x,y\n{rows}\n")
    assert message in pcc("fit", "t.csv", "--labels", "y", "--out", "m.model", status=2).stderr
    assert not list(Path().glob("m.model*"))


def test_boosting_is_not_tried_on_many_texts():
    rows = pd.DataFrame({"body": [f"a b c w{n}" for n in range(2001)], "y": 0.5})
    for size, learners in ((2001, ["ridge", None]), (50, ["ridge", "boosting", None])):
        rows[:size].to_csv(f"{size}.csv", index=False)
        source = as_source(f"{size}.csv", "y", task="regression", text=["body"])
        config = yaml.safe_load(first_config(source, load(source), None, Path("m.yaml")))
        assert [entry.get("learner") for entry in config["methods"]] == learners


def test_codes_are_known_without_their_zeros_and_a_weight_names_its_value():
    table = pd.DataFrame({"zip": ["00123", "04567", "10001"] * 8, "door": ["open", "shut"] * 12})
    labels = {"near": 1 * (table.zip == "00123"), "warm": 1 * (table.door == "shut")}
    table.assign(**labels).to_csv("t.csv", index=False)
    fit_one(LINEAR, datasets=[{"path": "t.csv", "labels": list(labels)}])
    rows = pd.read_csv("t.csv")
    pd.testing.assert_frame_equal(load_model("m.model").predict(rows), rows[list(labels)])
    assert "warm\n  for: door = shut +" in pcc("explain", "m.model").stdout


def test_formulas_are_explained_by_their_parts():
    formulas = [f"{'C' * (n + 1)}({end})O" for n in range(15) for end in ("Cl", "N")]
    pd.DataFrame({"smiles": formulas, "toxic": [1, 0] * 15}).to_csv("t.csv", index=False)
    fit_one(LINEAR, datasets=[{"path": "t.csv", "labels": ["toxic"], "text": ["smiles"]}])
    assert "[Cl]" in pcc("explain", "m.model", "--label", "toxic").stdout


@pytest.mark.slow
def test_dropped_categories_are_named_in_a_plain_note():
    shops = [f"s{row // 2}" for row in range(5000)]
    pd.DataFrame({"shop": shops, "sold": [0, 1] * 2500}).to_csv("shops.csv", index=False)
    Path("shops.yaml").write_text(
        "datasets: [{path: shops.csv, labels: [sold], nominal: [shop]}]\n"
        "methods: [{method: br, learner: sklearn.naive_bayes.GaussianNB}]"
    )
    command = [sys.executable, "-m", "pcc_bench", "fit", "shops.yaml", "--method", "br"]
    said = subprocess.run([*command, "--out", "m"], capture_output=True, text=True).stderr
    assert "Note: The learner needs a dense matrix" in said and ".py" not in said
