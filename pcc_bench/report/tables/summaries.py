"""The summary of all measures: a table, and which methods differ."""

from pcc_bench.report import captions
from pcc_bench.report.tables.measures import marked, score_cells
from pcc_bench.report.tables.table import TextTable, strong_if
from pcc_bench.stats.analysis import Analysis, Comparison
from pcc_bench.stats.ranking import Ranking
from pcc_bench.stats.settings import POSTHOC_TITLES
from pcc_bench.stats.wording import grouped, p_value, paragraph, who_beats_whom
from pcc_bench.text import counted

_LONGEST_FINDING = 140  # characters


def summary_tables(analysis: Analysis) -> list[TextTable]:
    """Methods × measures; with DNFs, once more on the datasets that every method finished."""
    columns = _columns(analysis)
    tables = [_summary_table("summary", "Methods and measures", columns)] if columns else []
    if any(c.finished and c.finished.ranking.n_datasets for c in columns):
        title = "Methods and measures, on the datasets that every method finished"
        tables.append(_summary_table("summary_finished", title, [c.finished or c for c in columns]))
    return tables


def _columns(analysis: Analysis) -> list[Comparison]:
    return analysis.headline and analysis.headline + analysis.total


def _summary_table(key: str, title: str, columns: list[Comparison]) -> TextTable:
    methods = list(dict.fromkeys(m for c in columns for m in c.scores.all_means.columns))
    cells = [["Method", *methods], *(_column(c, methods) for c in columns)]
    header, *rows = map(list, zip(*cells, strict=True))
    rankings = [c.ranking for c in columns]
    if len({ranking.n_datasets for ranking in rankings}) > 1:
        rows.append(["Datasets", *(str(ranking.n_datasets) for ranking in rankings)])
    if any(ranking.friedman for ranking in rankings):
        rows.append(["Friedman p", *(strong_if(r.rejects, p_value(r.p)) for r in rankings)])
    fullest = max(columns, key=lambda c: c.ranking.n_datasets)
    note = paragraph(
        _describe_cell(fullest),
        "The best rank is marked; ↓ means that lower is better.",
        captions.describe_dnf(fullest.scores, f"A DNF ranks last. {captions.TIME_LIMIT_REMARK}"),
        captions.describe_convention(fullest.analysis),
        *(columns[-1].scores.notes if columns[-1].scores.timing else ()),
    )
    return TextTable(key, title, header, rows, note, n_footer=len(rows) - len(methods))


def _column(c: Comparison, methods: list[str]) -> list[str]:
    scores, ranks = c.scores, c.ranking.mean_ranks
    title = f"{scores.timing_title} ms".capitalize() if scores.timing else scores.title
    cells = score_cells(c, scores.untested if scores.means.empty else scores.means, ranks)
    return [f"{title} ↓" if scores.lower_is_better else title, *marked(methods, cells, ranks)]


def _describe_cell(c: Comparison) -> str:
    analysis, datasets = c.analysis, c.scores.means.index
    if datasets.empty:
        return (
            f"Means over {analysis.basis(c.scores.untested.index)}, none complete and none tested."
        )
    if len(datasets) == 1:
        generated = " (generated)" if datasets[0] in analysis.generated else ""
        return f"On {datasets[0]}{generated}. {captions.describe_cell(c)}"
    rank = "" if c.settings.no_ranks else ", with the mean rank in brackets"
    caveat = " Errors in the targets' units mix scales; trust the ranks." * analysis.is_regression
    return f"Mean over {analysis.basis(datasets)}{rank}.{caveat}"


def findings(analysis: Analysis) -> list[str]:
    """Which methods differ in the summary's measures: the control's pairs, if there is one."""
    tested = [c for c in _columns(analysis) if c.ranking.n_datasets]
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
    is_resampled = any(c.ranking.n_resamples for c in _columns(analysis))
    if not is_resampled or any(c.ranking.friedman for c in _columns(analysis)):
        tests.append(f"Friedman, then {'Holm' if control else POSTHOC_TITLES[settings.posthoc]}")
    if is_resampled:
        tests.append(f"On one dataset, the {captions.RESAMPLED_TEST}, then Holm")
    return f"{'. '.join(tests)}{control and f' against {control}'}, at α = {settings.alpha:g}"
