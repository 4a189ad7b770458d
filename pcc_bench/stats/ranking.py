"""Rank methods over datasets, and say which differ by Friedman's test and a post-hoc test."""

import math
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from pcc_bench.arrays import Array, Floats
from pcc_bench.errors import InputError

# Wilcoxon's p-value is exact up to this many datasets. The rule is ours, since scipy's differs
# between its versions.
_MOST_EXACT_WITH_TIES, _MOST_EXACT = 13, 50
# Bergmann and Hommel visit every partition of the methods: 115,975 for ten, 4.2 million for twelve.
_MOST_PARTITIONED = 10


class Friedman(NamedTuple):
    """`chi2` and `p` are the paper's form, which has no tie correction."""

    chi2: float
    df: int
    p: float
    tie_corrected: dict[str, float]  # chi2 and p
    iman_davenport: dict[str, float]  # F, df1, df2 and p


class Pair(NamedTuple):
    a: str
    b: str
    lead: float  # the test's statistic, positive where a is the better one
    p: float
    adjusted_p: float = math.nan


@dataclass(frozen=True)
class Ranking:
    mean_ranks: dict[str, float]
    n_datasets: int
    alpha: float
    posthoc: str
    friedman: Friedman | None = None  # None with fewer than two datasets or methods
    pairs: tuple[Pair, ...] = ()
    critical_difference: float | None = None  # in mean rank; only Nemenyi's test has one
    n_resamples: int = 0  # with one dataset, what the pairs' corrected t-tests rest on
    control: str = ""  # if set, `pairs` holds only the others against it

    @property
    def p(self) -> float:
        """Friedman's; NaN where there is no such test."""
        return self.friedman.p if self.friedman else math.nan

    @property
    def rejects(self) -> bool:
        return self.p < self.alpha

    def winner(self, pair: Pair) -> str | None:
        """None unless both the pair's test and Friedman's, where there is one, reject."""
        if pair.adjusted_p < self.alpha and (self.rejects or self.friedman is None):
            return pair.a if pair.lead > 0 else pair.b
        return None

    @property
    def wins(self) -> list[tuple[str, str]]:
        """(winner, loser) for each pair that differs."""
        return [(p.a, p.b) if p.lead > 0 else (p.b, p.a) for p in self.pairs if self.winner(p)]

    @property
    def caveat(self) -> str:
        """Why there is no test, or why it cannot show anything."""
        if not self.n_datasets:
            return "no dataset to test on"
        if (df := len(self.mean_ranks) - 1) < 1:
            return "too few methods for a test: it takes two"
        if self.friedman is None:
            return "" if self.n_resamples else "too few datasets for a test: it takes two"
        if stats.chi2.sf(self.n_datasets * df, df) >= self.alpha:
            return f"too few datasets: even full agreement would not reject at α = {self.alpha:g}"
        return ""

    def against(self, control: str) -> "Ranking":
        """With each other method as `a` and the control as `b`, adjusted for these pairs only."""
        pairs = [pair for pair in self.pairs if pair.b == control]
        pairs += [Pair(p.b, control, -p.lead, p.p) for p in self.pairs if p.a == control]
        if not pairs:
            return self
        return replace(self, pairs=with_holm(pairs), control=control, critical_difference=None)

    def groups(self) -> list[list[str]]:
        """The longest stretches of the rank axis within which no two methods differ.

        A stretch holds every method whose rank lies in it, so its bar crosses no outsider.
        With a control, only the stretch around it means anything.
        """
        if self.friedman is None:
            return []
        ranks, wins = self.mean_ranks, self.wins
        ordered = sorted(ranks, key=ranks.__getitem__)
        groups: list[list[str]] = []
        for low in sorted(set(ranks.values())):
            onward = [method for method in ordered if ranks[method] >= low]
            clashes = (max(ranks[a], ranks[b]) for a, b in wins if min(ranks[a], ranks[b]) >= low)
            first_clash = min(clashes, default=math.inf)
            group = [method for method in onward if ranks[method] < first_clash]
            if len(group) > 1 and not (groups and group[-1] in groups[-1]):
                groups.append(group)
        return [group for group in groups if not self.control or self.control in group]


