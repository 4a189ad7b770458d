"""A study's job, `pcc fit` and an estimator take one way from a table to a prediction."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pcc_bench
from pcc_bench import load_model, load_study
from pcc_bench.model.label_picture import dependencies
from tests.running.harness import pcc
from tests.tagging.commands import configure, fit

LABELS = ["a", "b", "c"]
ENTRIES = [
    ("ClassifierChain", {"method": "cc"}),
    ("ClassifierChain", {"method": "cc", "learner": "linear", "chain_on": "truth", "beam": 3}),
    ("BinaryRelevance", {"method": "br", "learner": "logistic"}),
    ("EnsembleOfClassifierChains", {"method": "ecc", "members": 2, "feature_share": 0.7}),
    ("MLkNN", {"method": "mlknn"}),
    ("Blend", {"method": "blend"}),
]


def random_table(seed, n_rows=150):
    random = np.random.default_rng(seed)
    vocabulary = ["late", "torn", "box", "c++", "help", "Refund", "again", "please"]
    columns = {
        "ticket_id": random.permutation(n_rows) + 1000,
        "size": random.normal(size=n_rows).round(2),
        "paid": random.integers(2, size=n_rows),
        "open": random.random(n_rows) < 0.5,
        "desk": random.choice(["north", "South", "10", "9", "east"], n_rows),
        "day": random.choice(pd.date_range("2024", periods=400).strftime("%Y-%m-%d"), n_rows),
        "body": [" ".join(random.choice(vocabulary, 6)) for _ in range(n_rows)],
    }
    frame = pd.DataFrame(columns)
    causes = frame["size"] + frame.paid, frame.desk == "9", frame.body.str.contains("torn")
    labels = (np.transpose(causes) + random.normal(0, 0.3, (n_rows, 3)) > 0.5).astype(int)
    frame = frame[["size", *random.permutation(frame.columns.drop("size"))[: 3 + seed % 4]]]
    for name in frame.columns.intersection(["size", "desk"]):
        frame[name] = frame[name].mask(random.random(n_rows) < 0.1 * (seed % 2))
    return frame.assign(**dict(zip(LABELS, labels.T, strict=True)))


@pytest.mark.parametrize("seed", range(12))
def test_the_three_ways_in_give_one_prediction(seed):
    (name, entry), table = ENTRIES[seed // 2], random_table(seed)
    table[:110].to_csv("train.csv", index=False)
    table[110:].to_csv("test.csv", index=False)
    train, test = pd.read_csv("train.csv"), pd.read_csv("test.csv").drop(columns=LABELS)
    dataset = {"path": "train.csv", "test": "test.csv", "labels": LABELS}
    configure(entry | {"name": "it"}, datasets=[dataset], seeds=[seed])
    fit()
    expected = load_study("results/study").predictions("train", "it", 0, seed=seed).scores

    options = {
        key.replace("learner", "estimator"): v for key, v in entry.items() if key != "method"
    }
    estimator, model = getattr(pcc_bench, name)(**options, random_state=seed), load_model("m.model")
    with warnings.catch_warnings(action="ignore", category=pcc_bench.DataWarning):
        estimator.fit(train.drop(columns=LABELS), train[LABELS])
        for scores in (
            estimator.predict_proba(test),
            *map(model.predict_proba, ("test.csv", test, test.to_dict("records"))),
        ):
            assert np.asarray(scores) == pytest.approx(expected, abs=1e-6)
    assert model.n_rows == 110


FORWARDER = """
from sklearn.base import BaseEstimator
from pcc_bench import ClassifierChain

class Mine(BaseEstimator):
    def __init__(self, estimator=None, categorical_features=None, random_state=None):
        self.estimator, self.random_state = estimator, random_state
        self.categorical_features = categorical_features
    def fit(self, X, Y):
        self.chain_ = ClassifierChain(**self.get_params(deep=False)).fit(X, Y)
        return self
    def predict(self, X):
        return self.chain_.predict(X)
"""


@pytest.mark.slow
def test_a_class_is_told_the_nominal_columns_and_can_be_given_a_learner():
    Path("forwarder.py").write_text(FORWARDER)
    kinds = [{"method": "cc"}, {"class": "pcc_bench.ClassifierChain"}, {"class": "forwarder.Mine"}]
    learners = [
        {},
        {"learner": "logistic"},
        {"learner": {"class": "c45", "params": {"min_leaf": 9}}},
    ]
    entries = [
        kind | learner | {"name": f"{i}-{j}"}
        for i, learner in enumerate(learners)
        for j, kind in enumerate(kinds)
    ]
    configure(*entries, datasets=["generated-mixed"])
    pcc("run", "study.yaml")
    means = load_study("results/study").runs.groupby("method")["micro_f1"].mean()
    assert [len(set(own)) for own in means.to_numpy().reshape(3, 3)] == [1, 1, 1]
    assert len(set(means)) == 3


def picking(columns):
    pick = {"transformers": [["kept", "passthrough", columns]]}
    steps = [
        ["pick", {"class": "sklearn.compose.ColumnTransformer", "params": pick}],
        ["model", {"class": "sklearn.linear_model.LogisticRegression"}],
    ]
    return {
        "method": "cc",
        "learner": {"class": "sklearn.pipeline.Pipeline", "params": {"steps": steps}},
    }


def test_a_column_transformer_gets_the_files_columns_and_the_chains_labels():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"colour": random.choice([*"rgb"], 200), "signal": random.normal(size=200)}
    )
    table = table.assign(a=(table.signal > 0) * 1, b=(table.signal > 0.5) * 1)
    dataset = {"path": "t.csv", "labels": ["a", "b"]}
    for columns, order in (([1], table.columns), (["signal"], table.columns[::-1])):
        table[order].to_csv("t.csv", index=False)
        configure(picking(columns), datasets=[dataset])
        fit("--method", "cc")
        model = load_model("m.model")
        assert (model.predict(table)[["a", "b"]] == table[["a", "b"]]).to_numpy().mean() > 0.95
        assert dependencies(model._model).any()
    configure(picking([1]), datasets=[dataset])
    for refusal in (fit("--method", "cc", status=2), pcc("run", "study.yaml", status=2)):
        assert "Pick them by name" in refusal.stderr
