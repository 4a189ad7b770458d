"""Demšar's critical-distance diagram: mean ranks on an axis, and bars over methods that tie."""

import math
from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pcc_bench.report import captions
from pcc_bench.report.figures.canvas import COLOURS, INK, MUTED, WIDTH, Chart, label, text_width
from pcc_bench.stats.analysis import Comparison
from pcc_bench.stats.ranking import Ranking

# Heights in inches, which is also the unit of the vertical axis; 0 is the rank axis.
_BAR_STEP, _NAME_STEP, _SCALE, _RULER = 0.12, 0.21, 0.35, 0.35
_LEGEND = "Rank 1 is the best; a bar joins methods that do not differ."
_CONTROL_LEGEND = (
    "Rank 1 is the best. The bar joins {} to methods that do not differ from it, and a star marks "
    "those that do."
)


def rank_chart(c: Comparison, finished: bool = False) -> Chart | None:
    """`finished` says that the comparison is on the datasets that every method finished."""
    ranking, k = c.decisive, len(c.decisive.mean_ranks)
    if ranking.friedman is None:
        return None
    legend = _CONTROL_LEGEND.format(ranking.control) if ranking.control else _LEGEND
    caption = captions.caption(c, captions.describe_test(ranking), legend, _unjoined(ranking))
    title = f"{c.scores.heading}: mean ranks" + " on the datasets that all finished" * finished
    margin = 0.35 + max(text_width(_name(ranking, method)) for method in ranking.mean_ranks)
    top = _SCALE + (0 if ranking.critical_difference is None else _RULER)
    bottom = _names_top(ranking) - _NAME_STEP * math.ceil(k / 2)
    size = max(WIDTH, 2 * margin + max(3.0, 0.2 * k)), top - bottom
    draw = partial(_draw, ranking, margin, (bottom, top))
    return Chart(f"{'finished_' * finished}ranks_{c.scores.key}", title, caption, size, draw)


def bar_ends(ranks: dict[str, float], group: list[str]) -> tuple[float, float]:
    """A bar overhangs its group, so that it shows at tied ranks, but it meets no outsider."""
    low, high, overhang = ranks[group[0]], ranks[group[-1]], 0.015 * (len(ranks) - 1)
    start = max([low - overhang, *((low + r) / 2 for r in ranks.values() if r < low)])
    end = min([high + overhang, *((high + r) / 2 for r in ranks.values() if r > high)])
    return start, end


def _unjoined(ranking: Ranking) -> str:
    """Pairwise tests need not follow the order of the ranks, and then bars cannot say it all."""
    groups = [set(group) for group in ranking.groups()]
    alike = [pair[:2] for pair in ranking.pairs if not ranking.winner(pair)]
    unjoined = [f"{a} and {b}" for a, b in alike if not any({a, b} <= group for group in groups)]
    if not unjoined:
        return ""
    which = "; ".join(unjoined) if len(unjoined) <= 6 else f"{len(unjoined)} pairs (see the table)"
    return f"No difference either, though a bar would cross a method that differs: {which}."


def _name(ranking: Ranking, method: str) -> str:
    mark = "*" if ranking.control and any(method in pair for pair in ranking.wins) else ""
    mark = ", control" if method == ranking.control else mark
    return f"{label(method)}{mark} ({ranking.mean_ranks[method]:.2f})"


def _names_top(ranking: Ranking) -> float:
    return -_BAR_STEP * len(ranking.groups()) - _NAME_STEP


def _draw(ranking: Ranking, margin: float, heights: tuple[float, float], figure: Figure) -> None:
    ranks, k = ranking.mean_ranks, len(ranking.mean_ranks)
    # With few datasets the ruler is longer than the axis.
    span = max(k - 1, ranking.critical_difference or 0)
    ranks_per_inch = span / (figure.get_figwidth() - 2 * margin)
    axes = figure.subplots()
    axes.set_axis_off()
    axes.set_xlim(1 - margin * ranks_per_inch, 1 + span + margin * ranks_per_inch)
    axes.set_ylim(heights)

    _draw_scale(axes, k, ranking.critical_difference)
    _draw_names(axes, ranking, ranks_per_inch)
    for row, group in enumerate(ranking.groups(), 1):
        y, ends = -_BAR_STEP * row, bar_ends(ranks, group)
        axes.plot(ends, [y, y], color=COLOURS[0], linewidth=3.5, solid_capstyle="butt")
        axes.plot(
            [ranks[method] for method in group], [y] * len(group), "o", color=INK, markersize=2.5
        )


def _draw_scale(axes: Axes, k: int, critical_difference: float | None) -> None:
    axes.hlines(0, 1, k, color=INK, linewidth=1)
    axes.vlines(range(1, k + 1), 0, 0.06, color=INK, linewidth=1)
    for rank in range(1, k + 1, math.ceil(k / 16)):
        axes.text(rank, 0.09, str(rank), ha="center", va="bottom")
    if critical_difference is not None:
        ends = [1, 1 + critical_difference]
        axes.plot(ends, [_SCALE + 0.03] * 2, "|-", color=INK, linewidth=1)
        axes.text(1, _SCALE + 0.1, f"CD = {critical_difference:.2f}", va="bottom")


def _draw_names(axes: Axes, ranking: Ranking, ranks_per_inch: float) -> None:
    """The better half to the left and the rest to the right, so that no lines cross."""
    ranks = ranking.mean_ranks
    ordered, half = sorted(ranks, key=ranks.__getitem__), math.ceil(len(ranks) / 2)
    for methods, edge, side in [(ordered[:half], 1, -1), (ordered[half:][::-1], len(ranks), 1)]:
        elbow, text = (edge + side * inches * ranks_per_inch for inches in (0.12, 0.17))
        for row, method in enumerate(methods):
            x, y = ranks[method], _names_top(ranking) - _NAME_STEP * row
            colour, width = (COLOURS[0], 1.6) if method == ranking.control else (MUTED, 0.8)
            axes.plot([x, x, elbow], [0, y, y], color=colour, linewidth=width)
            align = "right" if side < 0 else "left"
            axes.text(text, y, _name(ranking, method), ha=align, va="center", in_layout=False)
