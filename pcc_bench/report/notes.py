"""What a reader must know about a whole analysis before trusting its numbers."""

import textwrap

from pcc_bench.measures.catalog import MEASURES, ZERO_CONVENTION, depends_on_convention
from pcc_bench.report.captions import TIME_LIMIT_REMARK, describe_gaps
from pcc_bench.report.tables.checks import changed_by_zero_f
from pcc_bench.stats import timing, wording
from pcc_bench.stats.analysis import Analysis
from pcc_bench.store import records
from pcc_bench.store.study import Study
from pcc_bench.text import counted

_MOST_NAMED = 4


def failures(analysis: Analysis) -> list[str]:
    """A line for each method that failed, then what that does to the tests."""
    if (study := analysis.study) is None:
        return []
    lines = [f"Failed: {line}" for line in _by_method(study, records.FAILED)]
    advice = " --without METHOD tests the other methods on them." if lines else ""
    if study.incomplete:
        lines.append(f"Left out of the tests: {wording.by_reason(study.incomplete)}.{advice}")
    if analysis.runs.empty:
        lines.append("No dataset is complete, so there is nothing to test yet.")
    return lines


def remarks(analysis: Analysis) -> list[str]:
    notes = [f"Without {', '.join(analysis.without)}, as asked."] if analysis.without else []
    if (study := analysis.study) is not None:
        if stopped := _by_method(study, records.DNF):
            notes.append(f"DNF, and ranked last there: {' '.join(stopped)} {TIME_LIMIT_REMARK}")
        notes += _convention_notes(analysis) + _time_notes(analysis)
    return [*notes, *analysis.notes]


def measure_remarks(analysis: Analysis) -> list[str]:
    """What the tables of single measures say under them, for output that lacks those tables."""
    titles_for: dict[str, list[str]] = {}
    for scores in (c.scores for c in analysis.comparisons.values() if not c.scores.timing):
        for sentence in describe_gaps(scores):
            titles_for.setdefault(sentence, []).append(scores.title)
    return [
        f"{', '.join(titles) if len(titles) <= _MOST_NAMED else f'{len(titles)} measures'}: {text}"
        for text, titles in titles_for.items()
    ]


def _by_method(study: Study, status: str) -> list[str]:
    lines = []
    for method, jobs in study.runs[study.runs["status"] == status].groupby("method", sort=False):
        datasets, errors = jobs["dataset"].unique(), jobs["error"].dropna().unique()
        where = ", ".join(datasets) if len(datasets) <= _MOST_NAMED else f"{len(datasets)} datasets"
        cause = textwrap.shorten(errors[0], 200).rstrip(".") if len(errors) else "no cause stored"
        others = (
            f"; {counted(len(errors) - 1, 'other cause')} in runs.csv" if len(errors) > 1 else ""
        )
        lines.append(f"{method} on {where} ({cause}{others}).")
    return lines


def _convention_notes(analysis: Analysis) -> list[str]:
    if analysis.convention != "mulan":
        return []
    notes = []
    # Labels that are never predicted are common, and so are scores within 1e-6 of each other.
    measures = {c.scores.key: c.scores.title for c in analysis.headline}
    with_twin = [key for key, twin in ZERO_CONVENTION.items() if twin in analysis.comparisons]
    keys = [k for k in measures if depends_on_convention(k) and not k.startswith("micro_")]
    by_labels = [k for k in keys if k in MEASURES and MEASURES[k].needs == "labels"]
    if ranked := [measures[key] for key in keys if key not in by_labels]:
        notes.append(
            f"{', '.join(ranked)}: Mulan's convention ties scores within 1e-6, which punishes "
            'confident models. "convention: sklearn" in the config does not.'
        )
    if counts := [measures[key] for key in by_labels if key not in with_twin]:
        notes.append(
            f"{', '.join(counts)}: Mulan's convention can count 0/0 as 1, where "
            "scikit-learn counts 0. That matters with rare labels, or rows that have none."
        )
    if changed := changed_by_zero_f(analysis):
        notes.append(
            f"{', '.join(changed)}: the convention matters, since a decision changes with 0/0 "
            "counted as 0, as in scikit-learn."
        )
    return notes


def _time_notes(analysis: Analysis) -> list[str]:
    runs, notes = analysis.runs, []
    for kind, meaning in [
        ("simulated", "Simulated, with more workers than cores"),
        ("shared", "Run beside other work"),
    ]:
        if methods := list(runs.loc[runs["timing"] == kind, "method"].unique()):
            named = (
                "all methods" if len(methods) == runs["method"].nunique() else ", ".join(methods)
            )
            notes.append(
                f"{meaning}: {named}. The scores of those jobs are real; their times are ranked "
                "only as projected times, which have no overhead in them."
            )
    if slow := timing.slowdowns(runs):
        factors = ", ".join(f"{method} {factor:.1f} times" for method, factor in slow.items())
        notes.append(
            f"Measured builds took longer than projected: {factors}. If the machine was busy, "
            "measure again on an idle one before trusting the measured times."
        )
    return notes
