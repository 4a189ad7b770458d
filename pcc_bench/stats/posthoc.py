"""Post-hoc tests on all pairs of k methods. Each array has the pairs in `combinations` order."""

import math
from functools import cache
from itertools import combinations

import numpy as np
from scipy import stats

from pcc_bench.arrays import Array, Floats
from pcc_bench.errors import InputError

# Wilcoxon's p-value is exact up to this many datasets. The rule is ours, since scipy's differs
# between its versions.
_MOST_EXACT_WITH_TIES, _MOST_EXACT = 13, 50
# Bergmann and Hommel visit every partition of the methods: 115,975 for ten, 4.2 million for twelve.
_MOST_PARTITIONED = 10


def compare_pairs(posthoc: str, gains: Floats, ranks: Floats) -> tuple[Floats, Floats, Floats]:
    """The statistics, positive where the first method is better, and raw and adjusted p-values."""
    n, k = ranks.shape
    z = np.array([b - a for a, b in combinations(ranks.sum(axis=0), 2)]) / n / _standard_error(n, k)
    p = 2 * stats.norm.sf(np.abs(z))
    match posthoc:
        case "shaffer":  # Holm's steps, counting only hypotheses that can be true together
            return z, p, _step_down(p, shaffer_multipliers(k))
        case "bergmann-hommel":
            return z, p, _bergmann_hommel(p, k)
        case "nemenyi":
            # The studentized range adjusts for all pairs by itself. Its integral gives out near
            # 1e-16, where the raw and Bonferroni values bound it.
            return z, p, np.clip(_scikit_posthocs("nemenyi", ranks), p, p * len(p))
        case "conover":
            # Where all datasets agree it would divide by 0, and the sign test takes its place.
            agree = (ranks == ranks[0]).all()
            p = np.where(z == 0, 1, 0.5 ** (n - 1) if agree else _scikit_posthocs("conover", ranks))
        case "wilcoxon-holm":
            z, p = np.array([_signed_ranks(a, b) for a, b in combinations(gains.T, 2)]).T
    return z, p, holm(p)


def nemenyi_critical_difference(n: int, k: int, alpha: float) -> float:
    """The difference in mean rank beyond which two of k methods differ over n datasets."""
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


def holm(p: Floats) -> Floats:
    return _step_down(p, list(range(len(p), 0, -1)))


def shaffer_multipliers(k: int) -> list[int]:
    """For each step, the most pairs that can still be equal once the earlier ones differ."""
    # Bit t of possible[n] is set if exactly t pairs among n methods can be equal.
    possible = [1]
    for n in range(1, k + 1):
        counts = 0
        for group in range(1, n + 1):
            counts |= possible[n - group] << math.comb(group, 2)
        possible.append(counts)
    steps = range(math.comb(k, 2), 0, -1)
    return [(possible[k] & ((2 << left) - 1)).bit_length() - 1 for left in steps]


def _bergmann_hommel(p: Floats, k: int) -> Floats:
    """For each pair, the largest Bonferroni bound of any exhaustive set that holds it."""
    if k > _MOST_PARTITIONED:
        raise InputError(
            f"bergmann-hommel takes at most {_MOST_PARTITIONED} methods and there are "
            f"{k}; use --posthoc shaffer, which is nearly as powerful."
        )
    holds_pair = _exhaustive_sets(k)
    smallest = np.ones(holds_pair.shape[1])
    for pair in np.argsort(-p):
        smallest[holds_pair[pair]] = p[pair]
    bounds = holds_pair.sum(axis=0) * smallest
    return _monotone(p, np.array([bounds[sets].max() for sets in holds_pair]))


@cache
def _exhaustive_sets(k: int) -> Array:
    """Pairs × partitions of the methods: does the partition put the pair in one group?"""
    partitions: list[tuple[int, ...]] = [(0,)]
    for _ in range(k - 1):
        partitions = [(*known, group) for known in partitions for group in range(max(known) + 2)]
    group_of = np.array(partitions, dtype=np.int8).T
    return np.array([group_of[a] == group_of[b] for a, b in combinations(range(k), 2)])


def _step_down(p: Floats, multipliers: list[int]) -> Floats:
    scaled = np.empty_like(p)
    scaled[np.argsort(p)] = np.sort(p) * multipliers
    return _monotone(p, scaled)


def _monotone(p: Floats, adjusted: Floats) -> Floats:
    """No pair ends below one whose raw p-value is as small or smaller, and none above 1."""
    order = np.argsort(p)
    running = np.maximum.accumulate(adjusted[order])
    return np.minimum(running[np.searchsorted(p[order], p, side="right") - 1], 1.0)
