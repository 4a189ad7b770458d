"""Demšar's critical-distance diagram: mean ranks on an axis, and bars over methods that tie."""

import math
from functools import partial
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pcc_bench.report import captions
from pcc_bench.report.figures.canvas import COLOURS, INK, MUTED, WIDTH, Chart, label, text_width
from pcc_bench.stats.analysis import Analysis, Comparison
from pcc_bench.stats.significance.ranking import Ranking

# Heights in inches, which is also the unit of the vertical axis; 0 is the rank axis.
_BAR_STEP, _NAME_STEP, _SCALE, _RULER = 0.12, 0.21, 0.35, 0.35


class Bar(NamedTuple):
    start: float
    end: float
    members: list[str]


def rank_chart(analysis: Analysis, comparison: Comparison, finished: bool = False) -> Chart | None:
    """`finished` says that the comparison is on the datasets that every method finished."""
    scores, ranking = comparison.scores, comparison.decisive
    if ranking.friedman is None:
        return None
    caption = (
        captions.describe_basis(analysis, scores),
        captions.describe_dnf(scores),
        captions.describe_test(ranking),
        f"Rank 1 is the best. The bar joins {ranking.control} to methods that do not differ from "
        "it, and a star marks those that do."
        if ranking.control
        else "Rank 1 is the best; a bar joins methods that do not differ.",
        _describe_unjoined(ranking),
        *captions.describe_left_out(scores),
    )
    title = f"{scores.heading}: mean ranks" + " on the datasets that all finished" * finished
    width = max(WIDTH, 2 * _margin(ranking) + max(3.0, 0.2 * len(ranking.mean_ranks)))
    size, draw = (width, _top(ranking) - _bottom(ranking)), partial(_draw, ranking)
    return Chart(f"{'finished_' * finished}ranks_{scores.key}", title, caption, size, draw)


def bars(ranking: Ranking) -> list[Bar]:
    """A bar overhangs its group, so that it shows at tied ranks, but it meets no outsider."""
    ranks = ranking.mean_ranks
    overhang = 0.015 * (len(ranks) - 1)
    found = []
    for group in ranking.groups():
        low, high = ranks[group[0]], ranks[group[-1]]
        start = max([low - overhang, *((low + r) / 2 for r in ranks.values() if r < low)])
        end = min([high + overhang, *((high + r) / 2 for r in ranks.values() if r > high)])
        found.append(Bar(start, end, group))
    return found


def _describe_unjoined(ranking: Ranking) -> str:
    """Pairwise tests need not follow the order of the ranks, and then bars cannot say it all."""
    groups = [set(group) for group in ranking.groups()]
    unjoined = [
        f"{pair.a} and {pair.b}"
        for pair in ranking.pairs
        if pair.winner is None and not any({pair.a, pair.b} <= group for group in groups)
    ]
    if not unjoined:
        return ""
    which = "; ".join(unjoined) if len(unjoined) <= 6 else f"{len(unjoined)} pairs (see the table)"
    return f"No difference either, though a bar would cross a method that differs: {which}."


def _name(ranking: Ranking, method: str) -> str:
    mark = "*" if ranking.control and any(method in pair for pair in ranking.wins) else ""
    mark = ", control" if method == ranking.control else mark
    return f"{label(method)}{mark} ({ranking.mean_ranks[method]:.2f})"


def _margin(ranking: Ranking) -> float:
    return 0.35 + max(text_width(_name(ranking, method)) for method in ranking.mean_ranks)


def _top(ranking: Ranking) -> float:
    return _SCALE + (0 if ranking.critical_difference is None else _RULER)


def _names_top(ranking: Ranking) -> float:
    return -_BAR_STEP * len(ranking.groups()) - _NAME_STEP


def _bottom(ranking: Ranking) -> float:
    return _names_top(ranking) - _NAME_STEP * math.ceil(len(ranking.mean_ranks) / 2)


def _draw(ranking: Ranking, figure: Figure) -> None:
    ranks, k = ranking.mean_ranks, len(ranking.mean_ranks)
    margin = _margin(ranking)
    # With few datasets the ruler is longer than the axis.
    span = max(k - 1, ranking.critical_difference or 0)
    ranks_per_inch = span / (figure.get_figwidth() - 2 * margin)
    axes = figure.subplots()
    axes.set_axis_off()
    axes.set_xlim(1 - margin * ranks_per_inch, 1 + span + margin * ranks_per_inch)
    axes.set_ylim(_bottom(ranking), _top(ranking))

    _draw_scale(axes, k, ranking.critical_difference)
    _draw_names(axes, ranking, ranks_per_inch)
    for row, bar in enumerate(bars(ranking), 1):
        y = -_BAR_STEP * row
        axes.plot(bar[:2], [y, y], color=COLOURS[0], linewidth=3.5, solid_capstyle="butt")
        at = [ranks[method] for method in bar.members]
        axes.plot(at, [y] * len(at), "o", color=INK, markersize=2.5)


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
