import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pcc_bench.stats.differences import equivalence_p, measure_effects
from pcc_bench.stats.scores import Scores


def scores(cc, pcc, lower_is_better=False, timing=None):
    return Scores("m", "M", lower_is_better, pd.DataFrame({"CC": cc, "PCC": pcc}), timing=timing)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (scores([0.5], [0.4]), -0.2),
        (scores([0.5], [0.4], lower_is_better=True), 0.2),
        (scores([0.5], [0.4], lower_is_better=True, timing="measured"), -0.2),
        (scores([-0.5], [-0.6]), -0.2),
    ],
)
def test_a_negative_variation_is_worse_for_a_metric_and_faster_for_a_time(table, expected):
    assert table.variations("CC")["PCC"].item() == pytest.approx(expected)


def test_a_baseline_of_zero_leaves_the_variation_but_not_the_difference():
    (effect,) = measure_effects(scores([0, 0.5, 0.5], [0.1, 0.6, 0.7]), "CC", 0.05, 0.01)
    assert (effect.variation.n, effect.difference.n) == (2, 3)
    assert effect.variation.median == pytest.approx(0.3)
    assert effect.difference.mean == pytest.approx(0.4 / 3)


def test_the_interval_and_the_equivalence_test_match_scipys_t_tests():
    cc, noise = np.random.default_rng(0).random((2, 15))
    pcc = cc + 0.02 * noise - 0.006
    (effect,) = measure_effects(scores(cc, pcc), "CC", 0.01, 0.01)
    interval = stats.ttest_rel(pcc, cc).confidence_interval(0.99)
    above = stats.ttest_1samp(pcc - cc, -0.01, alternative="greater").pvalue
    below = stats.ttest_1samp(pcc - cc, 0.01, alternative="less").pvalue
    assert (effect.difference.low, effect.difference.high) == pytest.approx(tuple(interval))
    assert effect.equivalence_p == pytest.approx(max(above, below))


def test_a_noisy_tie_is_not_shown_to_be_equivalent():
    noisy = scores([0.5] * 4, [0.3, 0.7, 0.4, 0.6])
    tight = scores([0.5] * 4, [0.499, 0.501, 0.5, 0.5])
    assert measure_effects(noisy, "CC", 0.01, 0.01)[0].equivalent is False
    assert measure_effects(tight, "CC", 0.01, 0.01)[0].equivalent is True


@pytest.mark.parametrize(("difference", "p"), [(0, 1 / 16), (0.1, 1 / 16), (0.25, 1), (-0.5, 1)])
def test_a_constant_difference_is_equivalent_only_inside_the_margin(difference, p):
    assert equivalence_p(np.full(4, float(difference)), 0.25) == p


def test_two_datasets_with_one_difference_show_no_equivalence_and_have_no_interval():
    (effect,) = measure_effects(scores([0.3, 0.7], [0.301, 0.701]), "CC", 0.01, 0.01)
    assert (effect.equivalence_p, effect.equivalent) == (0.25, False)
    assert np.isnan([effect.difference.low, effect.difference.high]).all()


def test_one_dataset_gives_a_variation_but_no_test():
    (effect,) = measure_effects(scores([0.5], [0.6]), "CC", 0.01, 0.01)
    assert effect.variation.mean == pytest.approx(0.2)
    assert effect.equivalent is None
