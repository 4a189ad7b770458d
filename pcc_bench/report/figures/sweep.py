"""A measure against the value of a swept option, in a panel for each option."""

import math
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pcc_bench.report import captions
from pcc_bench.report.figures.canvas import COLOURS, MUTED, WIDTH, Chart, label
from pcc_bench.stats.analysis import Comparison
from pcc_bench.stats.scores import Scores
from pcc_bench.stats.wording import grouped, setting
from pcc_bench.store.manifest import StoredSweep

_MARKERS = "os^Dv"


def sweep_chart(c: Comparison) -> Chart | None:
    scores = c.scores
    sweeps = {m["name"]: m["sweep"] for m in c.analysis.methods if scores.has(m["name"])}
    panels = grouped((captions.option_name(s["option"]), (m, s)) for m, s in sweeps.items() if s)
    if not panels:
        return None
    unswept = [method for method, sweep in sweeps.items() if not sweep]
    baselines = [method for method in unswept if method == c.settings.baseline] or unswept[:1]
    text = (
        "Mean ± standard deviation over splits and seeds, both averaged over the datasets. "
        f"{'Lower' if scores.lower_is_better else 'Higher'} is better. No test is involved."
    )
    caption = captions.caption(c, text, dnf="A value with a DNF has no point.")

    def draw(figure: Figure) -> None:
        for place, (option, swept) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(len(panels), 1, place, xlabel=label(option))
            _draw_panel(axes, scores, dict(swept), baselines)

    title = f"{scores.heading} against {', '.join(panels)}"
    return Chart(f"sweep_{scores.key}", title, caption, (WIDTH, 2.4 * len(panels)), draw)


def _draw_panel(axes: Axes, scores: Scores, swept: dict[str, StoredSweep], flat: list[str]) -> None:
    """A curve for each family of swept methods, and a level line for each method of `flat`."""
    assert scores.deviations is not None  # only a study has sweeps
    means = scores.means.mean(skipna=False)
    spreads = scores.deviations.loc[scores.means.index].mean()
    places = _scale(axes, [sweep["value"] for sweep in swept.values()])
    curves = grouped((s["family"], (places[setting(s["value"])], m)) for m, s in swept.items())
    for (family, points), marker, colour in zip(curves.items(), cycle(_MARKERS), cycle(COLOURS)):
        x, methods = map(list, zip(*sorted(points), strict=True))
        y, spread = means[methods].to_numpy(), spreads[methods].to_numpy()
        # The space keeps a name that starts with an underscore from being dropped.
        axes.plot(x, y, marker=marker, ms=4, color=colour, label=f" {label(family)}")
        axes.fill_between(x, y - spread, y + spread, color=colour, alpha=0.13, linewidth=0)
    for name in flat:
        axes.axhline(means[name], color=MUTED, ls="--", lw=1, label=f" {label(name)}")
    axes.set_ylabel(label(scores.title) + (" (s)" if scores.timing else ""))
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
