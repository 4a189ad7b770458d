"""The tables that span all measures of a study."""

import math

from pcc_bench.report import captions
from pcc_bench.report.tables.numbers import number_format
from pcc_bench.report.tables.table import TextTable, make_table, strong_if
from pcc_bench.stats import wording
from pcc_bench.stats.analysis import Analysis, Comparison
from pcc_bench.stats.settings import POSTHOC_TITLES
from pcc_bench.stats.significance.ranking import Ranking
from pcc_bench.text import counted

_LONGEST_FINDING = 140  # characters


def summary_tables(analysis: Analysis) -> list[TextTable]:
    """Methods × measures; with DNFs, once more on the datasets that every method finished."""
    columns = summary_columns(analysis)
    tables = [summary_table(analysis)] if columns else []
    if any(c.finished and c.finished.n_datasets for c in columns):
        tables.append(summary_table(analysis, finished_only=True))
    return tables


def summary_columns(analysis: Analysis) -> list[Comparison]:
    """The headline measures, and the total time if every method has one of the same kind."""
    measures = [c for c in analysis.headline if not c.scores.timing]
    methods = list(measures[0].scores.all_means.columns) if measures else []
    times = [c for c in analysis.headline if c.scores.timing and "total" in c.scores.key]
    return measures + [c for c in times if methods and c.scores.has(methods)][:1]


def summary_table(
    analysis: Analysis, finished_only: bool = False, both_ranks: bool = False
) -> TextTable:
    """`both_ranks` puts the ranks on the datasets that every method finished beside the others."""
    columns = summary_columns(analysis)
    rankings = [c.finished if finished_only and c.finished else c.ranking for c in columns]
    cells = [_summary_cells(analysis, c, finished_only, both_ranks) for c in columns]
    rows = [[method, *(column[method] for column in cells)] for method in cells[0]]
    footer = []
    if len({ranking.n_datasets for ranking in rankings}) > 1:
        footer.append(["Datasets", *(str(ranking.n_datasets) for ranking in rankings)])
    if any(ranking.friedman for ranking in rankings):
        footer.append(["Friedman p", *map(_friedman_p, rankings)])

    first = max(columns, key=lambda c: c.ranking.n_datasets)
    scores, finished = first.scores, first.finished
    datasets = (scores.means.dropna() if finished_only else scores.means).index
    if datasets.empty:
        cell = f"Means over {analysis.basis(scores.untested.index)}, none complete and none tested."
    elif len(datasets) == 1:
        cell = f"Mean ± standard deviation on {datasets[0]}, with the rank in brackets."
        cell += " Generated data." if datasets[0] in analysis.generated else ""
    else:
        cell = f"Mean over {analysis.basis(datasets)}, with the mean rank in brackets."
    notes = [cell, "The best rank is marked; ↓ means that lower is better."]
    if finished and not finished.n_datasets:
        notes.append("No dataset was finished by every method.")
    elif finished and both_ranks:
        notes.append(f"The second rank is on the {finished.n_datasets} that every method finished.")
    elif finished and not finished_only:
        notes.append(captions.describe_dnf(scores))
    notes += [captions.TIME_LIMIT_REMARK] if finished and not both_ranks else []
    if analysis.is_regression and len(datasets) > 1:
        notes.append("Errors in the targets' units mix scales; trust the ranks.")
    notes += [
        captions.describe_convention(analysis),
        *(columns[-1].scores.notes if columns[-1].scores.timing else ()),
    ]
    header = ["Method", *map(_column_title, columns)]
    key, title = "summary", "Methods and measures"
    if finished_only:
        key, title = "summary_finished", f"{title}, on the datasets that every method finished"
    return make_table(key, title, header, rows, notes, footer=footer)


def _column_title(comparison: Comparison) -> str:
    scores = comparison.scores
    if scores.timing:
        return f"{str(scores.timing_title).capitalize()} ms ↓"
    return scores.title + (" ↓" if scores.lower_is_better else "")


