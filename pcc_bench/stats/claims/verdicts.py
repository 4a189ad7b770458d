"""A verdict on each claim, with the size of the effect and what makes it provisional."""

from dataclasses import dataclass, replace
from typing import Literal

from pcc_bench.measures.catalog import ZERO_CONVENTION
from pcc_bench.stats import timing
from pcc_bench.stats.averaging import TIMES, FinishedJobs
from pcc_bench.stats.claims.file import Claim, Claims
from pcc_bench.stats.claims.rules import Evidence, Finding, NotMeasurableError
from pcc_bench.stats.effects import EffectSize, largest_effect
from pcc_bench.stats.scores import Scores
from pcc_bench.text import counted

Outcome = Literal["holds", "does not hold", "not measurable here"]
OUTCOMES: tuple[Outcome, ...] = ("holds", "does not hold", "not measurable here")


@dataclass(frozen=True)
class Verdict:
    claim: Claim
    outcome: Outcome
    ours: str  # our value, or why there is none
    datasets: tuple[str, ...] = ()  # that the outcome rests on
    size: EffectSize | None = None
    provisional: tuple[str, ...] = ()  # the reasons
    projection: str | None = None  # from projected times, where there are no measured ones
    with_zero_f: "Verdict | None" = None  # under the other convention for F


def judge_claims(
    claims: Claims, scores: dict[str, Scores], jobs: FinishedJobs
) -> tuple[Verdict, ...]:
    verdicts = []
    for claim in claims.claims:
        verdict = _judge(claims, claim, scores, claim.measures)
        ideal = [f"ideal_{key}" if key in TIMES else key for key in claim.measures]
        zero_f = [ZERO_CONVENTION.get(key, key) for key in claim.measures]
        if verdict.outcome != "not measurable here":
            verdict = replace(verdict, provisional=_why_provisional(claims, verdict, jobs))
            if zero_f != claim.measures and jobs.study.info["convention"] == "mulan":
                verdict = replace(verdict, with_zero_f=_judge(claims, claim, scores, zero_f))
        elif ideal != claim.measures:
            projected = _judge(claims, claim, scores, ideal)
            if projected.outcome != "not measurable here":
                verdict = replace(verdict, projection=projected.ours)
        verdicts.append(verdict)
    return tuple(verdicts)


def _judge(claims: Claims, claim: Claim, scores: dict[str, Scores], keys: list[str]) -> Verdict:
    settings = claims.baseline, claims.alpha, claims.posthoc
    try:
        findings = {key: claim.rule.judge(Evidence(scores, key, *settings)) for key in keys}
    except NotMeasurableError as reason:
        return Verdict(claim, "not measurable here", str(reason))
    holds = all(finding.holds for finding in findings.values())
    fewest = min((finding.datasets for finding in findings.values()), key=len)
    ours = _joined({scores[key].title: finding for key, finding in findings.items()})
    measures = [scores[key] for key in keys]
    size = largest_effect(measures, claim.rule.concerns(), claims.baseline, claims.alpha)
    return Verdict(claim, "holds" if holds else "does not hold", ours, tuple(fewest), size)


def _why_provisional(claims: Claims, verdict: Verdict, jobs: FinishedJobs) -> tuple[str, ...]:
    info, reasons = jobs.study.info, []
    folds = min(d["folds"] for d in info["datasets"] if d["name"] in verdict.datasets)
    for noun, n, wanted in [
        ("seed", len(info["seeds"]), claims.seeds),
        ("fold", folds, claims.folds),
    ]:
        reasons += [f"{counted(n, noun)} of the protocol's {wanted}"] if n < wanted else []
    if not TIMES.keys().isdisjoint(verdict.claim.measures):
        reasons += (
            ["a machine that seems to have been busy"] if timing.slowdowns(jobs.tested) else []
        )
        beyond = timing.beyond_physical_cores(jobs.tested, info)
        if any(method in beyond for method in verdict.claim.rule.concerns()):
            reasons.append("more workers than physical cores")
    return tuple(reasons)


def _joined(findings: dict[str, Finding]) -> str:
    """Our value in each measure, said once where measures agree."""
    titles_for: dict[str, list[str]] = {}
    for title, finding in findings.items():
        titles_for.setdefault(finding.ours, []).append(title)
    if len(titles_for) == 1:
        return next(iter(titles_for))
    return ". ".join(f"{', '.join(titles)}: {ours}" for ours, titles in titles_for.items())
