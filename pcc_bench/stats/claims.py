"""A paper's claims, read from YAML, and a verdict on each."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import AfterValidator, Field, ValidationError, ValidationInfo, field_validator

from pcc_bench.config.yaml_file import read_yaml
from pcc_bench.errors import InputError
from pcc_bench.measures.catalog import MEASURES, REGRESSION_MEASURES, ZERO_CONVENTION
from pcc_bench.paths import bundled
from pcc_bench.stats.claim_rules import Evidence, NotMeasurableError, Rule
from pcc_bench.stats.differences import Effect, measure_effects
from pcc_bench.stats.jobs import TIMES, FinishedJobs, slowdowns
from pcc_bench.stats.scores import Scores
from pcc_bench.stats.settings import POSTHOC_TITLES
from pcc_bench.stats.wording import grouped
from pcc_bench.text import counted
from pcc_bench.validation import Section, explain, one_of

OUTCOMES = HOLDS, FAILS, NOT_MEASURABLE = "holds", "does not hold", "not measurable here"
_FEW_DATASETS = 3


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
    settings = claims.baseline, claims.alpha, claims.posthoc
    try:
        findings = {key: claim.rule.judge(Evidence(scores, key, *settings)) for key in keys}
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
