"""A measure against the value of a swept option, in a panel for each option."""

import math
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pcc_bench.report import captions
from pcc_bench.report.figures.canvas import COLOURS, WIDTH, Chart, label
from pcc_bench.stats.analysis import Analysis, Comparison

_Curves = dict[str, list[tuple[Any, float]]]  # family -> (swept value, mean score)
_PANEL_HEIGHT = 2.4
_MARKERS = "os^Dv"


def sweep_chart(analysis: Analysis, comparison: Comparison) -> Chart | None:
    scores = comparison.scores
    panels: dict[str, _Curves] = {}
    for method in analysis.study.info["methods"] if analysis.study else []:
        if (sweep := method["sweep"]) and scores.has([method["name"]]):
            point = sweep["value"], float(scores.means[method["name"]].mean(skipna=False))
            panels.setdefault(sweep["option"], {}).setdefault(sweep["family"], []).append(point)
    if not panels:
        return None
    caption = (
        captions.describe_basis(analysis, scores),
        "A point is the mean over the datasets of the means over folds and seeds.",
        f"{'Lower' if scores.lower_is_better else 'Higher'} is better. No test is involved.",
        captions.describe_dnf(scores, "A value with a DNF has no point."),
        *captions.describe_gaps(scores),
    )
    title = f"{scores.heading} against {', '.join(panels)}"
    draw = partial(_draw, panels, label(scores.title) + (" (s)" if scores.timing else ""))
    size = WIDTH, _PANEL_HEIGHT * len(panels)
    return Chart(f"sweep_{scores.key}", title, caption, size, draw, scores.timing)


def _draw(panels: dict[str, _Curves], measure: str, figure: Figure) -> None:
    for place, (option, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(len(panels), 1, place)
        values = [value for points in curves.values() for value, _ in points]
        places = _scale(axes, values)
        for number, (family, points) in enumerate(curves.items()):
            x, y = zip(*sorted((places[str(value)], score) for value, score in points), strict=True)
            marker, colour = _MARKERS[number % len(_MARKERS)], COLOURS[number % len(COLOURS)]
            # The space keeps a name that starts with an underscore from being dropped.
            axes.plot(x, y, marker=marker, ms=4, color=colour, label=f" {label(family)}")
        axes.set(xlabel=label(option), ylabel=measure)
        axes.grid()
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)


def _scale(axes: Axes, values: list[Any]) -> dict[str, float]:
    """Set the ticks, and give each value its place: numbers by size, and others in turn."""
    if all(type(value) in (int, float) and math.isfinite(value) for value in values):
        places = {str(value): float(value) for value in values}
        if 0 < 20 * min(values) <= max(values):
            axes.set_xscale("log")
            axes.minorticks_off()
        names = [f"{value:g}" for value in places.values()]
    else:
        places = {name: float(n) for n, name in enumerate(dict.fromkeys(map(str, values)))}
        names = [label(name) for name in places]
    axes.set_xticks(list(places.values()), names)
    axes.update_datalim([(x, 0) for x in places.values()], updatey=False)
    return places
