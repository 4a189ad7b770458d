"""Folds out to another program, and its predictions back in."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from pcc_bench import load_dataset, load_study
from pcc_bench.config.study import load_config
from pcc_bench.data.source import load
from tests.running.harness import OUT, pcc, ran, run, runs, scores, write_config

LABELS = [f"y{n}" for n in range(6)]
OUTSIDE = {"predictions": "theirs", "name": "Theirs"}
ODD = ["it's", 'a "b", c', "50% {x}", "back\\slash", "?!", "Médical", "<&>"]


def predict_elsewhere():
    """One stump for each label, from the CSV files alone."""
    pcc("folds", "study.yaml", "--out", "folds", "--format", "csv")
    Path("theirs/songs").mkdir(parents=True)
    for path in Path("folds/songs").glob("*-train.csv"):
        train, test = (pd.read_csv(str(path).replace("train", p)) for p in ("train", "test"))
        table = pd.DataFrame({"passed over": "x"}, test.index)
        for label in reversed(LABELS):
            stump = DecisionTreeClassifier(max_depth=1, random_state=0)
            stump.fit(train[list("abcd")], train[label])
            table[label] = stump.predict(test[list("abcd")])
            table[f"{label}_score"] = stump.predict_proba(test[list("abcd")])[:, 1]
        table.to_csv(Path("theirs/songs", path.name.replace("-train", "")), index=False)


@pytest.mark.slow
def test_predictions_from_the_folds_score_as_the_built_in_method_does():
    stump = {"class": "sklearn.tree.DecisionTreeClassifier", "params": {"max_depth": 1}}
    methods = [{"method": "br", "learner": stump}, OUTSIDE]
    write_config(methods=methods, seeds=1, repeats=2, metrics=["all", "psp_at_2"])
    predict_elsewhere()
    assert "machines" not in run().stderr
    ours, theirs = (scores().xs(name, level="method") for name in ("BR", "Theirs"))
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-12)
    assert runs().query("method == 'Theirs'").filter(regex="_s$|timing").isna().all(axis=None)
    assert "Theirs" in pcc("stats", OUT).stdout


def test_only_a_changed_file_is_scored_again_and_a_missing_one_fails_its_job():
    write_config(methods=[OUTSIDE], seeds=1)
    predict_elsewhere()
    assert (ran(), ran()) == (2, 0)
    path = Path("theirs/songs/0-1.csv")
    truth = pd.read_csv("folds/songs/0-1-test.csv")[LABELS]
    path.unlink()
    assert "there is no theirs/songs/0-1.csv" in run(status=1).stderr
    truth.rename(columns=str.upper).to_csv(path, sep=";")
    assert ran() == 1
    assert runs()["micro_f1"][1] == 1 > runs()["micro_f1"][0]
    assert load_study(OUT).info["methods"][0]["kind"] == "predictions"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table[1:], "has 44 rows, but that fold has 45"),
        (lambda table: table.drop(columns="y3"), "no column for y3."),
        (lambda table: table.drop(columns="y3_score"), "no column for y3_score"),
        (lambda table: table.assign(y2=0.7), '"y2" is 0.7, not 0 or 1'),
        (lambda table: table.assign(y2=None), '"y2" has no value'),
    ],
)
def test_a_file_that_does_not_fit_is_refused_by_name(spoil, message):
    write_config(methods=["br", OUTSIDE], seeds=1)
    predict_elsewhere()
    spoil(pd.read_csv(path := "theirs/songs/0-1.csv")).to_csv(path, index=False)
    stderr = run(status=2).stderr
    assert "0-1.csv" in stderr and message in stderr
    assert "BR" not in set(runs()["method"])


def dense(X):
    return X.toarray() if hasattr(X, "toarray") else X


@pytest.mark.parametrize("name", ["generated-mixed", "generated-sparse", "odd.csv"])
def test_an_arff_fold_reads_back_as_its_rows(name):
    random = np.random.default_rng(0)
    columns = {f"{word} x": random.choice([*ODD, ""], 60) for word in ODD}
    columns["n"] = np.where(random.random(60) < 0.2, np.nan, random.normal(size=60))
    pd.DataFrame(columns | {w: random.choice([0, 1, np.nan], 60) for w in ODD}).to_csv(
        "odd.csv", index=False
    )
    write_config(datasets=[{"path": name, "labels": ODD} if "." in name else name], methods=["br"])
    pcc("folds", "study.yaml", "--out", "folds")
    config, (folder,) = load_config("study.yaml"), Path("folds").iterdir()
    dataset = load(config.datasets[0])
    rows = config.splits(dataset)[1][1]
    for labels in (None, folder / "labels.xml"):  # as MEKA finds them, and as Mulan does
        back = load_dataset(folder / "0-1-test.arff", labels=labels)
        assert (back.label_names, back.categories) == (dataset.label_names, dataset.categories)
        np.testing.assert_array_equal(dense(back.X), dense(dataset.X[rows]))
        np.testing.assert_array_equal(back.Y, dataset.Y[rows])


def test_in_arff_a_text_is_the_words_of_the_training_rows():
    body = [f"bread and word{n // 2}" for n in range(20)]
    pd.DataFrame({"body": body, "n": range(20), "bread": [0, 1] * 10}).to_csv("t.csv", index=False)
    write_config(datasets=[{"path": "t.csv", "labels": ["bread"], "text": "body", "numeric": "n"}])
    for kind in ("arff", "csv"):
        pcc("folds", "study.yaml", "--out", "folds", "--format", kind)
    texts = pd.read_csv("folds/t/0-0-train.csv")["body"]
    twice = sorted(text.split()[-1] for text in texts[texts.duplicated()])
    for part in ("train", "test"):
        header = Path(f"folds/t/0-0-{part}.arff").read_text().splitlines()
        names = [line.split()[1] for line in header if line.startswith("@attribute")]
        assert names == ["bread", "n", "and", "bread_", *twice]


def test_folds_replace_only_their_own_files():
    write_config(folds=3)
    pcc("folds", "study.yaml", "--out", "folds")
    write_config(folds=2)
    pcc("folds", "study.yaml", "--out", "folds")
    assert len(list(Path("folds/songs").iterdir())) == 5
    Path("folds/songs/0-1-test.arff").write_text("edited")
    assert "--force" in pcc("folds", "study.yaml", "--out", "folds", status=2).stderr
    pcc("folds", "study.yaml", "--out", "folds", "--force")
