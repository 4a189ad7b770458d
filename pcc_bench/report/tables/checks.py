"""Tables that show how far the results rest on a convention or on a projection."""

from pcc_bench.measures.catalog import ZERO_CONVENTION
from pcc_bench.report.tables.summaries import decisions
from pcc_bench.report.tables.table import TextTable, make_table
from pcc_bench.stats import wording
from pcc_bench.stats.analysis import Analysis, Comparison
from pcc_bench.stats.averaging import TIMES
from pcc_bench.stats.timing import LONG_BUILD_S


def convention_table(analysis: Analysis) -> TextTable | None:
    """The decisions on F under both conventions for 0/0."""
    rows = [
        [usual.scores.title, value, *decisions(comparison)]
        for usual, zero in _twins(analysis)
        for value, comparison in [("1", usual), ("0", zero)]
    ]
    if not rows:
        return None
    changed = changed_by_zero_f(analysis)
    notes = [
        "With nothing true and nothing predicted, Mulan counts F as 1 and scikit-learn as 0.",
        f"A decision changes for: {', '.join(changed)}." if changed else "No decision changes.",
    ]
    header = ["Measure", "0/0", "Friedman p", "Pairs that differ"]
    header.append(f"Equivalent to {analysis.settings.baseline}")
    return make_table("f_convention", "The two conventions for F", header, rows, notes, (3, 4))


def changed_by_zero_f(analysis: Analysis) -> list[str]:
    return [a.scores.title for a, b in _twins(analysis) if _outcome(a) != _outcome(b)]


def _twins(analysis: Analysis) -> list[tuple[Comparison, Comparison]]:
    if analysis.convention != "mulan":
        return []
    found = {key: c for key, c in analysis.comparisons.items() if not c.scores.means.empty}
    return [(found[a], found[b]) for a, b in ZERO_CONVENTION.items() if a in found and b in found]


def _outcome(comparison: Comparison) -> object:
    ranking = comparison.ranking
    return ranking.rejects, ranking.wins, [effect.equivalent for effect in comparison.effects]


def gap_table(analysis: Analysis) -> TextTable | None:
    """How far measured build times lie above projected ones, in the jobs that have both."""
    if analysis.runs.empty:
        return None
    runs = analysis.runs[analysis.runs["timing"] == "measured"]
    runs = runs.dropna(subset=["build_s", "ideal_build_s"])
    if runs.empty:
        return None
    rows = []
    for method, jobs in runs.groupby("method", sort=False):
        means = jobs.groupby("dataset")[["prepare_s", *TIMES]].mean()
        gaps = means["build_s"] / means["ideal_build_s"] - 1
        long = gaps[means["build_s"] > LONG_BUILD_S]
        share = means["prepare_s"] / (means["prepare_s"] + means["build_s"])
        cells = [len(gaps), wording.percent(gaps.median()), len(long)]
        cells += [wording.percent(long.median()), f"{share.median():.0%}"]
        rows.append([str(cell) for cell in (method, *cells)])
    header = ["Method", "Datasets", "Gap", "Over 50 ms", "Their gap", "Preparation"]
    notes = [
        "Gap is (measured − projected) / projected, without preparation: the overhead that a "
        "projection leaves out. Preparation is its share of the build time that the other tables "
        "compare. All are medians over datasets."
    ]
    return make_table("time_gap", "Measured against projected build time", header, rows, notes)


def check_tables(analysis: Analysis) -> list[TextTable]:
    return [table for table in (gap_table(analysis), convention_table(analysis)) if table]
