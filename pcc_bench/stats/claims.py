"""A paper's claims, the rules that decide them, and the verdicts. Rules count in per cent."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import AfterValidator, Field, ValidationError, ValidationInfo, field_validator

from pcc_bench.config.yaml_file import read_yaml
from pcc_bench.errors import InputError
from pcc_bench.measures.catalog import MEASURES, REGRESSION_MEASURES, ZERO_CONVENTION
from pcc_bench.paths import bundled
from pcc_bench.stats.differences import Effect, measure_effects
from pcc_bench.stats.jobs import TIMES, FinishedJobs, slowdowns
from pcc_bench.stats.ranking import Ranking, rank_methods
from pcc_bench.stats.scores import Scores, round_off
from pcc_bench.stats.settings import POSTHOC_TITLES
from pcc_bench.stats.wording import grouped, p_value, percent, who_beats_whom
from pcc_bench.text import counted
from pcc_bench.validation import Section, explain, one_of

OUTCOMES = HOLDS, FAILS, NOT_MEASURABLE = "holds", "does not hold", "not measurable here"
_FEW_DATASETS = 3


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
    claims: "Claims"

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
        if (ranking := rank_methods(gains, self.claims.alpha, self.claims.posthoc)).caveat:
            raise NotMeasurableError(ranking.caveat)
        return ranking, gains.index

    def variations(self, methods: list[str]) -> pd.DataFrame:
        baseline = self.claims.baseline
        scores = self.scores([baseline, *methods])
        if (table := scores.variations(baseline)[methods].dropna()).empty:
            dnf = " or a method did not finish" if scores.has_dnf else ""
            raise NotMeasurableError(f"{baseline} scores 0{dnf} on every dataset")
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
        method = evidence.claims.baseline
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
        among = ranking.wins if self.among is None else self.among
        wins = [pair for pair in ranking.wins if pair in among or pair[::-1] in among]
        return Finding(set(wins) == set(self.wins), who_beats_whom(wins), datasets)

    def describe(self) -> str:
        return "the same pairs differ"


Rule = Annotated[
    BuildShare | Reduction | Variation | Signs | Falls | FriedmanDecision | PairDecisions,
    Field(discriminator="kind"),
]


def _listed(values: "pd.Series[float]") -> str:
    return f"{', '.join(map(percent, values))} for {', '.join(values.index)}"


class Claim(Section):
    """It holds if its rule holds in every one of its measures."""

    topic: str
    says: str
    central: bool = False
    paper: str
    measures: list[str] = Field(min_length=1)
    rule: Rule

    @field_validator("measures")
    @classmethod
    def _known(cls, measures: list[str], info: ValidationInfo) -> list[str]:
        known = [*MEASURES, *REGRESSION_MEASURES, "build_s", "total_s", *(info.context or ())]
        return [one_of("measure", key, dict.fromkeys(known)) for key in measures]


class Claims(Section):
    source: str
    alpha: float = Field(gt=0, lt=1)
    posthoc: Annotated[str, AfterValidator(lambda x: one_of("post-hoc test", x, POSTHOC_TITLES))]
    baseline: str
    folds: int = Field(default=1, ge=1)  # a verdict from fewer folds or seeds is provisional
    seeds: int = Field(default=1, ge=1)
    datasets: list[str]
    claims: list[Claim] = Field(min_length=1)


class EffectSize(NamedTuple):
    """A claim's largest effect, and the few datasets that hold most of it, if there are such."""

    scores: Scores
    effect: Effect
    datasets: list[str]
    share: float  # theirs, of all the differences that point the way of the mean


@dataclass
class Verdict:
    claim: Claim
    outcome: str  # one of OUTCOMES
    ours: str  # our value, or why there is none
    datasets: tuple[str, ...] = ()  # that the outcome rests on
    size: EffectSize | None = None
    provisional: tuple[str, ...] = ()  # the reasons
    projection: str | None = None  # from projected times, where there are no measured ones
    with_zero_f: "Verdict | None" = None  # under the other convention for F