def with_holm(pairs: list[Pair]) -> tuple[Pair, ...]:
    """The pairs, adjusted as one family of tests."""
    adjusted = _step_down(np.array([pair.p for pair in pairs])).tolist()
    return tuple(pair._replace(adjusted_p=p) for pair, p in zip(pairs, adjusted, strict=True))


def ranks_of(gains: pd.DataFrame) -> pd.DataFrame:
    """Rank 1 is the best of a row, and ties share the mean of their ranks."""
    return gains.rank(axis="columns", ascending=False)


def rank_methods(gains: pd.DataFrame, alpha: float, posthoc: str) -> Ranking:
    """Friedman's test and a post-hoc test on `Scores.gains`, or on some of its columns."""
    if gains.empty:
        return Ranking({}, 0, alpha, posthoc)
    (n, k), ranks = gains.shape, ranks_of(gains).to_numpy()
    mean_ranks = dict(zip(gains.columns, ranks.mean(axis=0).tolist(), strict=True))
    if n < 2 or k < 2:
        return Ranking(mean_ranks, n, alpha, posthoc)
    tests = np.column_stack(_compare_pairs(posthoc, gains.to_numpy(), ranks)).tolist()
    pairs = [Pair(*ab, *test) for ab, test in zip(combinations(mean_ranks, 2), tests, strict=True)]
    ruler = None
    if posthoc == "nemenyi":
        quantile = float(stats.studentized_range.isf(alpha, k, np.inf))
        ruler = quantile / math.sqrt(2) * _standard_error(n, k)
    return Ranking(mean_ranks, n, alpha, posthoc, _friedman(ranks), tuple(pairs), ruler)


def _friedman(ranks: Floats) -> Friedman:
    """Test a datasets × methods table of ranks, with at least two of each."""
    n, k = ranks.shape
    # Centred ranks are multiples of a half: the sums are exact, and so are the edge cases.
    centred = ranks - (k + 1) / 2
    between = float(np.sum(centred.sum(axis=0) ** 2))
    spread = float(np.sum(centred**2))
    spread_without_ties = n * k * (k * k - 1) / 12

    chi2 = (k - 1) * between / spread_without_ties
    corrected = (k - 1) * between / spread if spread else 0.0
    disagreement = n * spread_without_ties - between
    f = (n - 1) * between / disagreement if disagreement else math.inf
    df, df_within = k - 1, (k - 1) * (n - 1)
    # F is infinite if all datasets give one order, and the chance of that is known exactly.
    f_p = stats.f.sf(f, df, df_within) if disagreement else math.exp((1 - n) * math.lgamma(k + 1))
    p, corrected_p = stats.chi2.sf([chi2, corrected], df).tolist()
    iman_davenport = {"F": f, "df1": df, "df2": df_within, "p": float(f_p)}
    return Friedman(chi2, df, p, {"chi2": corrected, "p": corrected_p}, iman_davenport)


def _compare_pairs(posthoc: str, gains: Floats, ranks: Floats) -> tuple[Floats, Floats, Floats]:
    """Each pair's `lead`, `p` and `adjusted_p`, in the order of `combinations`."""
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
    return z, p, _step_down(p)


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


def _step_down(p: Floats, multipliers: list[int] | None = None) -> Floats:
    """Holm's procedure, unless other multipliers are given."""
    scaled = np.empty_like(p)
    scaled[np.argsort(p)] = np.sort(p) * (multipliers or np.arange(len(p), 0, -1))
    return _monotone(p, scaled)


def _monotone(p: Floats, adjusted: Floats) -> Floats:
    """No pair ends below one whose raw p-value is as small or smaller, and none above 1."""
    order = np.argsort(p)
    running = np.maximum.accumulate(adjusted[order])
    return np.minimum(running[np.searchsorted(p[order], p, side="right") - 1], 1.0)
