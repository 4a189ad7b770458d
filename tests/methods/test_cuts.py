"""The cuts against a search of every possible one."""

import numpy as np
import pytest

from pcc_bench.arrays import Prediction
from pcc_bench.measures.catalog import MEASURES, Measure, find_measure
from pcc_bench.methods.tuning.cuts import (
    best_cut,
    best_cut_per_label,
    merit,
    proportional_cut,
)

OF_LABELS = [name for name, measure in MEASURES.items() if measure.needs == "labels"]


def cost(truth, labels):
    return (3 * (truth > labels) + (truth < labels)).sum()


COST = Measure("cost", "cost", "cost", lower_is_better=True, function_path=f"{__name__}.cost")


def scored(seed):
    """Tied scores, a label with no positive row and rows with no label."""
    rng = np.random.default_rng(seed)
    truth = (rng.random((25, 4)) < [0, 0.1, 0.3, 0.6]).astype(np.uint8)
    return truth, (0.3 * truth + 0.7 * rng.random(truth.shape)).round(1)


def every_cut(scores):
    return [*np.unique(scores), 2.0]


@pytest.mark.parametrize("seed", range(10))
def test_pcut_comes_nearest_to_the_cardinality(seed):
    _, scores = scored(seed)
    target = seed / 3

    def miss(cut):
        return abs((scores >= cut).sum(axis=1).mean() - target)

    assert miss(proportional_cut(scores, target)) == pytest.approx(
        min(map(miss, every_cut(scores)))
    )


def test_scores_that_say_nothing_give_a_finite_cut_that_predicts_nothing():
    for scores in (np.zeros((5, 9)), np.full((5, 9), np.nan), np.full((5, 9), -np.inf)):
        cut = proportional_cut(scores, 1.0)
        assert np.isfinite(cut)
        assert not Prediction.of(scores, cut).labels.any()


@pytest.mark.parametrize("measure", [*map(find_measure, OF_LABELS), COST], ids=lambda m: m.name)
def test_no_other_cut_is_better(measure):
    for seed in range(3):
        truth, scores = scored(seed)

        def merit_of(cut, truth=truth, scores=scores):
            return merit(measure, truth, Prediction.of(scores, cut))

        shared = merit_of(best_cut(measure, truth, scores))
        assert shared == pytest.approx(max(map(merit_of, every_cut(scores))))
        cuts = best_cut_per_label(measure, truth, scores)
        moves = [np.where(np.arange(4) == j, c, cuts) for j in range(4) for c in every_cut(scores)]
        assert merit_of(cuts) >= max(shared, *map(merit_of, moves)) - 1e-9
