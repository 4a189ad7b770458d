"""The tables of scores and their tests: for each measure, and the summary of all."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from pcc_bench.report import captions
from pcc_bench.report.tables.table import TextTable, number_format, strong_if
from pcc_bench.stats.analysis import Analysis, Comparison
from pcc_bench.stats.differences import Estimate
from pcc_bench.stats.ranking import ranks_of
from pcc_bench.stats.scores import DNF
from pcc_bench.stats.settings import POSTHOC_TITLES
from pcc_bench.stats.wording import NO_VALUE, p_value, paragraph, percent, who_beats_whom
from pcc_bench.text import safe_filename


def measure_tables(c: Comparison, all_tests: bool) -> list[TextTable]:
    """The scores, and the tests that were asked for."""
    wanted = [
        (_means_table, True),
        (_pairs_table, all_tests and c.ranking.pairs),
        (_control_table, c.decisive.control),
        (_effects_table, all_tests and c.effects),
        (bayes_table, c.bayes),
    ]
    return [table(c) for table, is_wanted in wanted if is_wanted]


def _score_cells(c: Comparison, table: pd.DataFrame, ranks: dict[Any, float]) -> dict[str, str]:
    """Each method's mean over some rows of the scores, or why it has none, and its rank."""
    scores, means, is_one = c.scores, table.mean(skipna=False), len(table) == 1
    show, cells = number_format(c, means), {}
    for method in table.columns:
        text = show(means[method])
        if is_one and scores.deviations is not None and not c.settings.no_deviations:
            deviation = scores.deviations[method][table.index[0]]
            text += "" if math.isnan(deviation) else f" ± {show(deviation)}"
        causes = (scores.unfinished.get((dataset, method)) for dataset in table.index)
        cells[method] = next(filter(None, causes), text)
        if method in ranks and not c.settings.no_ranks:
            cells[method] += f" ({ranks[method]:{'g' if is_one else '.2f'}})"
    return cells


def _marked(methods: list[str], cells: dict[str, str], losses: dict[Any, float]) -> list[str]:
    """A cell for each method, strong for those of the least loss."""
    least = min(losses.values(), default=math.nan)
    return [strong_if(losses.get(m) == least, cells.get(m, NO_VALUE)) for m in methods]


def _table(c: Comparison, kind: str, title: str, rows: list[list[str]], *notes: str) -> TextTable:
    """The first row is the header, and the title follows the name of the measure."""
    key, basis = f"{safe_filename(c.scores.key)}_{kind}", captions.describe_basis(c)
    return TextTable(key, c.scores.heading + title, rows[0], rows[1:], paragraph(basis, *notes))


def _means_table(c: Comparison) -> TextTable:
    scores, methods = c.scores, list(c.scores.all_means.columns)
    ranks = ranks_of(scores.gains[list(c.ranking.mean_ranks)]).to_dict("index")
    rows, footer = [["Dataset", *methods]], _footer(c, methods)
    for name in scores.all_means.index:
        means = scores.all_means.loc[[name]]
        losses = (-scores.sign * means.iloc[0]).dropna().to_dict()
        cells = _marked(methods, _score_cells(c, means, ranks.get(name, {})), losses)
        rows.append([name if name in ranks else f"{name} (not tested)", *cells])
    lacks_ranks = 0 < len(c.ranking.mean_ranks) < len(methods)
    notes = [
        captions.describe_cell(c),
        f"{'Lower' if scores.lower_is_better else 'Higher'} is better; the best is marked.",
        "As in the paper, run times rank the chains only." if lacks_ranks else "",
        f"DNF (did not finish) ranks last. {captions.TIME_LIMIT_REMARK}" if scores.has_dnf else "",
        *captions.describe_left_out(scores),
        captions.describe_test(c.decisive),
    ]
    table = _table(c, "means", ", in milliseconds" if scores.timing else "", rows + footer, *notes)
    table.n_footer = len(footer)
    return table


def _footer(c: Comparison, methods: list[str]) -> list[list[str]]:
    rankings, rows, baseline = {"Mean rank": c.ranking}, [], c.settings.baseline
    if c.finished:
        rankings[f"On the {c.finished.ranking.n_datasets} with no DNF"] = c.finished.ranking
    for title, ranking in rankings.items():
        if cells := {method: f"{rank:.2f}" for method, rank in ranking.mean_ranks.items()}:
            rows.append([title, *_marked(methods, cells, ranking.mean_ranks)])
    if c.effects:
        tallies = [_tally(c, method, baseline) for method in methods]
        rows.append([f"Win/tie/loss against {baseline}", *tallies])
    return rows


def _tally(c: Comparison, method: str, rival: str) -> str:
    counts = c.scores.tally(method, rival)
    return NO_VALUE if method == rival else "{wins}/{ties}/{losses}".format(**counts)


