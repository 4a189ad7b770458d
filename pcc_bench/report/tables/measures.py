"""The tables of one measure: its scores, its tests, and the methods against the baseline."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from pcc_bench.report import captions
from pcc_bench.report.tables.table import TextTable, make_table, number_format, strong_if
from pcc_bench.stats import wording
from pcc_bench.stats.analysis import Analysis, Comparison
from pcc_bench.stats.effects import Effect, Estimate, tally
from pcc_bench.stats.scores import DNF, Scores
from pcc_bench.stats.settings import POSTHOC_TITLES
from pcc_bench.stats.significance.friedman import rank_within_datasets
from pcc_bench.stats.significance.ranking import Ranking
from pcc_bench.text import safe_filename


def measure_tables(
    analysis: Analysis, comparison: Comparison, all_tests: bool = False
) -> list[TextTable]:
    """The scores, and the tests that were asked for."""
    all_tests = all_tests or analysis.settings.everything
    wanted = [
        (_means_table, True),
        (_pairs_table, all_tests and comparison.ranking.pairs),
        (_control_table, comparison.decisive.control),
        (_effects_table, all_tests and comparison.effects),
        (bayes_table, comparison.bayes),
    ]
    return [table(analysis, comparison) for table, is_wanted in wanted if is_wanted]


def bayes_table(analysis: Analysis, comparison: Comparison) -> TextTable:
    scores, margin = comparison.scores, analysis.settings.margin
    rows = [
        [f"{pair.a} against {pair.b}", *(strong_if(p >= 0.95, f"{p:.3f}") for p in pair[2:])]
        for pair in comparison.bayes
        if comparison.decisive.control in (None, pair.a, pair.b)
    ]
    within = f"{100 * margin:g}%" if scores.timing else f"{margin:g}"
    notes = [
        captions.describe_basis(analysis, scores),
        f"Posterior probabilities (Benavoli et al. 2017), with differences within ±{within} as "
        "equivalent. Those of 0.95 or more are marked.",
        captions.describe_dnf(scores, "A DNF counts as the largest loss."),
    ]
    header = ["Pair", "First is better", "Equivalent", "Second is better"]
    title = f"{scores.heading}: Bayesian signed-rank test"
    return make_table(_key(scores, "bayes"), title, header, rows, notes)


def _key(scores: Scores, kind: str) -> str:
    return f"{safe_filename(scores.key)}_{kind}"


def _means_table(analysis: Analysis, comparison: Comparison) -> TextTable:
    scores, ranking, finished = comparison.scores, comparison.ranking, comparison.finished
    methods, baseline = list(scores.all_means.columns), analysis.settings.baseline
    ranks = rank_within_datasets(scores.means[list(ranking.mean_ranks)], scores.lower_is_better)
    shown = ranks[[]] if analysis.settings.no_ranks else ranks
    rows = [
        [name + " (not tested)" * (name not in ranks.index), *_cells(analysis, scores, name, shown)]
        for name in scores.all_means.index
    ]
    footer = [["Mean rank", *_rank_cells(ranking, methods)]] if ranking.mean_ranks else []
    if finished and finished.ranking.n_datasets:
        footer.append(
            [
                f"On the {finished.ranking.n_datasets} with no DNF",
                *_rank_cells(finished.ranking, methods),
            ]
        )
    if comparison.effects:
        footer.append(
            [f"Win/tie/loss against {baseline}", *(_tally(scores, m, baseline) for m in methods)]
        )
    notes = [
        captions.describe_basis(analysis, scores),
        captions.describe_cell(analysis, scores),
        f"{'Lower' if scores.lower_is_better else 'Higher'} is better; the best is marked.",
        "As in the paper, run times rank the chains only."
        if 0 < ranks.shape[1] < len(methods)
        else "",
        f"DNF (did not finish) ranks last. {captions.TIME_LIMIT_REMARK}" if scores.has_dnf else "",
        *captions.describe_left_out(scores),
        captions.describe_test(comparison.decisive),
    ]
    title = scores.heading + (", in milliseconds" if scores.timing else "")
    return make_table(
        _key(scores, "means"), title, ["Dataset", *methods], rows, notes, footer=footer
    )


def _cells(analysis: Analysis, scores: Scores, dataset: str, ranks: pd.DataFrame) -> list[str]:
    means = dict(zip(scores.all_means.columns, scores.all_means.T[dataset], strict=True))
    deviations = deviations_on(analysis, scores, dataset)
    places = ranks.T[dataset].to_dict() if dataset in ranks.index else {}
    known = [mean for mean in means.values() if not math.isnan(mean)]
    best = min(known) if scores.lower_is_better else max(known)
    show, cells = number_format(analysis, scores, known), []
    for method, mean in means.items():
        text = scores.unfinished.get((dataset, method)) or show(
            mean, deviations.get(method, math.nan)
        )
        rank = f" ({places[method]:g})" if method in places else ""
        cells.append(strong_if(mean == best, text + rank))
    return cells


def deviations_on(analysis: Analysis, scores: Scores, dataset: str) -> dict[Any, float]:
    if scores.deviations is None or analysis.settings.no_deviations:
        return {}
    return scores.deviations.T[dataset].to_dict()


def _rank_cells(ranking: Ranking, methods: list[str]) -> list[str]:
    ranks, top = ranking.mean_ranks, min(ranking.mean_ranks.values())
    return [
        strong_if(ranks[m] == top, f"{ranks[m]:.2f}") if m in ranks else wording.NO_VALUE
        for m in methods
    ]


def _tally(scores: Scores, method: str, rival: str) -> str:
    return wording.NO_VALUE if method == rival else "/".join(map(str, tally(scores, method, rival)))


def _pairs_table(analysis: Analysis, comparison: Comparison) -> TextTable:
    scores, ranking = comparison.scores, comparison.ranking
    methods = list(ranking.mean_ranks)
    cells = {
        (pair.b, pair.a): strong_if(pair.winner is not None, wording.p_value(pair.adjusted_p))
        for pair in ranking.pairs
    }
    rows = [
        [b, *(cells.get((b, a), DNF) if a in methods[:place] else "" for a in methods[:-1])]
        for place, b in enumerate(methods[1:], 1)
    ]
    notes = [captions.describe_basis(analysis, scores), captions.describe_test(ranking)]
    if friedman := ranking.friedman:
        ruler = ranking.critical_difference
        notes += [
            f"Tie-corrected χ² = {friedman.tie_corrected_chi2:.2f}, "
            f"p = {wording.p_value(friedman.tie_corrected_p)}.",
            f"Iman-Davenport F = {friedman.iman_davenport_f:.2f}, "
            f"p = {wording.p_value(friedman.iman_davenport_p)}.",
            "" if ruler is None else f"Critical difference: {ruler:.3f}.",
            captions.describe_dnf(scores),
        ]
    notes.append(f"Marked: {wording.who_beats_whom(ranking.wins)}." if ranking.wins else "")
    test = POSTHOC_TITLES[ranking.posthoc] if friedman else "corrected resampled t-test"
    title = f"{scores.heading}: adjusted p-values ({test})"
    return make_table(_key(scores, "pairs"), title, ["Method", *methods[:-1]], rows, notes)


def _control_table(analysis: Analysis, comparison: Comparison) -> TextTable:
    scores, ranking = comparison.scores, comparison.decisive
    ranks, pairs = ranking.mean_ranks, ranking.pairs
    control = pairs[0].b
    rows = [
        [
            pair.a,
            f"{ranks[pair.a]:.2f}",
            _tally(scores, pair.a, control),
            wording.p_value(pair.p),
            strong_if(pair.winner is not None, wording.p_value(pair.adjusted_p)),
            {pair.a: "better", control: "worse", None: "not shown to differ"}[pair.winner],
        ]
        for pair in pairs
    ]
    header = ["Method", "Mean rank", "Win/tie/loss", "p", "Adjusted p", "The method is"]
    notes = [
        captions.describe_basis(analysis, scores),
        f"{control} has mean rank {ranks[control]:.2f}.",
        captions.describe_test(ranking),
        captions.describe_dnf(scores),
    ]
    title = f"{scores.heading}: tests against the control, {control}"
    return make_table(_key(scores, "control"), title, header, rows, notes)


def _effects_table(analysis: Analysis, comparison: Comparison) -> TextTable:
    scores, settings = comparison.scores, analysis.settings
    show = number_format(analysis, scores, [e.difference.mean for e in comparison.effects])

    def absolute(value: float) -> str:
        return wording.signed(show.unit * value, show.decimals)

    header = ["Method", "Median variation", "Mean variation"]
    header += ["Mean difference (ms)"] if scores.timing else ["Mean difference", "Equivalent"]
    rows = []
    for effect in comparison.effects:
        cells = [
            wording.percent(effect.variation.median),
            with_interval(effect.variation, wording.percent),
            with_interval(effect.difference, absolute),
            *([] if scores.timing else [_equivalence(effect)]),
        ]
        rows.append([effect.method, *(cells if effect.difference.n else [DNF] * len(cells))])
    notes = [
        captions.describe_basis(analysis, scores),
        captions.describe_variation(scores, settings.baseline),
        captions.describe_undefined(scores, settings.baseline),
        f"Difference is method − {settings.baseline}.",
        f"Brackets are {100 * (1 - settings.alpha):g}% t intervals of the mean.",
        f"Equivalent: the mean difference is within ±{settings.margin:g}, by two one-sided "
        f"paired t-tests at α = {settings.alpha:g}."
        if not scores.timing
        else "",
        captions.describe_dnf(scores, "The differences leave those out."),
    ]
    title = f"{scores.heading} against {settings.baseline}"
    return make_table(_key(scores, "effects"), title, header, rows, notes)


def with_interval(estimate: Estimate, show: Callable[[float], str]) -> str:
    if math.isnan(estimate.low):
        return show(estimate.mean)
    return f"{show(estimate.mean)} [{show(estimate.low)}, {show(estimate.high)}]"


def _equivalence(effect: Effect) -> str:
    if effect.equivalent is None:
        return wording.NO_VALUE
    answer = "yes" if effect.equivalent else "not shown"
    return strong_if(effect.equivalent, f"{answer} (p = {wording.p_value(effect.equivalence_p)})")
