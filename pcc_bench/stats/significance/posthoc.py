"""Post-hoc tests on all pairs of methods."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import stats

from pcc_bench.arrays import Floats
from pcc_bench.stats.significance import corrections

# Wilcoxon's p-value is exact up to this many datasets. The rule is ours, since scipy's differs
# between its versions.
_MOST_EXACT_WITH_TIES, _MOST_EXACT = 13, 50


class PairTests(NamedTuple):
    """A value for each pair (a, b), in the order of `itertools.combinations`."""

    lead: Floats  # positive where a is the better one
    p: Floats
    adjusted_p: Floats


def compare_pairs(posthoc: str, gains: Floats, ranks: Floats) -> PairTests:
    """`gains` and `ranks` are datasets × methods; a higher gain is better, and a DNF is −∞."""
    if posthoc == "wilcoxon-holm":
        lead, p = np.array([_signed_ranks(a, b) for a, b in combinations(gains.T, 2)]).T
        return PairTests(lead, p, corrections.holm(p))
    n, k = ranks.shape
    sums = ranks.sum(axis=0)
    z = np.array([sums[b] - sums[a] for a, b in combinations(range(k), 2)]) / n
    z /= _standard_error(n, k)
    p = 2 * stats.norm.sf(np.abs(z))
    match posthoc:
        case "shaffer":
            adjusted = corrections.shaffer(p, k)
        case "holm":
            adjusted = corrections.holm(p)
        case "bergmann-hommel":
            adjusted = corrections.bergmann_hommel(p, k)
        case "nemenyi":
            # The studentized range adjusts for all pairs by itself. Its integral gives out near
            # 1e-16, where the raw and Bonferroni values bound it.
            adjusted = np.clip(_scikit_posthocs("nemenyi", ranks), p, p * len(p))
        case "conover":
            # Where all datasets agree it would divide by 0, and the sign test takes its place.
            agree = (ranks == ranks[0]).all()
            p = np.where(z == 0, 1, 0.5 ** (n - 1) if agree else _scikit_posthocs("conover", ranks))
            adjusted = corrections.holm(p)
        case _:
            raise ValueError(f"unknown post-hoc test {posthoc!r}")
    return PairTests(z, p, adjusted)


def nemenyi_critical_difference(n: int, k: int, alpha: float) -> float:
    """The gap in mean rank beyond which two of k methods differ over n datasets."""
    quantile = float(stats.studentized_range.isf(alpha, k, np.inf))
    return quantile / math.sqrt(2) * _standard_error(n, k)


def _standard_error(n: int, k: int) -> float:
    return math.sqrt(k * (k + 1) / (6 * n))


def _scikit_posthocs(test: str, ranks: Floats) -> Floats:
    import scikit_posthocs  # it takes seconds, with seaborn and statsmodels

    p: Floats = getattr(scikit_posthocs, f"posthoc_{test}_friedman")(ranks).to_numpy()
    return p[np.triu_indices(len(p), 1)]


def _signed_ranks(a: Floats, b: Floats) -> tuple[float, float]:
    """The sum of the signed ranks, and Wilcoxon's p-value. Tied datasets are dropped."""
    differences = a[a != b] - b[a != b]
    # 0.3 - 0.2 and 0.2 - 0.1 are one size, though not in floating point.
    sizes = stats.rankdata([float(f"{size:.9g}") for size in np.abs(differences)])
    total = float(np.sum(np.sign(differences) * sizes))
    if len(sizes) <= (_MOST_EXACT if len(set(sizes)) == len(sizes) else _MOST_EXACT_WITH_TIES):
        return total, _exact_p(sizes, total)
    # The sum of the squared ranks is the variance with the correction for ties.
    return total, float(2 * stats.norm.sf(abs(total) / math.sqrt(np.sum(sizes**2))))


def _exact_p(sizes: Floats, total: float) -> float:
    """The share of all patterns of signs whose sum is as far from 0."""
    shares = np.ones(1)  # of each sum of the positive ranks, counted in halves
    for halves in np.rint(2 * sizes).astype(int):
        shares = (np.pad(shares, (0, halves)) + np.pad(shares, (halves, 0))) / 2
    return float(shares[np.abs(np.arange(len(shares)) - sizes.sum()) >= abs(total)].sum())
