import json
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scikit_posthocs
from scipy import stats

from pcc_bench.errors import InputError
from pcc_bench.stats.ranking import rank_methods, shaffer_multipliers
from pcc_bench.stats.scores import Scores
from pcc_bench.stats.settings import POSTHOC_TITLES

REFERENCE = Path(__file__).parents[1] / "reference" / "stats"
CASES = ["scores_20x5", "scores_20x6", "scores_perfect_20x5", "scores_ties_20x6"]


def reference(case):
    expected = json.loads((REFERENCE / f"{case}.json").read_text())
    return pd.read_csv(REFERENCE / f"{case}.csv", index_col=0), expected


def rank(scores, posthoc="shaffer", alpha=0.01, lower_is_better=False):
    table = Scores("m", "M", lower_is_better, pd.DataFrame(scores).rename(columns=str))
    return rank_methods(table.gains, alpha, posthoc)


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("case", CASES)
def test_ranks_and_all_forms_of_friedman_match_the_reference(case):
    scores, expected = reference(case)
    ranking = rank(scores)
    test = ranking.friedman
    assert ranking.mean_ranks == close(expected["average_ranks"])
    assert {"chi2": test.chi2, "df": test.df, "p": test.p} == close(expected["friedman"])
    assert test.tie_corrected == close(expected["friedman_tie_corrected"])
    f = list(test.iman_davenport.values())
    if expected["iman_davenport"]["F"] == "inf":  # the reference takes F's limit, p = 0
        expected["iman_davenport"]["p"] = 120.0**-19  # 19 datasets repeat one of 5! orders
    assert f == close([float(value) for value in expected["iman_davenport"].values()])


@pytest.mark.parametrize("posthoc", POSTHOC_TITLES)
@pytest.mark.parametrize("row", [[1, 2, 3], [1, 1, 2]])
def test_three_datasets_that_agree_give_no_tiny_p(posthoc, row):
    ranking = rank([row] * 3, posthoc)
    assert min(ranking.friedman.iman_davenport["p"], *(pair.p for pair in ranking.pairs)) > 0.01


@pytest.mark.parametrize("posthoc", ["shaffer", "holm", "bergmann-hommel"])
@pytest.mark.parametrize("case", CASES)
def test_pairs_match_the_reference(case, posthoc):
    scores, expected = reference(case)
    for ours, theirs in zip(rank(scores, posthoc).pairs, expected["pairs"], strict=True):
        assert (ours.a, ours.b) == (theirs["a"], theirs["b"])
        assert [ours.p, ours.adjusted_p] == close(
            [theirs["raw"], theirs[posthoc.replace("-", "_")]]
        )


@pytest.mark.parametrize("case", CASES)
def test_shaffer_multipliers_match_the_reference(case):
    scores, expected = reference(case)
    assert shaffer_multipliers(scores.shape[1]) == expected["shaffer_multipliers"]


@pytest.mark.parametrize("alpha", [0.05, 0.01])
@pytest.mark.parametrize("case", CASES)
def test_nemenyi_separates_the_pairs_beyond_the_reference_critical_difference(case, alpha):
    scores, expected = reference(case)
    ranking = rank(scores, "nemenyi", alpha)
    critical, ranks = expected["nemenyi_cd"][str(alpha)], ranking.mean_ranks
    assert ranking.critical_difference == pytest.approx(critical)
    oracle = scikit_posthocs.posthoc_nemenyi_friedman(scores)
    for pair in ranking.pairs:
        assert (ranking.winner(pair) is not None) == (abs(ranks[pair.a] - ranks[pair.b]) > critical)
        assert pair.adjusted_p == pytest.approx(oracle.loc[pair.a, pair.b], abs=1e-9)


def test_wilcoxon_holm_matches_scikit_posthocs():
    scores = pd.DataFrame(np.random.default_rng(1).normal(np.arange(5) / 2, size=(16, 5)))
    long = scores.melt()
    oracle = scikit_posthocs.posthoc_wilcoxon(long, "value", "variable", p_adjust="holm")
    for pair in rank(scores, "wilcoxon-holm").pairs:
        assert pair.adjusted_p == close(oracle.loc[int(pair.a), int(pair.b)])


def test_wilcoxon_ties_differences_that_only_floating_point_tells_apart():
    tenths = np.random.default_rng(2).integers(1, 9, size=(20, 2))
    expected = stats.wilcoxon(tenths[:, 0], tenths[:, 1], method="approx").pvalue
    assert rank(tenths / 10, "wilcoxon-holm").pairs[0].p == close(expected)


@pytest.mark.parametrize("seed", range(4))
def test_wilcoxon_on_few_datasets_is_exact_even_with_ties(seed):
    scores = np.random.default_rng(seed).integers([0, 1], [4, 5], size=(9, 2))
    differences = np.array([a - b for a, b in scores if a != b])
    ranks = stats.rankdata(abs(differences))
    sums = np.array(list(product([-1, 1], repeat=len(ranks)))) @ ranks
    expected = np.mean(abs(sums) >= abs(np.sign(differences) @ ranks))
    assert rank(scores, "wilcoxon-holm").pairs[0].p == close(expected)


def test_wilcoxon_on_15_wins_and_3_losses_of_one_size():
    scores = {"A": [0.6] * 15 + [0.4] * 3, "B": [0.5] * 18}
    assert rank(scores, "wilcoxon-holm").pairs[0].p == pytest.approx(0.004678, abs=5e-7)


