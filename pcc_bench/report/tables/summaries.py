"""The summary of all measures: a table, and which methods differ."""

import math

from pcc_bench.report import captions
from pcc_bench.report.tables.measures import deviations_on
from pcc_bench.report.tables.table import TextTable, make_table, number_format, strong_if
from pcc_bench.stats import wording
from pcc_bench.stats.analysis import Analysis, Comparison
from pcc_bench.stats.settings import POSTHOC_TITLES
from pcc_bench.stats.significance.ranking import Ranking
from pcc_bench.text import counted

_LONGEST_FINDING = 140  # characters


def summary_tables(analysis: Analysis) -> list[TextTable]:
    """Methods × measures; with DNFs, once more on the datasets that every method finished."""
    if not (columns := _columns(analysis)):
        return []
    tables = [_summary_table(analysis, columns, "summary", "Methods and measures")]
    if any(c.finished and c.finished.ranking.n_datasets for c in columns):
        title = "Methods and measures, on the datasets that every method finished"
        finished = [c.finished or c for c in columns]
        tables.append(_summary_table(analysis, finished, "summary_finished", title))
    return tables


def _columns(analysis: Analysis) -> list[Comparison]:
    return analysis.headline and analysis.headline + analysis.total


def _summary_table(
    analysis: Analysis, columns: list[Comparison], key: str, title: str
) -> TextTable:
    rankings, cells = [c.ranking for c in columns], [_cells(analysis, c) for c in columns]
    methods = dict.fromkeys(method for column in cells for method in column)
    rows = [[m, *(column.get(m, wording.NO_VALUE) for column in cells)] for m in methods]
    footer = []
    if len({ranking.n_datasets for ranking in rankings}) > 1:
        footer.append(["Datasets", *(str(ranking.n_datasets) for ranking in rankings)])
    if any(ranking.friedman for ranking in rankings):
        footer.append(["Friedman p", *map(_friedman_p, rankings)])

    scores = max(columns, key=lambda c: c.ranking.n_datasets).scores
    datasets = scores.means.index
    if datasets.empty:
        cell = f"Means over {analysis.basis(scores.untested.index)}, none complete and none tested."
    elif len(datasets) == 1:
        generated = " (generated)" if datasets[0] in analysis.generated else ""
        cell = f"On {datasets[0]}{generated}. {captions.describe_cell(analysis, scores)}"
    else:
        rank = "" if analysis.settings.no_ranks else ", with the mean rank in brackets"
        cell = f"Mean over {analysis.basis(datasets)}{rank}."
        if analysis.is_regression:
            cell += " Errors in the targets' units mix scales; trust the ranks."
    notes = [
        cell,
        "The best rank is marked; ↓ means that lower is better.",
        captions.describe_dnf(scores, f"A DNF ranks last. {captions.TIME_LIMIT_REMARK}"),
        captions.describe_convention(analysis),
        *(columns[-1].scores.notes if columns[-1].scores.timing else ()),
    ]
    header = ["Method", *map(_column_title, columns)]
    return make_table(key, title, header, rows, notes, footer=footer)


def _column_title(comparison: Comparison) -> str:
    scores = comparison.scores
    if scores.timing:
        return f"{str(scores.timing_title).capitalize()} ms ↓"
    return scores.title + (" ↓" if scores.lower_is_better else "")


def _cells(analysis: Analysis, comparison: Comparison) -> dict[str, str]:
    scores, ranks = comparison.scores, comparison.ranking.mean_ranks
    table = scores.untested if scores.means.empty else scores.means
    means = dict(zip(table.columns, table.mean(skipna=False), strict=True))
    show, cells = number_format(analysis, scores, means.values()), {}
    deviations = deviations_on(analysis, scores, table.index[0]) if len(table) == 1 else {}
    for method, mean in means.items():
        causes = (scores.unfinished.get((dataset, method)) for dataset in table.index)
        text = next(filter(None, causes), None) or show(mean, deviations.get(method, math.nan))
        if method in ranks and not analysis.settings.no_ranks:
            text += f" ({ranks[method]:{'g' if len(table) == 1 else '.2f'}})"
        cells[method] = strong_if(method in ranks and ranks[method] == min(ranks.values()), text)
    return cells


def findings(analysis: Analysis) -> list[str]:
    """Which methods differ in the summary's measures: the control's pairs, if there is one."""
    titles_for: dict[str, list[str]] = {}
    for c in (c for c in _columns(analysis) if c.ranking.n_datasets):
        pairs, wins = c.decisive.pairs, c.decisive.wins
        finding = c.ranking.caveat or wording.who_beats_whom(wins)
        if len(finding) > _LONGEST_FINDING and not c.decisive.control:
            best = min(c.ranking.mean_ranks, key=c.ranking.mean_ranks.__getitem__)
            beaten = counted(sum(winner == best for winner, _ in wins), "method")
            finding = (
                f"{best} ranks first and beats {beaten}; {len(wins)} of {len(pairs)} pairs differ"
            )
        titles_for.setdefault(finding, []).append(c.scores.heading)
    return [f"{', '.join(titles)}: {finding}." for finding, titles in titles_for.items()]


def describe_tests(analysis: Analysis) -> str:
    settings, control = analysis.settings, analysis.settings.control
    rankings = [c.ranking for c in _columns(analysis)]
    tests = []
    if any(r.friedman for r in rankings) or not any(r.n_resamples for r in rankings):
        tests.append(f"Friedman, then {'Holm' if control else POSTHOC_TITLES[settings.posthoc]}")
    if any(ranking.n_resamples for ranking in rankings):
        tests.append(f"On one dataset, the {captions.RESAMPLED_TEST}, then Holm")
    return (
        f"{'. '.join(tests)}{f' against {control}' if control else ''}, at α = {settings.alpha:g}"
    )


def _friedman_p(ranking: Ranking) -> str:
    p = wording.p_value(ranking.friedman.p) if ranking.friedman else wording.NO_VALUE
    return strong_if(ranking.rejects, p)
