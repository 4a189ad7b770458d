"""Rank methods over datasets and say which of them differ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from pcc_bench.stats.significance import corrections
from pcc_bench.stats.significance.friedman import (
    Friedman,
    friedman_test,
    rank_within_datasets,
    round_off,
)
from pcc_bench.stats.significance.posthoc import compare_pairs, nemenyi_critical_difference


@dataclass(frozen=True)
class Pair:
    a: str
    b: str
    p: float
    adjusted_p: float
    winner: str | None  # None unless both Friedman's test and the post-hoc test reject
    lead: float = 0.0  # the test's statistic, positive where a is the better one

    @property
    def loser(self) -> str:
        return self.b if self.winner == self.a else self.a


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
    control: str | None = None  # if set, `pairs` holds only the others against it

    @property
    def rejects(self) -> bool:
        return self.friedman is not None and self.friedman.p < self.alpha

    @property
    def can_reject(self) -> bool:
        return self.friedman is not None and self.friedman.smallest_p < self.alpha

    @property
    def wins(self) -> list[tuple[str, str]]:
        """(winner, loser) for each pair that differs."""
        return [(pair.winner, pair.loser) for pair in self.pairs if pair.winner is not None]

    @property
    def caveat(self) -> str | None:
        """Why there is no test, or why it cannot show anything."""
        if self.can_reject or self.n_resamples:
            return None
        if not self.n_datasets:
            return "no dataset to test on"
        if len(self.mean_ranks) < 2:
            return "too few methods for a test: it takes two"
        if self.friedman is None:
            return "too few datasets for a test: it takes two"
        return f"too few datasets: even full agreement would not reject at α = {self.alpha:g}"

    def against(self, control: str | None) -> "Ranking":
        """With each other method as `a` and the control as `b`, adjusted for these pairs only."""
        pairs = [
            pair if pair.b == control else replace(pair, a=pair.b, b=pair.a, lead=-pair.lead)
            for pair in self.pairs
            if control in (pair.a, pair.b)
        ]
        if not pairs:
            return self
        decided = holm_pairs(pairs, self.alpha if self.rejects or self.n_resamples else 0)
        return replace(self, pairs=decided, control=control, critical_difference=None)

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
            first_clash = min(clashes, default=float("inf"))
            group = [method for method in onward if ranks[method] < first_clash]
            if len(group) > 1 and not (groups and group[-1] in groups[-1]):
                groups.append(group)
        return [group for group in groups if self.control is None or self.control in group]


def holm_pairs(pairs: Sequence[Pair], alpha: float) -> tuple[Pair, ...]:
    """The pairs, decided anew as one family of tests."""
    adjusted = corrections.holm(np.array([pair.p for pair in pairs])).tolist()
    return tuple(
        replace(
            pair, adjusted_p=p, winner=(pair.a if pair.lead > 0 else pair.b) if p < alpha else None
        )
        for pair, p in zip(pairs, adjusted, strict=True)
    )


def gains(scores: pd.DataFrame, lower_is_better: bool) -> pd.DataFrame:
    """Scores turned so that higher is better, with a DNF below all others."""
    return (scores.map(round_off) * (-1 if lower_is_better else 1)).fillna(-np.inf)


def rank_methods(
    scores: pd.DataFrame, lower_is_better: bool, alpha: float, posthoc: str
) -> Ranking:
    """Friedman's test and a post-hoc test on a datasets × methods table; NaN is a DNF."""
    n, k = scores.shape
    if not n or not k:
        return Ranking({}, 0, alpha, posthoc)
    ranks = rank_within_datasets(scores, lower_is_better).to_numpy()
    mean_ranks = dict(zip(scores.columns, ranks.mean(axis=0).tolist(), strict=True))
    if n < 2 or k < 2:
        return Ranking(mean_ranks, n, alpha, posthoc)

    friedman = friedman_test(ranks)
    tests = zip(
        *compare_pairs(posthoc, gains(scores, lower_is_better).to_numpy(), ranks), strict=True
    )
    pairs = []
    for (a, b), (lead, p, adjusted) in zip(combinations(mean_ranks, 2), tests, strict=True):
        differs = friedman.p < alpha and adjusted < alpha
        winner = (a if lead > 0 else b) if differs else None
        pairs.append(Pair(a, b, float(p), float(adjusted), winner, float(lead)))
    ruler = nemenyi_critical_difference(n, k, alpha) if posthoc == "nemenyi" else None
    return Ranking(mean_ranks, n, alpha, posthoc, friedman, tuple(pairs), ruler)
