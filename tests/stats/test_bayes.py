"""The reference is baycomp 1.0.3's SignedRankTest.probs, with a rope of 0.01 and 50,000 samples.

The second table has many differences of just 0.01. baycomp got it in whole per cent, where no
rounding error decides on which side of the rope they fall.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pcc_bench.report.export import as_json
from tests.report.test_terminal import pcc_stats
from tests.stats.studies import analysed, make_study, set_metric, set_status

CASES = json.loads((Path(__file__).parents[1] / "reference/stats/baycomp.json").read_bytes())
OUTCOMES = ["a_better", "equivalent", "b_better"]


@pytest.mark.parametrize("case", CASES)
def test_the_probabilities_are_baycomps_and_the_same_each_time(case, tmp_path):
    def bayes(*options):
        printed = pcc_stats(tmp_path / "s.csv", "--bayes", "--json", *options).stdout
        return pd.DataFrame(json.loads(printed)["score"]["bayes"])

    pd.DataFrame(case["scores"]).rename("d{}".format).to_csv(tmp_path / "s.csv")
    found = bayes()
    assert list(found) == ["a", "b", *OUTCOMES]
    assert found[OUTCOMES].to_numpy() == pytest.approx(np.array(case["probs"]), abs=0.015)
    assert bayes().equals(found)
    assert bayes("--lower-is-better")["b_better"].equals(found["a_better"])
    assert bayes("--margin", 1)["equivalent"].eq(1).all()


def test_a_dnf_is_a_loss_and_times_are_compared_by_their_ratio(tmp_path):
    study = make_study(tmp_path, 12, "ABC", metrics=["micro_f1"])
    set_metric(study, "micro_f1", lambda *_: 0.5)
    set_metric(study, "total_s", lambda _, method: 1000 + 5 * (method == "B"))
    set_status(study, "method == 'C' and dataset != 'd0'", "dnf")
    found = as_json(analysed(study, bayes=True))
    for key in ("micro_f1", "total_s"):
        ab, ac, _ = found[key]["bayes"]
        assert (ab["equivalent"], ac["a_better"]) == pytest.approx((1, 1), abs=0.01)
