"""The tables that span all measures of a study."""

from pcc_bench.measures.catalog import ZERO_CONVENTION
from pcc_bench.report.tables.measures import describe_gaps
from pcc_bench.report.tables.table import TextTable, make_table, strong_if
from pcc_bench.stats import wording
from pcc_bench.stats.analysis import LONG_BUILD_S, Analysis, Comparison
from pcc_bench.stats.scores import TIMES
from pcc_bench.stats.settings import POSTHOC_TITLES
from pcc_bench.text import counted


def overview_table(analysis: Analysis) -> TextTable:
    settings = analysis.settings
    header = ["Measure", "Datasets", "Best mean rank", "Friedman p", "Pairs that differ"]
    header.append(f"Equivalent to {settings.baseline}")
    rows = [
        [c.scores.heading, str(c.ranking.n_datasets), _leaders(c), *_decisions(c)]
        for c in analysis.shown
    ]
    generated = analysis.generated & {d for c in analysis.shown for d in c.scores.means.index}
    notes = [
        f"Friedman, then {POSTHOC_TITLES[settings.posthoc]}, at α = {settings.alpha:g}; "
        f"equivalence within ±{settings.margin:g}.",
        "Ideal times are a projection." if analysis.study else "",
        f"Generated data: {counted(len(generated), 'dataset')}." if generated else "",
        *(_why_absent(c) for c in analysis.comparisons.values() if c.scores.means.empty),
    ]
    return make_table("overview", "Overview", header, rows, notes, prose=(2, 4, 5))


def _leaders(comparison: Comparison) -> str:
    ranks = comparison.ranking.mean_ranks
    best = min(ranks.values(), default=None)
    return ", ".join(method for method, rank in ranks.items() if rank == best)


def _decisions(comparison: Comparison) -> list[str]:
    ranking, effects = comparison.ranking, comparison.effects
    p = wording.p_value(ranking.friedman.p) if ranking.friedman else wording.NO_VALUE
    equivalent = ", ".join(effect.method for effect in effects if effect.equivalent)
    if len(effects) > 2 and all(effect.equivalent for effect in effects):
        equivalent = "all"
    tested = any(effect.equivalent is not None for effect in effects)
    return [
        strong_if(ranking.rejects, p),
        ranking.caveat or wording.who_beats_whom(ranking.wins),
        equivalent or ("none shown" if tested else wording.NO_VALUE),
    ]


def _why_absent(comparison: Comparison) -> str:
    scores = comparison.scores
    return " ".join([f"{scores.heading} has no values.", *describe_gaps(scores)])


def convention_table(analysis: Analysis) -> TextTable | None:
    """The decisions on F under both conventions for 0/0."""
    rows, changed = [], []
    for key, zero_key in ZERO_CONVENTION.items():
        usual, zero = analysis.comparisons.get(key), analysis.comparisons.get(zero_key)
        if usual is None or zero is None or usual.scores.means.empty:
            continue
        rows += [[usual.scores.title, n, *_decisions(c)] for n, c in [("1", usual), ("0", zero)]]
        if _outcome(usual) != _outcome(zero):
            changed.append(usual.scores.title)
    if not rows:
        return None
    notes = [
        "With nothing true and nothing predicted, Mulan counts F as 1 and scikit-learn as 0.",
        f"A decision changes for: {', '.join(changed)}." if changed else "No decision changes.",
    ]
    header = ["Measure", "0/0", "Friedman p", "Pairs that differ"]
    header.append(f"Equivalent to {analysis.settings.baseline}")
    return make_table("f_convention", "The two conventions for F", header, rows, notes, (3, 4))


def _outcome(comparison: Comparison) -> object:
    ranking = comparison.ranking
    return ranking.rejects, ranking.wins, [effect.equivalent for effect in comparison.effects]


def gap_table(analysis: Analysis) -> TextTable | None:
    """How far measured build times lie above ideal ones, in the jobs that have both."""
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
        "Gap is (measured − ideal) / ideal, without preparation: the overhead that a projection "
        "leaves out. Preparation is its share of the build time that the other tables compare; "
        "no method does it in parallel. All are medians over datasets."
    ]
    return make_table("time_gap", "Measured against ideal build time", header, rows, notes)


def check_tables(analysis: Analysis) -> list[TextTable]:
    return [table for table in (gap_table(analysis), convention_table(analysis)) if table]
