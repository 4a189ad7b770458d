"""The tables of one measure: its scores, its tests, and the methods against the baseline."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from pcc_bench.report import captions
from pcc_bench.report.tables.table import TextTable, number_format, strong_if
from pcc_bench.stats.analysis import Comparison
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


def score_cells(c: Comparison, table: pd.DataFrame, ranks: dict[Any, float]) -> dict[str, str]:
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


def marked(methods: list[str], cells: dict[str, str], losses: dict[Any, float]) -> list[str]:
    """A cell for each method, strong for those of the least loss."""
    least = min(losses.values(), default=math.nan)
    return [strong_if(losses.get(m) == least, cells.get(m, NO_VALUE)) for m in methods]


def _table(c: Comparison, kind: str, title: str, rows: list[list[str]], *notes: str) -> TextTable:
    """The first row is the header, and the title follows the name of the measure."""
    key, note = (
        f"{safe_filename(c.scores.key)}_{kind}",
        paragraph(captions.describe_basis(c), *notes),
    )
    return TextTable(key, c.scores.heading + title, rows[0], rows[1:], note)


def _means_table(c: Comparison) -> TextTable:
    scores, methods = c.scores, list(c.scores.all_means.columns)
    ranks = ranks_of(scores.gains[list(c.ranking.mean_ranks)]).to_dict("index")
    rows, footer = [["Dataset", *methods]], _footer(c, methods)
    for name in scores.all_means.index:
        means = scores.all_means.loc[[name]]
        losses = (means.iloc[0] * (1 if scores.lower_is_better else -1)).dropna().to_dict()
        cells = marked(methods, score_cells(c, means, ranks.get(name, {})), losses)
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
            rows.append([title, *marked(methods, cells, ranking.mean_ranks)])
    if c.effects:
        rows.append(
            [f"Win/tie/loss against {baseline}", *(_tally(c, m, baseline) for m in methods)]
        )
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
    margin, rows = (
        c.settings.margin,
        [["Pair", "First is better", "Equivalent", "Second is better"]],
    )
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
