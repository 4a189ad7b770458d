"""The differences between two methods' scores, on datasets or folds: their size, and tests."""

import math
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from pcc_bench.arrays import Floats
from pcc_bench.stats.ranking import Pair, Ranking, with_holm
from pcc_bench.stats.scores import Scores, round_off

_POSTERIOR_SAMPLES = 20_000  # a probability then has a standard error of 0.004 at most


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


class Chances(NamedTuple):
    a: str
    b: str
    a_better: float
    equivalent: float
    b_better: float


def measure_effects(scores: Scores, baseline: str, alpha: float, margin: float) -> list[Effect]:
    if not scores.has(baseline):
        return []
    effects = []
    for method, variations in scores.variations(baseline).drop(columns=baseline).items():
        differences = (scores.means[method] - scores.means[baseline]).dropna().to_numpy()
        estimates = _estimate(variations.dropna().to_numpy(), alpha), _estimate(differences, alpha)
        p = math.nan if scores.timing else equivalence_p(differences, margin)
        effects.append(Effect(str(method), *estimates, p, None if math.isnan(p) else p < alpha))
    return effects


def _estimate(values: Floats, alpha: float) -> Estimate:
    if not (n := len(values)):
        return Estimate(0, math.nan, math.nan, math.nan, math.nan)
    mean = float(values.mean())
    reach = float(stats.t.isf(alpha / 2, n - 1)) * _standard_error(values)
    return Estimate(n, float(np.median(values)), mean, mean - reach, mean + reach)


def _standard_error(differences: Floats, tolerance: float = 1e-6) -> float:
    """NaN if they vary by no more than this share of their size: t then has nothing to go by."""
    if np.ptp(differences) <= tolerance * np.abs(differences).max():
        return math.nan
    return float(differences.std(ddof=1)) / math.sqrt(len(differences))


def equivalence_p(differences: Floats, margin: float) -> float:
    """Two one-sided paired t-tests of the hypothesis that the mean is `margin` or more from 0."""
    if (n := len(differences)) < 2:
        return math.nan
    room = margin - round_off(abs(differences.mean()))
    if math.isnan(error := _standard_error(differences)):
        return 0.5**n if room > 0 else 1.0  # the sign test
    return float(stats.t.sf(room / error, n - 1))


def with_resampled_test(ranking: Ranking, gains: pd.DataFrame, share: float, rows: int) -> Ranking:
    """`gains` has a row for each split of one dataset. A method with a DNF is not tested."""
    gains = gains.dropna(axis="columns").map(round_off)
    if min(gains.shape) < 2:
        return ranking
    pairs = [
        Pair(a, b, *corrected_t((gains[a] - gains[b]).to_numpy(), share, rows))
        for a, b in combinations(gains.columns, 2)
    ]
    return replace(ranking, pairs=with_holm(pairs), n_resamples=len(gains))


def corrected_t(differences: Floats, test_share: float, n_rows: int) -> tuple[float, float]:
    """Nadeau and Bengio's (2003) t and p, which allow for the overlap of training sets."""
    n, mean = len(differences), float(differences.mean())
    # One row of 64 and one of 65 are the same difference: folds vary in size by a row or two.
    error = _standard_error(differences, tolerance=min(0.1, 2 / (test_share * n_rows)))
    if math.isnan(error):  # the sign test, on as many test sets as can be disjoint
        disjoint = min(n, int(round_off(1 / test_share)))
        return (math.copysign(math.inf, mean), 0.5 ** (disjoint - 1)) if mean else (0.0, 1.0)
    t = mean / (error * math.sqrt(1 + n * test_share / (1 - test_share)))
    return t, float(2 * stats.t.sf(abs(t), n - 1))


def bayesian_signed_ranks(gains: pd.DataFrame, margin: float) -> list[Chances]:
    """Benavoli et al.'s (2017) test on a datasets × methods table. A DNF, at −∞, loses by most."""
    # The prior is half an observation of no difference. All pairs share one seeded sample.
    weights = np.random.default_rng(0).dirichlet([0.5, *[1] * len(gains)], _POSTERIOR_SAMPLES)
    found = []
    for a, b in combinations(gains.columns, 2):
        differences = np.nan_to_num(np.append(0, gains[a] - gains[b]), posinf=1e200, neginf=-1e200)
        # Rounded, so that a mean of two differences which is just the margin counts half.
        means = np.round(np.add.outer(differences, differences) / (2 * margin), 9)
        above, below = (
            np.einsum("ij,ij->i", weights @ np.heaviside(side - 1, 0.5), weights)
            for side in (means, -means)
        )
        likeliest = np.argmax([above, 1 - above - below, below], axis=0)
        found.append(Chances(a, b, *(np.bincount(likeliest, minlength=3) / len(weights)).tolist()))
    return found
