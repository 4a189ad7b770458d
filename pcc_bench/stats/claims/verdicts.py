"""A paper's claims, read from YAML, and a verdict on each."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError, field_validator

from pcc_bench.config.yaml_file import read_yaml
from pcc_bench.errors import InputError
from pcc_bench.measures.catalog import MEASURES, ZERO_CONVENTION
from pcc_bench.paths import bundled
from pcc_bench.stats.claims.rules import Evidence, Finding, NotMeasurableError, Rule
from pcc_bench.stats.scores import TIMES, Scores
from pcc_bench.stats.settings import POSTHOC_TITLES
from pcc_bench.validation import Section, explain, one_of

Outcome = Literal["holds", "does not hold", "not measurable here"]
OUTCOMES: tuple[Outcome, ...] = ("holds", "does not hold", "not measurable here")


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
    def _known(cls, measures: list[str]) -> list[str]:
        return [one_of("measure", key, [*MEASURES, "build_s", "total_s"]) for key in measures]


class Claims(Section):
    source: str
    alpha: float = Field(gt=0, lt=1)
    posthoc: str
    baseline: str
    datasets: list[str]
    claims: list[Claim] = Field(min_length=1)

    @field_validator("posthoc")
    @classmethod
    def _known(cls, posthoc: str) -> str:
        return one_of("post-hoc test", posthoc, POSTHOC_TITLES)


@dataclass(frozen=True)
class Verdict:
    claim: Claim
    outcome: Outcome
    ours: str  # our value, or why there is none
    datasets: tuple[str, ...] = ()  # that the outcome rests on
    projection: str | None = None  # from ideal times, where there are no measured ones
    with_zero_f: "Verdict | None" = None  # under the other convention for F


def claims_path(source: str, study_folder: Path) -> Path:
    """`source` is a file relative to the study's folder, or the name of packaged claims."""
    if Path(source).suffix:
        return study_folder / source
    return bundled("configs") / "claims" / f"{source}.yaml"


def load_claims(path: Path) -> Claims:
    try:
        return Claims.model_validate(read_yaml(path))
    except ValidationError as failure:
        raise InputError(f"{path}: {explain(failure)}") from None


def judge_claims(claims: Claims, scores: dict[str, Scores]) -> list[Verdict]:
    verdicts = []
    for claim in claims.claims:
        verdict = _judge(claims, claim, scores, claim.measures)
        ideal = [f"ideal_{key}" if key in TIMES else key for key in claim.measures]
        if verdict.outcome == "not measurable here" and ideal != claim.measures:
            projected = _judge(claims, claim, scores, ideal)
            if projected.outcome != "not measurable here":
                verdict = replace(verdict, projection=projected.ours)
        zero_f = [ZERO_CONVENTION.get(key, key) for key in claim.measures]
        if verdict.outcome != "not measurable here" and zero_f != claim.measures:
            verdict = replace(verdict, with_zero_f=_judge(claims, claim, scores, zero_f))
        verdicts.append(verdict)
    return verdicts


def _judge(claims: Claims, claim: Claim, scores: dict[str, Scores], keys: list[str]) -> Verdict:
    settings = claims.baseline, claims.alpha, claims.posthoc
    try:
        findings = {key: claim.rule.judge(Evidence(scores, key, *settings)) for key in keys}
    except NotMeasurableError as reason:
        return Verdict(claim, "not measurable here", str(reason))
    holds = all(finding.holds for finding in findings.values())
    fewest = min((finding.datasets for finding in findings.values()), key=len)
    ours = _joined({scores[key].title: finding for key, finding in findings.items()})
    return Verdict(claim, "holds" if holds else "does not hold", ours, tuple(fewest))


def _joined(findings: dict[str, Finding]) -> str:
    """Our value in each measure, said once where measures agree."""
    titles_for: dict[str, list[str]] = {}
    for title, finding in findings.items():
        titles_for.setdefault(finding.ours, []).append(title)
    if len(titles_for) == 1:
        return next(iter(titles_for))
    return ". ".join(f"{', '.join(titles)}: {ours}" for ours, titles in titles_for.items())