def claims_path(source: str, study_folder: Path) -> Path:
    """`source` is a file relative to the study's folder, or the name of packaged claims."""
    if Path(source).suffix:
        return study_folder / source
    return bundled("configs") / "claims" / f"{source}.yaml"


def load_claims(path: Path, study_measures: Iterable[str] = ()) -> Claims:
    try:
        return Claims.model_validate(read_yaml(path), context=list(study_measures))
    except ValidationError as failure:
        raise InputError(f"{path}: {explain(failure)}") from None


def judge(claims: Claims, claim: Claim, scores: dict[str, Scores], jobs: FinishedJobs) -> Verdict:
    verdict = _judge(claims, claim, scores, claim.measures)
    ideal = [f"ideal_{key}" if key in TIMES else key for key in claim.measures]
    zero_f = [ZERO_CONVENTION.get(key, key) for key in claim.measures]
    if verdict.outcome != NOT_MEASURABLE:
        verdict.provisional = _why_provisional(claims, verdict, jobs)
        if zero_f != claim.measures and jobs.study.info["convention"] == "mulan":
            verdict.with_zero_f = _judge(claims, claim, scores, zero_f)
    elif (projected := _judge(claims, claim, scores, ideal)).outcome != NOT_MEASURABLE:
        verdict.projection = projected.ours
    return verdict


def _judge(claims: Claims, claim: Claim, scores: dict[str, Scores], keys: list[str]) -> Verdict:
    try:
        findings = {key: claim.rule.judge(Evidence(scores, key, claims)) for key in keys}
    except NotMeasurableError as reason:
        return Verdict(claim, NOT_MEASURABLE, str(reason))
    outcome = HOLDS if all(finding.holds for finding in findings.values()) else FAILS
    fewest = min((tuple(finding.datasets) for finding in findings.values()), key=len)
    # Our value in each measure, said once where measures agree.
    titles_for = grouped((finding.ours, scores[key].title) for key, finding in findings.items())
    each = [f"{', '.join(titles)}: {value}" for value, titles in titles_for.items()]
    ours = ". ".join(each if len(each) > 1 else titles_for)
    size = _largest_effect(claims, claim, [scores[key] for key in keys])
    return Verdict(claim, outcome, ours, fewest, size)


def _largest_effect(claims: Claims, claim: Claim, measures: list[Scores]) -> EffectSize | None:
    """Of the claim's methods in these measures, the largest mean difference from the baseline."""
    baseline = claims.baseline
    candidates = [
        (scores, method, differences)
        for scores in measures
        for method in claim.rule.concerns()
        if method != baseline and scores.has(baseline, method)
        if len(differences := (scores.means[method] - scores.means[baseline]).dropna())
    ]
    if not candidates:
        return None
    scores, method, differences = max(candidates, key=lambda each: abs(each[2].mean()))
    pair = replace(scores, means=scores.means[[baseline, method]])
    (effect,) = measure_effects(pair, baseline, claims.alpha, margin=0)
    along = (differences * np.sign(effect.difference.mean)).clip(lower=0)
    top = along[along > 0].nlargest(_FEW_DATASETS)
    share = float(top.sum() / along.sum()) if len(top) else 0.0
    # Differences in seconds are always largest on the largest datasets.
    is_concentrated = share > 0.5 and len(along) > 3 * _FEW_DATASETS and not scores.timing
    return EffectSize(scores, effect, list(top.index) if is_concentrated else [], share)


def _why_provisional(claims: Claims, verdict: Verdict, jobs: FinishedJobs) -> tuple[str, ...]:
    folds = min(jobs.datasets[name]["folds"] for name in verdict.datasets)
    counts = [("seed", len(jobs.study.info["seeds"]), claims.seeds), ("fold", folds, claims.folds)]
    reasons = [f"{counted(n, noun)} of the protocol's {due}" for noun, n, due in counts if n < due]
    if set(TIMES).intersection(verdict.claim.measures):
        if slowdowns(jobs.tested):
            reasons.append("a machine that seems to have been busy")
        if jobs.beyond_physical_cores(jobs.tested).keys() & verdict.claim.rule.concerns():
            reasons.append("more workers than physical cores")
    return tuple(reasons)
