"""A measure against the value of a swept option, in a panel for each option."""

import math
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pcc_bench.report import captions
from pcc_bench.report.figures.canvas import COLOURS, MUTED, WIDTH, Chart, label
from pcc_bench.stats.analysis import Analysis, Comparison
from pcc_bench.stats.wording import setting

_Curves = dict[str, dict[str, Any]]  # family -> method -> swept value
_MARKERS = "os^Dv"


def sweep_chart(analysis: Analysis, comparison: Comparison) -> Chart | None:
    scores, panels, unswept = comparison.scores, dict[str, _Curves](), []
    for method in analysis.study.info["methods"] if analysis.study else []:
        if not scores.has([name := method["name"]]):
            continue
        if sweep := method["sweep"]:
            curves = panels.setdefault(captions.option_name(sweep["option"]), {})
            curves.setdefault(sweep["family"], {})[name] = sweep["value"]
        else:
            unswept.append(name)
    if not panels or scores.deviations is None:
        return None
    baselines = [name for name in unswept if name == analysis.settings.baseline] or unswept[:1]
    spread = scores.deviations.loc[scores.means.index].mean()
    points = pd.DataFrame({"mean": scores.means.mean(skipna=False), "spread": spread})
    caption = (
        captions.describe_basis(analysis, scores),
        "Mean ± standard deviation over splits and seeds, both averaged over the datasets.",
        f"{'Lower' if scores.lower_is_better else 'Higher'} is better. No test is involved.",
        captions.describe_dnf(scores, "A value with a DNF has no point."),
        *captions.describe_left_out(scores),
    )
    title = f"{scores.heading} against {', '.join(panels)}"
    measure = label(scores.title) + (" (s)" if scores.timing else "")
    draw = partial(_draw, panels, points, baselines, measure)
    return Chart(f"sweep_{scores.key}", title, caption, (WIDTH, 2.4 * len(panels)), draw)


def _draw(
    panels: dict[str, _Curves],
    points: pd.DataFrame,
    baselines: list[str],
    measure: str,
    figure: Figure,
) -> None:
    for place, (option, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(len(panels), 1, place)
        places = _scale(axes, [value for values in curves.values() for value in values.values()])
        for number, (family, values) in enumerate(curves.items()):
            x, methods = zip(
                *sorted((places[setting(v)], m) for m, v in values.items()), strict=True
            )
            y, spread = points.loc[list(methods)].to_numpy().T
            marker, colour = _MARKERS[number % len(_MARKERS)], COLOURS[number % len(COLOURS)]
            # The space keeps a name that starts with an underscore from being dropped.
            axes.plot(x, y, marker=marker, ms=4, color=colour, label=f" {label(family)}")
            axes.fill_between(x, y - spread, y + spread, color=colour, alpha=0.13, linewidth=0)
        for name in baselines:
            axes.axhline(points["mean"][name], color=MUTED, ls="--", lw=1, label=f" {label(name)}")
        axes.set(xlabel=label(option), ylabel=measure)
        axes.grid()
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)


def _scale(axes: Axes, values: list[Any]) -> dict[str, float]:
    """Set the ticks, and give each value its place: numbers by size, and others in turn."""
    if all(type(value) in (int, float) and math.isfinite(value) for value in values):
        places = {setting(value): float(value) for value in values}
        if 0 < 20 * min(values) <= max(values):
            axes.set_xscale("log")
            axes.minorticks_off()
    else:
        places = {name: float(n) for n, name in enumerate(dict.fromkeys(map(setting, values)))}
    axes.set_xticks(list(places.values()), map(label, places))
    axes.update_datalim([(x, 0) for x in places.values()], updatey=False)
    return places