@pytest.mark.parametrize("case", ["scores_20x5", "scores_ties_20x6"])
def test_conover_is_students_t_on_the_rank_sums_with_holms_adjustment(case):
    scores, _ = reference(case)
    ranks, (n, k) = scores.rank(axis=1), scores.shape
    sums, df = ranks.sum(), (n - 1) * (k - 1)
    error = np.sqrt(2 * (n * (ranks**2).sum().sum() - (sums**2).sum()) / df)  # Conover 1999
    holm = scikit_posthocs.posthoc_conover_friedman(scores, p_adjust="holm")
    for pair in rank(scores, "conover").pairs:
        assert pair.p == close(2 * stats.t.sf(abs(sums[pair.a] - sums[pair.b]) / error, df))
        assert pair.adjusted_p == close(holm.loc[pair.a, pair.b])


def test_wilcoxon_on_thirteen_wins_is_the_chance_of_one_sign_throughout():
    ranking = rank(np.tile(np.arange(12), (13, 1)), "wilcoxon-holm")
    assert {pair.p for pair in ranking.pairs} == {2 / 2**13}


@pytest.mark.parametrize("posthoc", POSTHOC_TITLES)
def test_all_ties_give_p_of_one_and_one_group(posthoc):
    ranking = rank(np.full((8, 4), 0.5), posthoc)
    test = ranking.friedman
    assert (test.p, test.tie_corrected["p"], test.iman_davenport["p"]) == (1, 1, 1)
    assert [pair.adjusted_p for pair in ranking.pairs] == close([1] * 6)
    assert ranking.groups() == [["0", "1", "2", "3"]]
    assert (ranking.critical_difference is not None) == (posthoc == "nemenyi")


@pytest.mark.parametrize("posthoc", POSTHOC_TITLES)
def test_the_winner_follows_the_direction_of_the_measure(posthoc):
    scores = np.random.default_rng(0).normal([0, 10], size=(12, 2))
    assert rank(scores, posthoc).wins == [("1", "0")]
    assert rank(scores, posthoc, lower_is_better=True).wins == [("0", "1")]


def test_scores_equal_to_twelve_digits_tie():
    assert rank([[0.1 + 0.2, 0.3, 0.3 + 1e-9]]).mean_ranks == {"0": 2.5, "1": 2.5, "2": 1}


def test_no_pair_differs_where_friedman_does_not_reject():
    scores = np.random.default_rng(0).normal(size=(14, 4)) * [1, 1, 9, 9]
    scores[:, 1] = scores[:, 0] + 0.001 * np.arange(1, 15)
    ranking = rank(scores, "wilcoxon-holm")
    assert ranking.pairs[0].adjusted_p < 0.01 < ranking.friedman.p
    assert ranking.wins == []
    assert len(ranking.groups()) == 1


@pytest.mark.parametrize(
    ("shape", "caveat"),
    [((1, 4), "too few datasets"), ((9, 1), "too few methods"), ((2, 3), "even full agreement")],
)
def test_a_table_too_small_to_test_is_still_ranked(shape, caveat):
    ranking = rank(np.random.default_rng(0).random(shape))
    assert caveat in ranking.caveat
    assert len(ranking.mean_ranks) == shape[1]


def test_bergmann_hommel_states_its_limit():
    with pytest.raises(InputError, match="at most 10 methods and there are 11"):
        rank(np.eye(11), "bergmann-hommel")


@pytest.mark.parametrize("seed", range(10))
def test_each_procedure_is_at_least_as_powerful_as_the_simpler_one(seed):
    random = np.random.default_rng(seed)
    scores = random.normal(random.random(7), size=(15, 7)).round(1)
    holm, shaffer, bergmann = (
        np.array([pair.adjusted_p for pair in rank(scores, posthoc).pairs])
        for posthoc in ("holm", "shaffer", "bergmann-hommel")
    )
    raw = np.array([pair.p for pair in rank(scores).pairs])
    assert (raw <= bergmann).all() and (bergmann <= shaffer).all() and (shaffer <= holm).all()


@pytest.mark.parametrize("seed", range(10))
def test_under_a_rank_test_two_methods_share_a_group_unless_they_differ(seed):
    random = np.random.default_rng(seed)
    ranking = rank(random.normal(2 * random.random(14), size=(25, 14)).round(), alpha=0.05)
    joined = {frozenset(pair) for group in ranking.groups() for pair in combinations(group, 2)}
    assert joined == {frozenset((p.a, p.b)) for p in ranking.pairs if ranking.winner(p) is None}


@pytest.mark.parametrize("control", [0, 2])
def test_against_a_control_the_reference_p_values_are_adjusted_among_themselves(control):
    scores, expected = reference("scores_perfect_20x5")
    name = scores.columns[control]
    raw = [pair["raw"] for pair in expected["pairs"] if name in (pair["a"], pair["b"])]
    ranking = rank(scores).against(name)
    pairs = ranking.pairs
    assert [(pair.a, pair.b) for pair in pairs] == [(m, name) for m in scores.columns.drop(name)]
    holm = np.maximum.accumulate(np.sort(raw) * [4, 3, 2, 1])
    assert sorted(pair.adjusted_p for pair in pairs) == close(list(holm))
    assert [ranking.winner(pair) for pair in pairs] == {
        0: [None, "PCC4", "PCC8", "PCC12"],
        2: ["PCC4", None, None, "PCC12"],
    }[control]
