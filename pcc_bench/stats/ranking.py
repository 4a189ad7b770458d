"""Rank methods over datasets and say which of them differ."""

import math
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from pcc_bench.arrays import Floats
from pcc_bench.stats.posthoc import compare_pairs, holm, nemenyi_critical_difference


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
    critical_difference: float | None = None  # only Nemenyi's test has one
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
    adjusted = holm(np.array([pair.p for pair in pairs])).tolist()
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
    tests = np.column_stack(compare_pairs(posthoc, gains.to_numpy(), ranks)).tolist()
    pairs = [Pair(*ab, *test) for ab, test in zip(combinations(mean_ranks, 2), tests, strict=True)]
    ruler = nemenyi_critical_difference(n, k, alpha) if posthoc == "nemenyi" else None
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
