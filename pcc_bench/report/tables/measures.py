"""The tables of one measure: its scores, its tests, and the methods against the baseline."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from pcc_bench.measures.catalog import MEASURES
from pcc_bench.report.tables.table import TextTable, make_table, strong_if
from pcc_bench.stats import wording
from pcc_bench.stats.analysis import Analysis, Comparison
from pcc_bench.stats.effects import Effect, Estimate
from pcc_bench.stats.ranking import Ranking
from pcc_bench.stats.scores import Scores
from pcc_bench.stats.settings import POSTHOC_TITLES

TIMING_NOTES = {
    "measured": "Measured wall times, preparation included.",
    "ideal": "Ideal times, preparation included: a projection from the labels' CPU times, "
    "with no overhead in it.",
}


def measure_tables(analysis: Analysis, comparison: Comparison) -> list[TextTable]:
    tables = [_means_table(analysis, comparison)]
    if comparison.ranking.friedman:
        tables.append(_pairs_table(analysis, comparison))
    if comparison.effects:
        tables.append(_effects_table(analysis, comparison))
    return tables


def describe_test(ranking: Ranking) -> str:
    """Friedman's result, the post-hoc test and α, in one sentence."""
    if ranking.friedman is None:
        return f"Not tested: {ranking.caveat}."
    alpha, posthoc = f"α = {ranking.alpha:g}", f"{POSTHOC_TITLES[ranking.posthoc]} post-hoc test"
    decision = f"does not reject at {alpha}, so the {posthoc} calls no pair different"
    if ranking.rejects:
        decision = f"rejects at {alpha}; pairs by the {posthoc}"
    result = f"Friedman χ² = {ranking.friedman.chi2:.2f}, p = {wording.p_value(ranking.friedman.p)}"
    return f"{result}: {decision}." + (f" There are {ranking.caveat}." if ranking.caveat else "")


def describe_variation(scores: Scores, baseline: str) -> str:
    if scores.timing:
        return f"Variation is (method − {baseline}) / {baseline}; negative is faster."
    change = f"{baseline} − method" if scores.lower_is_better else f"method − {baseline}"
    scale = f"|{baseline}|" if (scores.means[baseline] < 0).any() else baseline
    return f"Variation is ({change}) / {scale}; negative is worse."


def describe_undefined(scores: Scores, baseline: str) -> str:
    names = ", ".join(scores.means.index[scores.means[baseline] == 0])
    return f"No variation where {baseline} scores 0: {names}." if names else ""


def describe_gaps(scores: Scores) -> list[str]:
    left_out = [f"Left out: {wording.by_reason(scores.left_out)}."] if scores.left_out else []
    return [*left_out, *scores.notes]


def _means_table(analysis: Analysis, comparison: Comparison) -> TextTable:
    scores, ranking = comparison.scores, comparison.ranking
    rows = [[dataset, *_mean_cells(scores, dataset)] for dataset in scores.means.index]
    ranks = [ranking.mean_ranks.get(method) for method in scores.means.columns]
    top = min(ranking.mean_ranks.values(), default=None)
    cells = (wording.NO_VALUE if r is None else strong_if(r == top, f"{r:.2f}") for r in ranks)
    rows.append(["Mean rank", *cells])
    notes = [
        f"{analysis.basis(scores.means.index)}.",
        "" if scores.deviations is None else "Mean ± standard deviation over folds and seeds.",
        f"{'Lower' if scores.lower_is_better else 'Higher'} is better; the best is marked.",
        TIMING_NOTES.get(scores.timing or "", ""),
        "As in the paper, run times rank the chains only." if None in ranks else "",
        *describe_gaps(scores),
        "" if ranking.friedman else describe_test(ranking),
    ]
    title = scores.heading + (", in milliseconds" if scores.timing else "")
    return make_table(f"{scores.key}_means", title, ["Dataset", *scores.means], rows, notes)


