from pathlib import Path

import pandas as pd
import pytest

from pcc_bench import load_model, load_study
from tests.running.harness import pcc
from tests.tagging.commands import TICKETS, configure, fit, fit_one

STUMPS = {"method": "br", "name": "Stumps", "learner": {"class": "c45", "params": {"min_leaf": 99}}}


@pytest.mark.parametrize("measure", ["micro_f1", "Hamming-Loss"])
def test_best_is_the_winner_whichever_way_the_measure_points(measure):
    configure(STUMPS, "cc")
    pcc("run", "study.yaml", "--out", "elsewhere")
    assert "holds none" in fit("--best", measure, status=2).stderr
    fit("--best", measure, "--study", "elsewhere")
    assert load_model("m.model").method == "CC"


@pytest.mark.parametrize(
    ("methods", "keys", "message"),
    [
        (["br", "cc", "lp"], {}, "has not run LP"),
        (["br", {"method": "cc", "order": [0, 1, 2, 3, 4, 5]}], {}, "has not run CC"),
        (["br", "cc"], {"folds": 3}, "its folds are not"),
        (["br", "cc"], {"split_seed": 1}, "its folds are not"),
        (["br", "cc"], {"seeds": 2}, "lacks 1 of the config's seeds"),
        (["br", "cc"], {"convention": "mulan"}, "lacks micro_f1"),
        (["br", "cc"], {"datasets": [TICKETS | {"ignore": ["id", "plan"]}]}, "has changed"),
        (["br", "cc"], {"metrics": ["coverage"]}, "not among the config's metrics"),
    ],
)
def test_best_refuses_a_study_that_is_out_of_date(methods, keys, message):
    configure("br", "cc")
    pcc("run", "study.yaml")
    configure(*methods, **keys)
    assert message in fit("--best", "micro_f1", status=2).stderr
    assert not Path("m.model").exists()


def test_best_refuses_a_study_that_is_not_finished():
    configure("br", "cc")
    pcc("run", "study.yaml")
    runs = Path("results/study/runs.csv")
    pd.read_csv(runs, dtype=str).iloc[:-1].to_csv(runs, index=False)
    assert (
        "not finished (tickets: 1 of 4 jobs missing)" in fit("--best", "micro_f1", status=2).stderr
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--labels", "tags"], "--labels is for a data file"),
        (["--method", "cc", "--best", "micro_f1"], "either --method or --best"),
        (["--method", "cc"], "with --dataset: tickets, digits"),
        (["--method", "pcc", "--dataset", "digits"], "choose from PCC-2, PCC-4"),
        (["--method", "lp", "--dataset", "digits"], 'unknown method "lp"'),
    ],
)
def test_unclear_choice_is_refused(flags, message):
    configure("cc", "pcc", k=[2, 4], datasets=[TICKETS, "digits"])
    assert message in fit(*flags, status=2).stderr


def test_tuning_is_part_of_the_fit_and_all_rows_are_used():
    output = fit_one({"method": "br", "tune": {"learner.min_leaf": [99, 2]}, "train_share": 0.01})
    assert load_model("m.model").chosen == {"learner.min_leaf": 2}
    assert "learner.min_leaf: 2" in output.stdout


def test_learner_that_fails_gives_a_message():
    configure({"method": "br", "learner": {"class": "sklearn.linear_model.LogisticRegression"}})
    assert "failed on tickets: ValueError" in fit("--method", "br", status=1).stderr


def test_picture_is_of_the_model_that_lies_beside_it():
    fit_one({"method": "cc", "threshold": "tuned"})
    assert Path("m.model.png").read_bytes().startswith(b"\x89PNG")
    assert "no picture, since" in fit_one({"method": "cc", "learner": "naive_bayes"}).stderr
    assert not Path("m.model.png").exists()


def test_a_study_learns_from_text_and_charges_it_to_preparing():
    rows = [
        (f"parcel {n} {'late' * (n % 2)} {'torn' * (n % 3 == 0)}", n % 2, int(n % 3 == 0))
        for n in range(60)
    ]
    pd.DataFrame(rows, columns=["remark", "late", "torn"]).to_csv("remarks.csv", index=False)
    dataset = {"path": "remarks.csv", "labels": ["late", "torn"], "text": "remark"}
    configure("br", "ecc", datasets=[dataset])
    pcc("run", "study.yaml")
    runs = load_study("results/study").runs
    assert runs["micro_f1"].tolist() == [1] * 4
    assert (runs["prepare_s"] > 0).all()