def _summary_cells(
    analysis: Analysis, comparison: Comparison, finished_only: bool, both_ranks: bool
) -> dict[str, str]:
    scores, finished = comparison.scores, comparison.finished
    table = scores.untested if scores.means.empty else scores.means
    table = table.dropna() if finished_only else table
    ranks = (finished if finished_only and finished else comparison.ranking).mean_ranks
    second = finished.mean_ranks if both_ranks and finished else {}
    means = dict(zip(table.columns, table.mean(skipna=False), strict=True))
    show, cells = number_format(analysis, scores, means.values()), {}
    deviations = {}
    if len(table) == 1 and scores.deviations is not None:
        deviations = scores.deviations.T[table.index[0]].to_dict()
    for method, mean in means.items():
        gaps = (scores.gaps.get((dataset, method)) for dataset in table.index)
        text = next(filter(None, gaps), None) or show(mean, deviations.get(method, math.nan))
        places = [
            f"{r[method]:{'g' if len(table) == 1 else '.2f'}}"
            for r in (ranks, second)
            if method in r
        ]
        is_best = method in ranks and ranks[method] == min(ranks.values())
        cells[method] = strong_if(is_best, text + (f" ({'; '.join(places)})" if places else ""))
    return cells


def findings(analysis: Analysis) -> list[str]:
    """Which methods differ in the summary's measures: the control's pairs, if there is one."""
    titles_for: dict[str, list[str]] = {}
    for c in summary_columns(analysis):
        pairs = c.against_control if analysis.settings.control else c.ranking.pairs
        wins = [(pair.winner, pair.loser) for pair in pairs if pair.winner]
        finding = c.ranking.caveat or wording.who_beats_whom(wins)
        if len(finding) > _LONGEST_FINDING and not analysis.settings.control:
            best = min(c.ranking.mean_ranks, key=c.ranking.mean_ranks.__getitem__)
            beaten = counted(sum(winner == best for winner, _ in wins), "method")
            finding = (
                f"{best} ranks first and beats {beaten}; {len(wins)} of {len(pairs)} pairs differ"
            )
        titles_for.setdefault(finding, []).append(c.scores.heading)
    return [f"{', '.join(titles)}: {finding}." for finding, titles in titles_for.items()]


def describe_tests(analysis: Analysis, control: str | None = None) -> str:
    settings = analysis.settings
    rankings = [c.ranking for c in analysis.shown]
    tests = []
    if any(r.friedman for r in rankings) or not any(r.n_resamples for r in rankings):
        tests.append(f"Friedman, then {'Holm' if control else POSTHOC_TITLES[settings.posthoc]}")
    if any(ranking.n_resamples for ranking in rankings):
        tests.append(f"On one dataset, the {captions.RESAMPLED_TEST}, then Holm")
    return (
        f"{'. '.join(tests)}{f' against {control}' if control else ''}, at α = {settings.alpha:g}"
    )


def overview_table(analysis: Analysis) -> TextTable:
    settings = analysis.settings
    header = ["Measure", "Datasets", "Best mean rank", "Friedman p", "Pairs that differ"]
    header.append(f"Equivalent to {settings.baseline}")
    rows = [
        [c.scores.heading, str(c.ranking.n_datasets), _leaders(c), *decisions(c)]
        for c in analysis.shown
    ]
    generated = analysis.generated & {d for c in analysis.shown for d in c.scores.means.index}
    notes = [
        f"{describe_tests(analysis)}; equivalence within ±{settings.margin:g}.",
        captions.describe_convention(analysis),
        f"Generated data: {counted(len(generated), 'dataset')}." if generated else "",
        *(_why_absent(c) for c in analysis.comparisons.values() if c.scores.all_means.empty),
    ]
    return make_table("overview", "Overview", header, rows, notes, prose=(2, 4, 5))


def _leaders(comparison: Comparison) -> str:
    ranks = comparison.ranking.mean_ranks
    best = min(ranks.values(), default=None)
    return ", ".join(method for method, rank in ranks.items() if rank == best)


def _friedman_p(ranking: Ranking) -> str:
    p = wording.p_value(ranking.friedman.p) if ranking.friedman else wording.NO_VALUE
    return strong_if(ranking.rejects, p)


def decisions(comparison: Comparison) -> list[str]:
    ranking, effects = comparison.ranking, comparison.effects
    equivalent = ", ".join(effect.method for effect in effects if effect.equivalent)
    if len(effects) > 2 and all(effect.equivalent for effect in effects):
        equivalent = "all"
    tested = any(effect.equivalent is not None for effect in effects)
    differ = ranking.caveat or wording.who_beats_whom(ranking.wins)
    if len(differ) > _LONGEST_FINDING:
        differ = f"{len(ranking.wins)} of {len(ranking.pairs)}"
    return [
        _friedman_p(ranking),
        differ,
        equivalent or ("none shown" if tested else wording.NO_VALUE),
    ]


def _why_absent(comparison: Comparison) -> str:
    scores = comparison.scores
    return " ".join([f"{scores.heading} has no values.", *captions.describe_gaps(scores)])
