"""Boxplots: variation against the baseline, one dataset's folds, and building's share of time."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pcc_bench.report import captions
from pcc_bench.report.figures.canvas import COLOURS, INK, MUTED, WIDTH, Chart, label, text_width
from pcc_bench.stats.analysis import Comparison
from pcc_bench.stats.wording import number, paragraph, who_beats_whom
from pcc_bench.text import counted

_LEGEND = "Boxes span the quartiles, a line marks the median and a cross the mean."


def variation_chart(first: Comparison, *others: Comparison) -> Chart | None:
    """Of one measure, or of the build and total time side by side."""
    scores, baseline, tables, tests = first.scores, first.settings.baseline, {}, []
    methods = [m for m in first.ranking.mean_ranks if scores.timing or m != baseline]
    for c in (first, *others):
        if not (c.effects and c.scores.has(*methods)):
            return None
        tables[c.scores.title] = 100 * c.scores.variations(baseline)[methods].dropna(how="all")
        basis = counted(c.ranking.n_datasets, "dataset")
        tests.append(f"{c.scores.title} on {basis}: {captions.describe_test(c.decisive)}")
    if len(table := tables[scores.title]) < 2:  # a box would be a single line
        return None
    key, title, legend = scores.key, scores.title, f"{_LEGEND} Outliers are not drawn."
    if scores.timing:
        key, title, legend = f"time_{scores.timing}", f"Run time ({scores.timing_title})", _LEGEND
    text = paragraph(captions.describe_variation(scores, baseline), legend, *tests)
    caption = captions.caption(first, text, dnf="Its box leaves those out.", datasets=table.index)
    title = f"{title}: variation against {baseline}"
    draw = partial(_draw_variations, tables, outliers=bool(scores.timing))
    return Chart(f"variation_{key}", title, caption, _size(table), draw)


def folds_chart(c: Comparison) -> Chart | None:
    """In place of the diagram of ranks, for one dataset."""
    scores, table, wins = c.scores, c.scores.resamples, c.decisive.wins
    if table is None or len(table) < 2:
        return None
    legend = f"A box holds the {len(table)} test sets. {_LEGEND}"
    finding = f"{who_beats_whom(wins)}." if wins else "No pair differs."
    test = captions.describe_test(c.decisive)
    caption = captions.caption(c, legend, test, finding, dnf="It has no box.")

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        _boxes(axes, table, COLOURS[0], positions=range(table.shape[1]), widths=0.5)
        _name_methods(axes, table)
        axes.set_ylabel(label(scores.title))

    title = f"{scores.title} on the test sets of {scores.means.index[0]}"
    return Chart(f"folds_{scores.key}", title, caption, _size(table), draw)


def build_share_chart(build: Comparison, total: Comparison) -> Chart | None:
    baseline, timing = build.settings.baseline, build.scores.timing
    if not (build.scores.has(baseline) and total.scores.has(baseline)):
        return None
    shares = (100 * build.scores.means[baseline] / total.scores.means[baseline]).dropna()
    if shares.empty:
        return None
    legend = f"A dot is a dataset; the mean is {shares.mean():.1f}%. {_LEGEND} No test is involved."
    caption = paragraph(captions.describe_basis(build, shares.index), legend)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        options = {"orientation": "horizontal", "widths": 0.4, "showfliers": False}
        _boxes(axes, shares.to_frame(), COLOURS[0], **options)
        axes.plot(shares, np.full(len(shares), 0.62), "o", color=COLOURS[0], ms=3, alpha=0.6)
        axes.set(xlabel="Build time / total time (%)", yticks=[], ylim=(0.5, 1.3))
        axes.spines["left"].set_visible(False)
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.grid(axis="x")

    title = f"Building's share of {baseline}'s time ({build.scores.timing_title})"
    return Chart(f"build_share_{timing}", title, caption, (WIDTH, 1.4), draw)


def _size(table: pd.DataFrame) -> tuple[float, float]:
    """Wider for dozens of methods, and taller where their names must slant."""
    return max(WIDTH, 0.32 * table.shape[1]), 2.7 + _room_to_slant(table)


def _room_to_slant(table: pd.DataFrame) -> float:
    """The height that slanted names add, or 0 if they fit side by side."""
    widest, k = max(text_width(label(name)) for name in table.columns), table.shape[1]
    return 0.7 * widest if (widest + 0.1) * k > max(WIDTH, 0.32 * k) - 0.9 else 0


def _draw_variations(tables: dict[str, pd.DataFrame], figure: Figure, *, outliers: bool) -> None:
    axes = figure.subplots()
    first = next(iter(tables.values()))
    places, step = np.arange(first.shape[1]), 0.7 / len(tables)
    axes.axhline(0, color=MUTED, linewidth=0.8, linestyle="--", zorder=1)
    for n, table in enumerate(tables.values()):
        positions = places + step * (n - (len(tables) - 1) / 2)
        options = {"positions": positions, "widths": 0.8 * step, "showfliers": outliers}
        _boxes(axes, table, COLOURS[n], **options)
    _name_methods(axes, first)
    axes.set_ylabel("Variation (%)")
    _keep_boxes_legible(axes, first)
    if len(tables) > 1:
        keys = [Patch(facecolor=(colour, 0.45), edgecolor=INK) for colour in COLOURS[: len(tables)]]
        axes.legend(keys, list(tables), loc="lower right", bbox_to_anchor=(1, 1), ncols=2)


def _name_methods(axes: Axes, table: pd.DataFrame) -> None:
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    names = [label(name) for name in table.columns]
    axes.set_xticks(range(len(names)), names, **(slant if _room_to_slant(table) else {}))
    axes.set_xlim(-0.6, len(names) - 0.4)
    axes.grid(axis="y")


def _keep_boxes_legible(axes: Axes, percents: pd.DataFrame) -> None:
    """An ensemble's time, or a variation against a baseline near 0, would flatten all else."""
    sizes = percents.abs().where(percents != 0).median(axis="columns")
    usual = sizes.quantile(interpolation="lower")
    linear = 1 if usual <= 1 else 10 if usual <= 10 else 100
    low, high = axes.dataLim.intervaly
    if max(-low, high) <= min(500, max(5 * linear, 20 * usual)):
        return
    axes.set_yscale("symlog", linthresh=linear, linscale=2)
    axes.yaxis.set_major_formatter(lambda y, _: number(y, 0))
    axes.set_ylabel(f"Variation (%), logarithmic past {linear}")
    # Past a tick on each side, or the scale cannot be read.
    top = max(10 * linear, high) if high > linear else linear
    axes.set_ylim(1.2 * min(-linear, low), 1.3 * top)


def _boxes(axes: Axes, table: pd.DataFrame, colour: str, **options: Any) -> None:
    axes.boxplot(
        [values.dropna().to_numpy() for _, values in table.items()],
        patch_artist=True,
        showmeans=True,
        boxprops={"facecolor": (colour, 0.45), "edgecolor": INK, "linewidth": 0.8},
        medianprops={"color": INK, "linewidth": 1.4},
        meanprops={"marker": "x", "markeredgecolor": INK, "markersize": 6},
        flierprops={"markersize": 3, "markeredgecolor": MUTED},
        **options,
    )