def _pairs_table(c: Comparison) -> TextTable:
    ranking, methods = c.ranking, list(c.ranking.mean_ranks)
    cells = {(p.b, p.a): strong_if(ranking.winner(p), p_value(p.adjusted_p)) for p in ranking.pairs}
    rows = [
        [b, *(cells.get((b, a), DNF) if a in methods[:place] else "" for a in methods[:-1])]
        for place, b in enumerate(methods[1:], 1)
    ]
    notes = [captions.describe_test(ranking)]
    if test := ranking.friedman:
        ties, f, ruler = test.tie_corrected, test.iman_davenport, ranking.critical_difference
        notes += [
            f"Tie-corrected χ² = {ties['chi2']:.2f}, p = {p_value(ties['p'])}.",
            f"Iman-Davenport F = {f['F']:.2f}, p = {p_value(f['p'])}.",
            "" if ruler is None else f"Critical difference: {ruler:.3f}.",
            captions.describe_dnf(c.scores, captions.RANKS_LAST),
        ]
    notes.append(f"Marked: {who_beats_whom(ranking.wins)}." if ranking.wins else "")
    name = POSTHOC_TITLES[ranking.posthoc] if test else "corrected resampled t-test"
    header = ["Method", *methods[:-1]]
    return _table(c, "pairs", f": adjusted p-values ({name})", [header, *rows], *notes)


def _control_table(c: Comparison) -> TextTable:
    ranking, ranks, control = c.decisive, c.decisive.mean_ranks, c.decisive.control
    rows = [["Method", "Mean rank", "Win/tie/loss", "p", "Adjusted p", "The method is"]]
    for pair in ranking.pairs:
        method, winner = pair.a, ranking.winner(pair)
        tests = p_value(pair.p), strong_if(winner, p_value(pair.adjusted_p))
        outcome = {method: "better", control: "worse", None: "not shown to differ"}[winner]
        rows.append([method, f"{ranks[method]:.2f}", _tally(c, method, control), *tests, outcome])
    notes = f"{control} has mean rank {ranks[control]:.2f}.", captions.describe_test(ranking)
    dnf = captions.describe_dnf(c.scores, captions.RANKS_LAST)
    return _table(c, "control", f": tests against the control, {control}", rows, *notes, dnf)


def _effects_table(c: Comparison) -> TextTable:
    scores, settings = c.scores, c.settings
    show = number_format(c, [effect.difference.mean for effect in c.effects], "+")
    last = ["Mean difference (ms)"] if scores.timing else ["Mean difference", "Equivalent"]
    rows = [["Method", "Median variation", "Mean variation", *last]]
    for effect in c.effects:
        cells = [percent(effect.variation.median), with_interval(effect.variation, percent)]
        cells.append(with_interval(effect.difference, show))
        if not scores.timing:
            p, is_so = p_value(effect.equivalence_p), effect.equivalent
            answer = strong_if(is_so, f"{'yes' if is_so else 'not shown'} (p = {p})")
            cells.append(NO_VALUE if is_so is None else answer)
        rows.append([effect.method, *(cells if effect.difference.n else [DNF] * len(cells))])
    equivalence = (
        f"Equivalent: the mean difference is within ±{settings.margin:g}, by two one-sided "
        f"paired t-tests at α = {settings.alpha:g}."
    )
    notes = [
        captions.describe_variation(scores, settings.baseline),
        f"Difference is method − {settings.baseline}.",
        f"Brackets are {100 * (1 - settings.alpha):g}% t intervals of the mean.",
        "" if scores.timing else equivalence,
        captions.describe_dnf(scores, "The differences leave those out."),
    ]
    return _table(c, "effects", f" against {settings.baseline}", rows, *notes)


def bayes_table(c: Comparison) -> TextTable:
    margin = c.settings.margin
    rows = [["Pair", "First is better", "Equivalent", "Second is better"]]
    for a, b, *chances in c.bayes:
        if c.decisive.control in ("", a, b):
            rows.append([f"{a} against {b}", *(strong_if(p >= 0.95, f"{p:.3f}") for p in chances)])
    within = f"{100 * margin:g}%" if c.scores.timing else f"{margin:g}"
    note = (
        f"Posterior probabilities (Benavoli et al. 2017), with differences within ±{within} as "
        "equivalent. Those of 0.95 or more are marked."
    )
    dnf = captions.describe_dnf(c.scores, "A DNF counts as the largest loss.")
    return _table(c, "bayes", ": Bayesian signed-rank test", rows, note, dnf)


def with_interval(estimate: Estimate, show: Callable[[float], str]) -> str:
    if math.isnan(estimate.low):
        return show(estimate.mean)
    return f"{show(estimate.mean)} [{show(estimate.low)}, {show(estimate.high)}]"


def summary_tables(analysis: Analysis) -> list[TextTable]:
    """Methods × measures; with DNFs, once more on the datasets that every method finished."""
    columns = analysis.summary
    tables = [_summary_table("summary", "Methods and measures", columns)] if columns else []
    if any(c.finished and c.finished.ranking.n_datasets for c in columns):
        title = "Methods and measures, on the datasets that every method finished"
        tables.append(_summary_table("summary_finished", title, [c.finished or c for c in columns]))
    return tables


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
    cells = _score_cells(c, scores.untested if scores.means.empty else scores.means, ranks)
    return [f"{title} ↓" if scores.lower_is_better else title, *_marked(methods, cells, ranks)]


def _describe_cell(c: Comparison) -> str:
    analysis, datasets = c.analysis, c.scores.means.index
    if datasets.empty:
        basis = analysis.basis(c.scores.untested.index)
        return f"Means over {basis}, none complete and none tested."
    if len(datasets) == 1:
        generated = " (generated)" if datasets[0] in analysis.generated else ""
        return f"On {datasets[0]}{generated}. {captions.describe_cell(c)}"
    rank = "" if c.settings.no_ranks else ", with the mean rank in brackets"
    caveat = " Errors in the targets' units mix scales; trust the ranks." * analysis.is_regression
    return f"Mean over {analysis.basis(datasets)}{rank}.{caveat}"
