"""How far a method lies from the baseline, and whether that is close enough to be equivalent."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from pcc_bench.arrays import Floats
from pcc_bench.stats.scores import Scores
from pcc_bench.stats.significance.differences import equivalence_p, standard_error
from pcc_bench.stats.significance.ranking import gains

_FEW_DATASETS = 3


@dataclass(frozen=True)
class Estimate:
    """Over datasets. `low` and `high` bound the mean (Student's t); NaN if there is no spread."""

    n: int
    median: float
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Effect:
    method: str
    variation: Estimate  # relative to the baseline, as a fraction
    difference: Estimate  # method − baseline, in the measure's units
    equivalence_p: float  # NaN for times, and with one dataset
    equivalent: bool | None


class WinTieLoss(NamedTuple):
    wins: int
    ties: int
    losses: int


@dataclass(frozen=True)
class EffectSize:
    """The largest of some effects, and the few datasets that hold most of it, if there are such."""

    measure: str
    effect: Effect
    datasets: tuple[str, ...]
    share: float  # theirs, of all the differences that point the way of the mean


def variations(scores: Scores, baseline: str) -> pd.DataFrame:
    """Per dataset, (method − baseline) / baseline; NaN where the baseline is 0, and for a DNF.

    As in the paper, a loss is turned round so that negative is worse for every metric,
    while for a time negative is faster.
    """
    reference = scores.means[baseline]
    sign = -1 if scores.lower_is_better and not scores.timing else 1
    change = sign * scores.means.sub(reference, axis="index")
    return change.div(reference.abs().where(reference != 0), axis="index") + 0.0


def measure_effects(scores: Scores, baseline: str, alpha: float, margin: float) -> list[Effect]:
    if not scores.has([baseline]):
        return []
    relative = variations(scores, baseline)
    effects = []
    for method in scores.means.columns.drop(baseline):
        differences = (scores.means[method] - scores.means[baseline]).dropna().to_numpy()
        p = math.nan if scores.timing else equivalence_p(differences, margin)
        variation = estimate(relative[method].dropna().to_numpy(), alpha)
        equivalent = None if math.isnan(p) else p < alpha
        effects.append(Effect(method, variation, estimate(differences, alpha), p, equivalent))
    return effects


def tally(scores: Scores, method: str, rival: str) -> WinTieLoss:
    """The datasets on which `method` is better than, equal to and worse than `rival`."""
    ours, theirs = gains(scores.means[[method, rival]], scores.lower_is_better).to_numpy().T
    return WinTieLoss(*(int(each.sum()) for each in (ours > theirs, ours == theirs, ours < theirs)))


def largest_effect(
    measures: list[Scores], methods: list[str], baseline: str, alpha: float
) -> EffectSize | None:
    """Of these methods in these measures, the largest mean difference from the baseline."""
    candidates = [
        (scores, method, differences)
        for scores in measures
        for method in methods
        if method != baseline and scores.has([baseline, method])
        if len(differences := (scores.means[method] - scores.means[baseline]).dropna())
    ]
    if not candidates:
        return None
    scores, method, differences = max(candidates, key=lambda each: abs(each[2].mean()))
    pair = replace(scores, means=scores.means[[baseline, method]])
    (effect,) = measure_effects(pair, baseline, alpha, margin=0)
    along = (differences * np.sign(effect.difference.mean)).clip(lower=0)
    top = along[along > 0].nlargest(_FEW_DATASETS)
    share = float(top.sum() / along.sum()) if len(top) else 0.0
    # Differences in seconds are always largest on the largest datasets.
    is_concentrated = share > 0.5 and len(along) > 3 * _FEW_DATASETS and not scores.timing
    return EffectSize(scores.key, effect, tuple(top.index) if is_concentrated else (), share)


def estimate(values: Floats, alpha: float) -> Estimate:
    n = len(values)
    if n < 2:
        only = float(values[0]) if n else math.nan
        return Estimate(n, only, only, math.nan, math.nan)
    mean = float(values.mean())
    reach = float(stats.t.isf(alpha / 2, n - 1)) * standard_error(values)
    return Estimate(n, float(np.median(values)), mean, mean - reach, mean + reach)
