"""The kinds of rule that decide a claim. Values and tolerances are in per cent."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple

import pandas as pd
from pydantic import Field

from pcc_bench.stats.ranking import Ranking, rank_methods
from pcc_bench.stats.scores import Scores, round_off
from pcc_bench.stats.wording import p_value, percent, who_beats_whom
from pcc_bench.validation import Section


class NotMeasurableError(Exception):
    """The study lacks what a rule needs; the message says what."""


class Finding(NamedTuple):
    holds: bool
    ours: str
    datasets: "pd.Index[str]"  # that it rests on


@dataclass(frozen=True)
class Evidence:
    """A study's scores in the measure that a claim is about, under the claims' own settings."""

    all_scores: dict[str, Scores]
    key: str
    baseline: str
    alpha: float
    posthoc: str

    def scores(self, methods: list[str], key: str | None = None) -> Scores:
        key = key or self.key
        if (scores := self.all_scores.get(key)) is None:
            raise NotMeasurableError(f"{key} was not computed")
        if absent := [method for method in methods if not scores.has(method)]:
            lacking = f"{scores.timing_title} times" if scores.timing else "results"
            raise NotMeasurableError(f"no {lacking} for {', '.join(absent)}")
        return scores

    def ranking(self, methods: list[str]) -> tuple[Ranking, "pd.Index[str]"]:
        """Over exactly these methods: ranks change with every method added or taken away."""
        gains = self.scores(methods).gains[methods]
        if (ranking := rank_methods(gains, self.alpha, self.posthoc)).caveat:
            raise NotMeasurableError(ranking.caveat)
        return ranking, gains.index

    def variations(self, methods: list[str]) -> pd.DataFrame:
        scores = self.scores([self.baseline, *methods])
        if (table := scores.variations(self.baseline)[methods].dropna()).empty:
            dnf = " or a method did not finish" if scores.has_dnf else ""
            raise NotMeasurableError(f"{self.baseline} scores 0{dnf} on every dataset")
        return table


class _Rule(Section):
    def concerns(self) -> list[str]:
        """The methods that the claim is about."""
        return list(getattr(self, "methods", []))


class _Near(_Rule):
    value: float
    tolerance: float = Field(ge=0)

    def covers(self, fraction: float) -> bool:
        return round_off(abs(100 * fraction - self.value)) <= self.tolerance

    def describe(self) -> str:
        return f"{self.value:g} ± {self.tolerance:g}%".replace("-", "−")


class BuildShare(_Near):
    kind: Literal["build_share"]

    def judge(self, evidence: Evidence) -> Finding:
        method = evidence.baseline
        build = evidence.scores([method]).means[method]
        total = evidence.scores([method], evidence.key.replace("build", "total")).means[method]
        shares = (build / total).dropna()
        if shares.empty:
            raise NotMeasurableError(f"{method} finished no dataset")
        return Finding(self.covers(shares.mean()), f"{shares.mean():.1%}", shares.index)


class Reduction(_Near):
    kind: Literal["reduction"]
    method: str

    def concerns(self) -> list[str]:
        return [self.method]

    def judge(self, evidence: Evidence) -> Finding:
        table = evidence.variations([self.method])
        saved = -float(table[self.method].mean())
        ours = f"by {saved:.1%}" if saved >= 0 else f"{-saved:.1%} longer"
        return Finding(self.covers(saved), ours, table.index)


class Variation(_Near):
    kind: Literal["variation"]
    of: Literal["mean", "median"]
    methods: list[str] = Field(min_length=1)

    def judge(self, evidence: Evidence) -> Finding:
        table = evidence.variations(self.methods)
        values = table.mean() if self.of == "mean" else table.median()
        return Finding(all(map(self.covers, values)), _listed(values), table.index)

    def describe(self) -> str:
        return f"{self.of} {super().describe()}"


class Signs(_Rule):
    kind: Literal["signs"]
    above: list[str] = Field(min_length=1)
    not_above: list[str] = Field(default_factory=list)
    exceptions: int = 0

    def concerns(self) -> list[str]:
        return self.above + self.not_above

    def judge(self, evidence: Evidence) -> Finding:
        table = evidence.variations(self.concerns())
        means = table.mean()
        wrong = (means[self.above] <= 0).sum() + (means[self.not_above] > 0).sum()
        return Finding(bool(wrong <= self.exceptions), _listed(means), table.index)

    def describe(self) -> str:
        if self.not_above:
            rule = f"mean > 0 for {', '.join(self.above)}, not for {', '.join(self.not_above)}"
            return rule + (f", but for {self.exceptions}" if self.exceptions else "")
        return f"mean > 0 for {len(self.above) - self.exceptions} of {len(self.above)}"


class Falls(_Rule):
    kind: Literal["falls"]
    methods: list[str] = Field(min_length=2)

    def judge(self, evidence: Evidence) -> Finding:
        table = evidence.variations(self.methods)
        means = table.mean()
        return Finding(all(a > b for a, b in pairwise(means)), _listed(means), table.index)

    def describe(self) -> str:
        return "each mean below the last"


class FriedmanDecision(_Rule):
    kind: Literal["friedman"]
    methods: list[str]
    rejects: bool

    def judge(self, evidence: Evidence) -> Finding:
        ranking, datasets = evidence.ranking(self.methods)
        return Finding(ranking.rejects == self.rejects, f"p = {p_value(ranking.p)}", datasets)

    def describe(self) -> str:
        return f"Friedman {'rejects' if self.rejects else 'does not reject'}"


class PairDecisions(_Rule):
    kind: Literal["pairs"]
    methods: list[str]
    wins: list[tuple[str, str]]  # (winner, loser)
    among: list[tuple[str, str]] | None = None  # the pairs that the claim is about; None for all

    def concerns(self) -> list[str]:
        return [m for m in self.methods if self.among is None or any(m in p for p in self.among)]

    def judge(self, evidence: Evidence) -> Finding:
        ranking, datasets = evidence.ranking(self.methods)
        among = self.among
        wins = [w for w in ranking.wins if among is None or w in among or w[::-1] in among]
        return Finding(set(wins) == set(self.wins), who_beats_whom(wins), datasets)

    def describe(self) -> str:
        return "the same pairs differ"


Rule = Annotated[
    BuildShare | Reduction | Variation | Signs | Falls | FriedmanDecision | PairDecisions,
    Field(discriminator="kind"),
]


def _listed(values: "pd.Series[float]") -> str:
    return f"{', '.join(map(percent, values))} for {', '.join(values.index)}"
