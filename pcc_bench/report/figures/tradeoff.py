"""Quality against time: a point for each method."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from matplotlib.transforms import Bbox

from pcc_bench.report import captions
from pcc_bench.report.figures.canvas import COLOURS, MUTED, WIDTH, Chart, label, text_width
from pcc_bench.stats.analysis import Analysis, Comparison
from pcc_bench.stats.significance.friedman import rank_within_datasets
from pcc_bench.stats.timing import wall_times

_NAME_POINTS = 8
_DIRECTIONS = np.array([(0, 1), (1, 0), (-1, 0), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def tradeoff_chart(analysis: Analysis, comparison: Comparison) -> Chart | None:
    scores, runs = comparison.scores, analysis.runs
    if runs.empty:
        return None
    times = wall_times(runs).reindex_like(scores.means)
    times = times.where((times > 0) & scores.means.notna()).dropna(axis=1, how="all").dropna()
    if times.empty or times.shape[1] < 2:
        return None
    means = scores.means.loc[times.index, times.columns]
    # The mean of scores with no common scale would be that of the dataset with the largest.
    by_rank = len(means) > 1 and means.abs().max().max() > 1
    quality = rank_within_datasets(means, scores.lower_is_better) if by_rank else means
    points = pd.DataFrame({"time": np.exp(times.map(np.log).mean()), "quality": quality.mean()})
    kinds = runs[runs["dataset"].isin(times.index)].groupby("timing")["method"].unique()
    projected = [method for method in kinds.get("simulated", []) if method in points.index]
    caption = (
        captions.describe_basis(analysis, scores, times.index),
        "Time is the wall time to prepare, build and predict one split, as a geometric mean over "
        "the datasets.",
        "Jobs shared the machine with other jobs, so the times are only a guide."
        if "shared" in kinds
        else "",
        "Only splits that one machine ran for all methods count, so ratios hold."
        if runs["host"].nunique() > 1
        else "",
        "A hollow point has a projected time." if projected else "",
        "The line joins the methods that no other beats in both. No test is involved.",
        captions.describe_dnf(scores, "Only datasets that all drawn methods finished count."),
    )
    axis = label(scores.title) + (", mean rank" if by_rank else "")
    kind = "shared machine" if "shared" in kinds else "measured"
    time_axis = f"Seconds to train and predict ({kind}{', or projected' if projected else ''})"
    draw = partial(_draw, points, projected, by_rank or scores.lower_is_better, (time_axis, axis))
    size = WIDTH, _height(points)
    return Chart(f"tradeoff_{scores.key}", f"{scores.title} against time", caption, size, draw)


def best_for_their_time(points: pd.DataFrame, lower_is_better: bool) -> pd.DataFrame:
    """The Pareto front, fastest first."""
    ordered = points.sort_values(["time", "quality"], ascending=[True, lower_is_better])
    gain = ordered["quality"] * (-1.0 if lower_is_better else 1.0)
    return ordered[gain > gain.cummax().shift(fill_value=-np.inf)]


def _draw(
    points: pd.DataFrame,
    projected: list[str],
    lower_is_better: bool,
    titles: tuple[str, str],
    figure: Figure,
) -> None:
    axes = figure.subplots()
    front = best_for_their_time(points, lower_is_better)
    axes.step(front["time"], front["quality"], where="post", color=(COLOURS[0], 0.4), lw=1)
    for method, time, quality in points.itertuples():
        colour = COLOURS[0] if method in front.index else MUTED
        face = "white" if method in projected else colour
        axes.plot(time, quality, "o", color=colour, markerfacecolor=face, ms=5, zorder=3)
    axes.margins(0.12)
    axes.set(xscale="log", xlabel=titles[0], ylabel=titles[1])
    spread = points["time"].max() / points["time"].min()
    steps = (1,) if spread > 100 else (1, 2, 5) if spread > 5 else (1, 1.5, 2, 3, 5, 7)
    axes.xaxis.set_major_locator(LogLocator(subs=steps))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: f"{seconds:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_inverted(lower_is_better)
    axes.ticklabel_format(axis="y", useOffset=False)
    _name_points(axes, points, figure)


def _name_points(axes: Axes, points: pd.DataFrame, figure: Figure) -> None:
    """Each name takes the nearest place that is free, with a line to it if that is far."""
    # In typographic points. The layout comes later, so the axes are taken to be a little small.
    size = 72 * (figure.get_figwidth() - 0.9), 72 * (_height(points) - 0.6)
    axes.autoscale_view()
    spots = (axes.transScale + axes.transLimits).transform(points.to_numpy()) * size
    frame = Bbox.from_bounds(0, 0, *size)
    taken = [Bbox.from_bounds(x - 3, y - 3, 6, 6) for x, y in spots]
    for (method, *point), spot in zip(points.itertuples(), spots, strict=True):
        half = np.array([36 * text_width(label(method), _NAME_POINTS) + 1, 5])
        places = [
            (reach, offset, Bbox([spot + offset - half, spot + offset + half]))
            for reach in range(4, 100, 10)
            for offset in _DIRECTIONS * (half + reach)
        ]
        reach, offset, box = min(
            places,
            key=lambda place: (
                place[2].count_overlaps(taken) + 2 * (frame.count_contains(place[2].corners()) < 4)
            ),
        )
        taken.append(box)
        line = {"arrowstyle": "-", "color": MUTED, "linewidth": 0.4, "shrinkA": 0}
        axes.annotate(
            label(method), tuple(point), tuple(offset), textcoords="offset points", ha="center",
            va="center", size=_NAME_POINTS, arrowprops=line if reach > 4 else None, in_layout=False,
        )  # fmt: skip


def _height(points: pd.DataFrame) -> float:
    return 2.5 + 0.07 * len(points)
