"""Boxplots over the datasets: variation against the baseline, and building's share of the time."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import ScalarFormatter

from pcc_bench.report.figures.canvas import COLOURS, INK, MUTED, WIDTH, Chart, label, text_width
from pcc_bench.report.tables.measures import (
    TIMING_NOTES,
    describe_gaps,
    describe_test,
    describe_undefined,
    describe_variation,
)
from pcc_bench.stats.analysis import Analysis, Comparison
from pcc_bench.stats.effects import variations
from pcc_bench.text import counted

_LEGEND = "Boxes span the quartiles, a line marks the median and a cross the mean."


def variation_chart(analysis: Analysis, comparison: Comparison) -> Chart | None:
    scores, baseline = comparison.scores, analysis.settings.baseline
    if not comparison.effects:
        return None
    table = variations(scores, baseline).drop(columns=baseline).dropna()
    if table.empty:
        return None
    caption = (
        f"{analysis.basis(table.index)}.",
        describe_variation(scores, baseline),
        describe_undefined(scores, baseline),
        f"{_LEGEND} Outliers are not drawn.",
        f"Over all {len(comparison.ranking.mean_ranks)} methods and "
        f"{counted(comparison.ranking.n_datasets, 'dataset')}:",
        describe_test(comparison.ranking),
        *describe_gaps(scores),
    )
    title = f"{scores.title}: variation against {baseline}"
    draw = partial(_draw_variations, {scores.title: table}, outliers=False)
    return Chart(f"variation_{scores.key}", title, caption, _size(table), draw)


def time_variation_chart(analysis: Analysis, build: Comparison, total: Comparison) -> Chart | None:
    baseline, timing = analysis.settings.baseline, build.scores.timing
    methods = list(build.ranking.mean_ranks)
    if len(methods) < 2 or not all(c.scores.has([baseline, *methods]) for c in (build, total)):
        return None
    tables = {
        c.scores.title: variations(c.scores, baseline)[methods].dropna() for c in (build, total)
    }
    table = tables[build.scores.title]
    caption = (
        f"{analysis.basis(table.index)}.",
        TIMING_NOTES[str(timing)],
        describe_variation(build.scores, baseline),
        _LEGEND,
        *(f"{c.scores.title}: {describe_test(c.ranking)}" for c in (build, total)),
        *describe_gaps(build.scores),
    )
    title = f"Run time ({timing}): variation against {baseline}"
    draw = partial(_draw_variations, tables, outliers=True)
    return Chart(f"variation_time_{timing}", title, caption, _size(table), draw)


def build_share_chart(analysis: Analysis, build: Comparison, total: Comparison) -> Chart | None:
    baseline, timing = analysis.settings.baseline, build.scores.timing
    if not (build.scores.has([baseline]) and total.scores.has([baseline])):
        return None
    shares = (100 * build.scores.means[baseline] / total.scores.means[baseline]).dropna()
    caption = (
        f"{analysis.basis(shares.index)}, a dot for each; the mean is {shares.mean():.1f}%.",
        TIMING_NOTES[str(timing)],
        f"{_LEGEND} No test is involved.",
    )

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        _boxes(
            axes,
            shares.to_frame(),
            COLOURS[0],
            orientation="horizontal",
            widths=0.4,
            showfliers=False,
        )
        axes.plot(shares, np.full(len(shares), 0.62), "o", color=COLOURS[0], ms=3, alpha=0.6)
        axes.set(xlabel="Build time / total time (%)", yticks=[], ylim=(0.5, 1.3))
        axes.spines["left"].set_visible(False)
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.grid(axis="x")

    title = f"Building's share of {baseline}'s time ({timing})"
    return Chart(f"build_share_{timing}", title, caption, (WIDTH, 1.4), draw)


def _size(table: pd.DataFrame) -> tuple[float, float]:
    """Wider for dozens of methods, and taller where their names must slant."""
    width = max(WIDTH, 0.32 * table.shape[1])
    return width, 2.7 + (0.7 * _widest_label(table) if _is_crowded(table, width) else 0)


def _widest_label(table: pd.DataFrame) -> float:
    return max(text_width(label(name)) for name in table.columns)


def _is_crowded(table: pd.DataFrame, width: float) -> bool:
    return (_widest_label(table) + 0.1) * table.shape[1] > width - 0.9


def _draw_variations(tables: dict[str, pd.DataFrame], figure: Figure, *, outliers: bool) -> None:
    axes = figure.subplots()
    first = next(iter(tables.values()))
    places, step = np.arange(first.shape[1]), 0.7 / len(tables)
    axes.axhline(0, color=MUTED, linewidth=0.8, linestyle="--", zorder=1)
    for number, table in enumerate(tables.values()):
        positions = places + step * (number - (len(tables) - 1) / 2)
        options = {"positions": positions, "widths": 0.8 * step, "showfliers": outliers}
        _boxes(axes, 100 * table, COLOURS[number], **options)
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    crowded = _is_crowded(first, figure.get_figwidth())
    axes.set_xticks(places, [label(name) for name in first.columns], **(slant if crowded else {}))
    axes.set(ylabel="Variation (%)", xlim=(-0.6, len(places) - 0.4))
    axes.grid(axis="y")
    if axes.get_ylim()[1] > 500:  # beside an ensemble's time, all else would be flat
        axes.set_yscale("symlog", linthresh=100)
        axes.yaxis.set_major_formatter(ScalarFormatter())
        axes.set_ylabel("Variation (%), logarithmic past 100")
        # Past −100 and 1000, or their ticks are dropped and the scale cannot be read.
        axes.set_ylim(1.1 * min(-100, axes.dataLim.ymin), 1.3 * max(1000, axes.dataLim.ymax))
    if len(tables) > 1:
        keys = [Patch(facecolor=(colour, 0.45), edgecolor=INK) for colour in COLOURS[: len(tables)]]
        axes.legend(keys, list(tables), loc="lower right", bbox_to_anchor=(1, 1), ncols=2)


def _boxes(axes: Axes, table: pd.DataFrame, colour: str, **options: Any) -> None:
    axes.boxplot(
        table.to_numpy(),
        patch_artist=True,
        showmeans=True,
        boxprops={"facecolor": (colour, 0.45), "edgecolor": INK, "linewidth": 0.8},
        medianprops={"color": INK, "linewidth": 1.4},
        meanprops={"marker": "x", "markeredgecolor": INK, "markersize": 6},
        flierprops={"markersize": 3, "markeredgecolor": MUTED},
        **options,
    )
