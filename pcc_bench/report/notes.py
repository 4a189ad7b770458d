"""The sentences on a whole analysis: what it found, and what to know before trusting that."""

import textwrap

from pcc_bench.measures.catalog import ZERO_CONVENTION
from pcc_bench.report.captions import RESAMPLED_TEST, TIME_LIMIT_REMARK, describe_left_out
from pcc_bench.stats.analysis import Analysis, Comparison
from pcc_bench.stats.jobs import slowdowns, wall_times
from pcc_bench.stats.ranking import Ranking
from pcc_bench.stats.settings import POSTHOC_TITLES
from pcc_bench.stats.wording import by_reason, grouped, who_beats_whom
from pcc_bench.store import records
from pcc_bench.store.study import Study
from pcc_bench.text import counted

_MOST_NAMED = 4
_LONGEST_FINDING = 140  # characters
_NOT_MEASURED = {
    "simulated": "Simulated, with more workers than cores",
    "shared": "Run beside other work",
}


def failures(analysis: Analysis) -> list[str]:
    """A line for each method that failed, then what that does to the tests."""
    if (study := analysis.study) is None:
        return []
    lines = [f"Failed: {line}" for line in _by_method(study, records.FAILED)]
    advice = " --without METHOD tests the other methods on them." if lines else ""
    if study.incomplete:
        lines.append(f"Left out of the tests: {by_reason(study.incomplete)}.{advice}")
    if analysis.runs.empty:
        lines.append("No dataset is complete, so there is nothing to test yet.")
    return lines


def remarks(analysis: Analysis, with_measures: bool = True) -> list[str]:
    """`with_measures` adds what the tables of single measures say under them."""
    without = analysis.settings.without
    notes = [f"Without {', '.join(without)}, as asked."] if without else []
    if (study := analysis.study) is not None:
        if stopped := _by_method(study, records.DNF):
            notes.append(f"DNF, and ranked last there: {' '.join(stopped)} {TIME_LIMIT_REMARK}")
        notes += _convention_notes(analysis) + _time_notes(analysis)
    if analysis.settings.bayes and not any(c.bayes for c in analysis.comparisons.values()):
        notes.append("No Bayesian test: it takes two methods and two datasets.")
    return [*notes, *analysis.notes, *(_measure_remarks(analysis) if with_measures else [])]


def undrawn(analysis: Analysis) -> list[str]:
    """Why main figures are missing."""
    caveats = (c.ranking.caveat for c in analysis.measures if c.ranking.friedman is None)
    lines = [f"No diagram of ranks: {why}." for why in dict.fromkeys(caveats) if why]
    runs = analysis.runs
    if analysis.study and runs["host"].nunique() > 1 and wall_times(runs).empty:
        lines.append("No figure of time: the methods ran on different machines.")
    return lines


def _measure_remarks(analysis: Analysis) -> list[str]:
    measures = [c.scores for c in analysis.comparisons.values() if not c.scores.timing]
    titles_for = grouped((text, s.title) for s in measures for text in describe_left_out(s))
    return [f"{_named(titles, 'measures')}: {text}" for text, titles in titles_for.items()]


def _named(names: list[str], noun: str) -> str:
    return ", ".join(names) if len(names) <= _MOST_NAMED else f"{len(names)} {noun}"


def _by_method(study: Study, status: str) -> list[str]:
    lines = []
    for method, jobs in study.runs[study.runs["status"] == status].groupby("method", sort=False):
        datasets, errors = list(jobs["dataset"].unique()), jobs["error"].dropna().unique()
        cause = textwrap.shorten(errors[0], 200).rstrip(".") if len(errors) else "no cause stored"
        others = f"; {counted(len(errors) - 1, 'other cause')} in runs.csv" * (len(errors) > 1)
        lines.append(f"{method} on {_named(datasets, 'datasets')} ({cause}{others}).")
    return lines


def _convention_notes(analysis: Analysis) -> list[str]:
    def decisions(c: Comparison) -> object:
        return c.ranking.rejects, c.ranking.wins, [effect.equivalent for effect in c.effects]

    found = analysis.comparisons if analysis.convention == "mulan" else {}
    twins = [(found[a], found[b]) for a, b in ZERO_CONVENTION.items() if a in found and b in found]
    changed = ", ".join(a.scores.title for a, b in twins if decisions(a) != decisions(b))
    note = f"{changed}: a decision changes with 0/0 counted as 0, as in scikit-learn."
    return [note] if changed else []


def _time_notes(analysis: Analysis) -> list[str]:
    runs, notes = analysis.runs, []
    for kind, meaning in _NOT_MEASURED.items():
        if methods := list(runs.loc[runs["timing"] == kind, "method"].unique()):
            is_all = len(methods) == runs["method"].nunique()
            named = "all methods" if is_all else ", ".join(methods)
            notes.append(
                f"{meaning}: {named}. The scores of those jobs are real; their times are ranked "
                "only as projected times, which have no overhead in them."
            )
    if slow := slowdowns(runs):
        factors = ", ".join(f"{method} {factor:.1f} times" for method, factor in slow.items())
        notes.append(
            f"Measured builds took longer than projected: {factors}. If the machine was busy, "
            "measure again on an idle one before trusting the measured times."
        )
    return notes


def findings(analysis: Analysis) -> list[str]:
    """Which methods differ in the summary's measures: the control's pairs, if there is one."""
    tested = [c for c in analysis.summary if c.ranking.n_datasets]
    titles_for = grouped((_finding(c.decisive), c.scores.heading) for c in tested)
    return [f"{', '.join(titles)}: {finding}." for finding, titles in titles_for.items()]


def _finding(ranking: Ranking) -> str:
    ranks, pairs, wins = ranking.mean_ranks, ranking.pairs, ranking.wins
    finding = ranking.caveat or who_beats_whom(wins)
    if len(finding) <= _LONGEST_FINDING or ranking.control:
        return finding
    best = min(ranks, key=ranks.__getitem__)
    beaten = counted(sum(winner == best for winner, _ in wins), "method")
    return f"{best} ranks first and beats {beaten}; {len(wins)} of {len(pairs)} pairs differ"


def describe_tests(analysis: Analysis) -> str:
    settings, control, tests = analysis.settings, analysis.settings.control, []
    is_resampled = any(c.ranking.n_resamples for c in analysis.summary)
    if not is_resampled or any(c.ranking.friedman for c in analysis.summary):
        tests.append(f"Friedman, then {'Holm' if control else POSTHOC_TITLES[settings.posthoc]}")
    if is_resampled:
        tests.append(f"On one dataset, the {RESAMPLED_TEST}, then Holm")
    return f"{'. '.join(tests)}{control and f' against {control}'}, at α = {settings.alpha:g}"
