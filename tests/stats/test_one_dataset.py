import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pcc_bench.report.export import as_json
from pcc_bench.stats.differences import corrected_t
from tests.stats.studies import analysed, make_study, set_status


def study_with(tmp_path, differences, methods=("A", "B")):
    """B lies above the others by `differences[repeat][fold]`; its two seeds straddle that."""
    study = make_study(tmp_path, 1, methods, metrics=["micro_f1", "hamming_loss"])
    study.info["repeats"], study.info["datasets"][0]["folds"] = np.shape(differences)
    jobs, folds = study.runs.query("fold == 0"), []
    for (repeat, fold), difference in np.ndenumerate(differences):
        value = 0.5 + fold / 20 + (jobs["method"] == "B") * (difference + (jobs["seed"] - 0.5) / 10)
        folds.append(jobs.assign(repeat=repeat, fold=fold, micro_f1=value, hamming_loss=value))
    return replace(study, runs=pd.concat(folds, ignore_index=True))


def test_three_folds_give_the_t_and_p_of_a_calculation_on_paper(tmp_path):
    # Mean 0.02, variance 0.0001 and factor 1/3 + 1/2, so t² = 4.8.
    # With two degrees of freedom, p = 1 − t / √(2 + t²).
    found = as_json(analysed(study_with(tmp_path, [[0.01, 0.02, 0.03]]), alpha=0.2))
    (pair,) = found["micro_f1"]["resampled_t"]
    assert (pair["t"], pair["df"]) == (pytest.approx(-math.sqrt(4.8)), 2)
    assert pair["p"] == pytest.approx(1 - math.sqrt(4.8 / 6.8))
    assert (pair["winner"], found["hamming_loss"]["resampled_t"][0]["winner"]) == ("B", "A")
    assert (found["micro_f1"]["pairs"], found["micro_f1"]["friedman"]["p"]) == ([], None)


def test_repeats_add_resamples_but_not_independence(tmp_path):
    # Variance 0.0004 / 5 and factor 1/6 + 1/2, so t² = 7.5.
    study = study_with(tmp_path, [[0.01, 0.02, 0.03], [0.03, 0.01, 0.02]])
    (pair,) = as_json(analysed(study))["micro_f1"]["resampled_t"]
    assert (pair["t"] ** 2, pair["df"]) == (pytest.approx(7.5), 5)


def test_a_holdout_corrects_by_its_own_share(tmp_path):
    # Mean 0.02, variance 0.0001 and factor 1/3 + 0.4/0.6, so t² = 4.
    study = study_with(tmp_path, [[0.01], [0.02], [0.03]])
    study.info["datasets"][0]["holdout"] = 0.4
    (pair,) = as_json(analysed(study))["micro_f1"]["resampled_t"]
    assert (pair["t"], pair["df"]) == (pytest.approx(-2), 2)


def test_pairs_are_adjusted_together_and_a_dnf_is_not_tested(tmp_path):
    study = study_with(tmp_path, [[0.01, 0.02, 0.03]], "ABCD")
    set_status(study, "method == 'D'", "dnf")
    comparison = analysed(study, control="A").comparisons["micro_f1"]
    p = 1 - math.sqrt(4.8 / 6.8)
    assert [pair.adjusted_p for pair in comparison.ranking.pairs] == pytest.approx(
        [3 * p, 1, 3 * p]
    )
    assert [pair.adjusted_p for pair in comparison.decisive.pairs] == pytest.approx([2 * p, 1])


def test_the_seeds_of_a_given_split_are_no_resamples(tmp_path):
    ranking = analysed(study_with(tmp_path, [[0.01]])).comparisons["micro_f1"].ranking
    assert (ranking.pairs, "too few" in ranking.caveat) == ((), True)


@pytest.mark.parametrize(
    ("differences", "folds", "expected"),
    [
        ([0.0] * 4, 4, (0, 1)),
        ([1 / 64] * 2, 2, (math.inf, 0.5)),
        ([1 / 64, 1 / 65], 2, (math.inf, 0.5)),
        ([0.2 - 0.3, 0.1 - 0.2, 0.6 - 0.7], 3, (-math.inf, 0.25)),
        ([0.25] * 50, 5, (math.inf, 1 / 16)),
    ],
)
def test_differences_that_do_not_vary_get_the_sign_test(differences, folds, expected):
    assert corrected_t(np.array(differences), 1 / folds, 129) == expected