def _mean_cells(scores: Scores, dataset: str) -> list[str]:
    unit = _unit(scores)
    means = scores.means.loc[dataset].to_numpy() * unit
    deviations = np.full(len(means), math.nan)
    if scores.deviations is not None:
        deviations = scores.deviations.loc[dataset].to_numpy() * unit
    best = means.min() if scores.lower_is_better else means.max()
    decimals = _decimals(scores, means)
    cells = []
    for mean, deviation in zip(means, deviations, strict=True):
        spread = "" if math.isnan(deviation) else f" ± {deviation:.{decimals}f}"
        cells.append(strong_if(mean == best, f"{mean:.{decimals}f}{spread}".replace("-", "−")))
    return cells


def _unit(scores: Scores) -> int:
    return 1000 if scores.timing else 1


def _decimals(scores: Scores, values: Iterable[float]) -> int:
    """Four for a metric; otherwise enough for three or four digits of the smallest value."""
    if scores.key in MEASURES:
        return 4
    smallest = min((abs(value) for value in values if value), default=1)
    digits = 3 if scores.timing else 4
    return min(max(digits - 1 - math.floor(math.log10(smallest)), 0), 12)


def _pairs_table(analysis: Analysis, comparison: Comparison) -> TextTable:
    scores, ranking = comparison.scores, comparison.ranking
    friedman, methods = ranking.friedman, list(ranking.mean_ranks)
    assert friedman is not None
    cells = {
        (pair.b, pair.a): strong_if(pair.winner is not None, wording.p_value(pair.adjusted_p))
        for pair in ranking.pairs
    }
    rows = [[b, *(cells.get((b, a), "") for a in methods[:-1])] for b in methods[1:]]
    ruler = ranking.critical_difference
    notes = [
        f"{analysis.basis(scores.means.index)}.",
        describe_test(ranking),
        f"Tie-corrected χ² = {friedman.tie_corrected_chi2:.2f}, "
        f"p = {wording.p_value(friedman.tie_corrected_p)}.",
        f"Iman-Davenport F = {friedman.iman_davenport_f:.2f}, "
        f"p = {wording.p_value(friedman.iman_davenport_p)}.",
        "" if ruler is None else f"Critical difference: {ruler:.3f}.",
        f"Marked: {wording.who_beats_whom(ranking.wins)}." if ranking.wins else "",
    ]
    title = f"{scores.heading}: adjusted p-values ({POSTHOC_TITLES[ranking.posthoc]})"
    return make_table(f"{scores.key}_pairs", title, ["Method", *methods[:-1]], rows, notes)


def _effects_table(analysis: Analysis, comparison: Comparison) -> TextTable:
    scores, settings = comparison.scores, analysis.settings
    unit = _unit(scores)
    decimals = _decimals(scores, [unit * effect.difference.mean for effect in comparison.effects])

    def absolute(value: float) -> str:
        return wording.signed(unit * value, decimals)

    rows = [
        [
            effect.method,
            wording.percent(effect.variation.median),
            _with_interval(effect.variation, wording.percent),
            _with_interval(effect.difference, absolute),
            *([] if scores.timing else [_equivalence(effect)]),
        ]
        for effect in comparison.effects
    ]
    header = ["Method", "Median variation", "Mean variation"]
    header += ["Mean difference (ms)"] if scores.timing else ["Mean difference", "Equivalent"]
    notes = [
        f"{analysis.basis(scores.means.index)}.",
        describe_variation(scores, settings.baseline),
        describe_undefined(scores, settings.baseline),
        f"Difference is method − {settings.baseline}.",
        f"Brackets are {100 * (1 - settings.alpha):g}% t intervals of the mean.",
        TIMING_NOTES[scores.timing]
        if scores.timing
        else f"Equivalent: the mean difference is within ±{settings.margin:g}, by two one-sided "
        f"paired t-tests at α = {settings.alpha:g}.",
    ]
    title = f"{scores.heading} against {settings.baseline}"
    return make_table(f"{scores.key}_effects", title, header, rows, notes)


def _with_interval(estimate: Estimate, show: Callable[[float], str]) -> str:
    if math.isnan(estimate.low):
        return show(estimate.mean)
    return f"{show(estimate.mean)} [{show(estimate.low)}, {show(estimate.high)}]"


def _equivalence(effect: Effect) -> str:
    if effect.equivalent is None:
        return wording.NO_VALUE
    answer = "yes" if effect.equivalent else "not shown"
    return strong_if(effect.equivalent, f"{answer} (p = {wording.p_value(effect.equivalence_p)})")
