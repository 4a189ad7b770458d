"""The verdicts on a paper's claims, as tables and as a few sentences."""

from collections import Counter
from collections.abc import Iterable

from pcc_bench.report.tables.measures import with_interval
from pcc_bench.report.tables.table import TextTable, number_format, strong_if
from pcc_bench.stats.analysis import Analysis
from pcc_bench.stats.claims import HOLDS, OUTCOMES, Verdict
from pcc_bench.stats.settings import POSTHOC_TITLES
from pcc_bench.stats.wording import NO_VALUE, grouped, paragraph, percent
from pcc_bench.text import counted

_SIZES = "An effect is a mean difference from the baseline, with its t interval over the datasets."


def by_topic(analysis: Analysis) -> dict[str, list[Verdict]]:
    return grouped((verdict.claim.topic, verdict) for verdict in analysis.verdicts)


def verdict_tables(analysis: Analysis) -> list[TextTable]:
    """One for each topic, so that each fits a printed page."""
    header, tables = ["Claim", "Paper", "Ours", "Largest effect", "Rule", "Verdict"], []
    for n, (topic, verdicts) in enumerate(by_topic(analysis).items(), 1):
        rows = [_row(analysis, verdict) for verdict in verdicts]
        note = paragraph(*_describe_basis(analysis, verdicts), *_provisional(verdicts), _SIZES)
        title = f"Claims: {topic}"
        tables.append(TextTable(f"claims_{n}", title, header, rows, note, is_prose=True))
    return tables


def _row(analysis: Analysis, verdict: Verdict) -> list[str]:
    claim, size = verdict.claim, describe_size(analysis, verdict) or NO_VALUE
    decision = strong_if(verdict.outcome == HOLDS, outcome(verdict))
    return [claim.says, claim.paper, our_value(verdict), size, claim.rule.describe(), decision]


def outcome(verdict: Verdict) -> str:
    return verdict.outcome + (" (provisional)" if verdict.provisional else "")


def describe_size(analysis: Analysis, verdict: Verdict) -> str:
    """For instance: `PCC-12 against CC, Micro F: −0.0120 [−0.0300, +0.0060], median −0.0010`."""
    if (size := verdict.size) is None or analysis.claims is None:
        return ""
    scores, effect = size.scores, size.effect
    in_units = number_format(analysis.comparisons[scores.key], [effect.difference.mean], "+")
    show = percent if scores.timing else in_units
    estimate = effect.variation if scores.timing else effect.difference
    values = f"{with_interval(estimate, show)}, median {show(estimate.median)}"
    text = f"{effect.method} against {analysis.claims.baseline}, {scores.title}: {values}"
    if not size.datasets:
        return text
    change = "loss" if (estimate.mean < 0) != scores.lower_is_better else "gain"
    counts = ", ".join(str(analysis.datasets[name]["labels"]) for name in size.datasets)
    noun = "targets" if analysis.is_regression else "labels"
    where = f"{', '.join(size.datasets)} ({counts} {noun})"
    return f"{text}; {size.share:.0%} of the {change} is on {where}"


def _provisional(verdicts: Iterable[Verdict]) -> list[str]:
    counts = Counter(reason for verdict in verdicts for reason in verdict.provisional)
    listed = "; ".join(f"{counted(n, 'verdict')} from {reason}" for reason, n in counts.items())
    return [f"Provisional: {listed}."] if counts else []


def our_value(verdict: Verdict) -> str:
    if verdict.projection:
        return f"{verdict.ours} (projected: {verdict.projection})"
    if changed := _changed(verdict):
        return f"{verdict.ours} (with F's 0/0 as 0: {changed.ours}; {changed.outcome})"
    return verdict.ours


def verdict_summary(analysis: Analysis, full: bool = True) -> list[str]:
    """The count of each outcome, then whatever qualifies them."""
    claims, verdicts = analysis.claims, analysis.verdicts
    if claims is None:
        return []
    counts = ", ".join(f"{name}: {sum(v.outcome == name for v in verdicts)}" for name in OUTCOMES)
    count = f"{counted(len(verdicts), 'claim')}; {counts}."
    basis = _describe_basis(analysis, verdicts)
    if not full:
        return [paragraph(count, *basis[:1], *_provisional(verdicts))]
    tests = (
        "Tests are judged by their decision under the paper's settings: Friedman, then "
        f"{POSTHOC_TITLES[claims.posthoc]}, at α = {claims.alpha:g}."
    )
    sentences = [count, *basis, *_provisional(verdicts), tests]
    if any(verdict.with_zero_f for verdict in verdicts):
        changes = [f"“{v.claim.says}” ({c.outcome})" for v in verdicts if (c := _changed(v))]
        listed = f"{counted(len(changes), 'verdict')}: {'; '.join(changes)}"
        effect = listed if changes else "no verdict"
        sentences.append(f"Counting F's 0/0 as 0, as scikit-learn does, changes {effect}.")
    return sentences


def _describe_basis(analysis: Analysis, verdicts: Iterable[Verdict]) -> list[str]:
    """Say how the datasets behind these verdicts differ from the paper's."""
    assert analysis.claims is not None
    papers, sentences = analysis.claims.datasets, []
    resting_on = grouped((v.datasets, f"“{v.claim.says}”") for v in verdicts if v.datasets)
    for place, datasets in enumerate(sorted(resting_on, key=lambda d: -len(resting_on[d]))):
        says = resting_on[datasets]
        rest = f"{' and '.join(says)} {'rests' if len(says) == 1 else 'rest'}"
        subject = rest if place else "The verdicts rest"
        sentences.append(f"{subject} on {analysis.basis(datasets)}{_against(datasets, papers)}.")
    return sentences


def _against(datasets: tuple[str, ...], papers: list[str]) -> str:
    if foreign := set(datasets).difference(papers):
        share = "none of them" if len(foreign) == len(datasets) else f"{len(foreign)} of them not"
        return f", {share} among the paper's {len(papers)}"
    if missing := [name for name in papers if name not in datasets]:
        names = f" (without {', '.join(missing)})" if len(missing) <= len(datasets) else ""
        return f", fewer than the paper's {len(papers)}{names}"
    return ", as in the paper"


def _changed(verdict: Verdict) -> Verdict | None:
    other = verdict.with_zero_f
    return other if other and other.outcome != verdict.outcome else None
