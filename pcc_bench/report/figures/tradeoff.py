"""Quality against time: a point for each method."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from matplotlib.transforms import Bbox

from pcc_bench.report import captions
from pcc_bench.report.figures.canvas import COLOURS, MUTED, WIDTH, Chart, label, text_width
from pcc_bench.stats.analysis import Comparison
from pcc_bench.stats.jobs import wall_times
from pcc_bench.stats.ranking import ranks_of

_SHARED = "Jobs shared the machine with other jobs, so the times are only a guide."
_SEVERAL_HOSTS = "Only splits that one machine ran for all methods count, so ratios hold."
_NAME_POINTS = 8
_DIRECTIONS = np.array([(0, 1), (1, 0), (-1, 0), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def tradeoff_chart(c: Comparison) -> Chart | None:
    scores, runs = c.scores, c.analysis.runs
    if runs.empty:
        return None
    times = wall_times(runs).reindex_like(scores.means)
    times = times.where((times > 0) & scores.means.notna()).dropna(axis=1, how="all").dropna()
    if times.empty or times.shape[1] < 2:
        return None
    means = scores.means.loc[times.index, times.columns]
    # The mean of scores with no common scale would be that of the dataset with the largest.
    by_rank = len(means) > 1 and means.abs().max().max() > 1
    quality = ranks_of(scores.gains.reindex_like(means)) if by_rank else means
    points = pd.DataFrame({"time": np.exp(times.map(np.log).mean()), "quality": quality.mean()})
    kinds = runs[runs["dataset"].isin(times.index)].groupby("timing")["method"].unique()
    projected = [method for method in kinds.get("simulated", []) if method in points.index]
    caption = captions.caption(
        c,
        "Time is the wall time to prepare, build and predict one split, as a geometric mean over "
        "the datasets.",
        _SHARED if "shared" in kinds else "",
        _SEVERAL_HOSTS if runs["host"].nunique() > 1 else "",
        "A hollow point has a projected time." if projected else "",
        "The line joins the methods that no other beats in both. No test is involved.",
        dnf="Only datasets that all drawn methods finished count.",
        datasets=times.index,
    )
    kind = "shared machine" if "shared" in kinds else "measured"
    x = f"Seconds to train and predict ({kind}{', or projected' if projected else ''})"
    y = label(scores.title) + (", mean rank" if by_rank else "")
    size = WIDTH, 2.5 + 0.07 * len(points)

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot(xlabel=x, ylabel=y)
        _plot(axes, points, projected, by_rank or scores.lower_is_better)
        _name_points(axes, points, size)

    return Chart(f"tradeoff_{scores.key}", f"{scores.title} against time", caption, size, draw)


def best_for_their_time(points: pd.DataFrame, lower_is_better: bool) -> pd.DataFrame:
    """The Pareto front, fastest first."""
    ordered = points.sort_values(["time", "quality"], ascending=[True, lower_is_better])
    gain = ordered["quality"] * (-1.0 if lower_is_better else 1.0)
    return ordered[gain > gain.cummax().shift(fill_value=-np.inf)]


def _plot(axes: Axes, points: pd.DataFrame, hollow: list[str], lower_is_better: bool) -> None:
    front = best_for_their_time(points, lower_is_better)
    axes.step(front["time"], front["quality"], where="post", color=(COLOURS[0], 0.4), lw=1)
    for method, time, quality in points.itertuples():
        colour = COLOURS[0] if method in front.index else MUTED
        face = "white" if method in hollow else colour
        axes.plot(time, quality, "o", color=colour, markerfacecolor=face, ms=5, zorder=3)
    axes.margins(0.12)
    axes.set_xscale("log")
    spread = points["time"].max() / points["time"].min()
    steps = (1,) if spread > 100 else (1, 2, 5) if spread > 5 else (1, 1.5, 2, 3, 5, 7)
    axes.xaxis.set_major_locator(LogLocator(subs=steps))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.yaxis.set_inverted(lower_is_better)
    axes.ticklabel_format(axis="y", useOffset=False)


def _name_points(axes: Axes, points: pd.DataFrame, inches: tuple[float, float]) -> None:
    """Each name takes the nearest place that is free, with a line to it if that is far."""
    # In typographic points. The layout comes later, so the axes are taken to be a little small.
    size = 72 * (inches[0] - 0.9), 72 * (inches[1] - 0.6)
    axes.autoscale_view()
    spots = (axes.transScale + axes.transLimits).transform(points.to_numpy()) * size
    frame = Bbox.from_bounds(0, 0, *size)
    taken = [Bbox.from_bounds(x - 3, y - 3, 6, 6) for x, y in spots]
    for (method, *point), spot in zip(points.itertuples(), spots, strict=True):
        half = np.array([36 * text_width(label(method), _NAME_POINTS) + 1, 5])
        places = [(r, offset) for r in range(4, 100, 10) for offset in _DIRECTIONS * (half + r)]
        boxes = [Bbox([spot + offset - half, spot + offset + half]) for _, offset in places]
        sticks_out = np.array([frame.count_contains(box.corners()) < 4 for box in boxes])
        best = np.argmin(2 * sticks_out + [box.count_overlaps(taken) for box in boxes])
        reach, offset = places[best]
        taken.append(boxes[best])
        line = {"arrowstyle": "-", "color": MUTED, "linewidth": 0.4, "shrinkA": 0}
        axes.annotate(
            label(method), tuple(point), tuple(offset), textcoords="offset points", ha="center",
            va="center", size=_NAME_POINTS, arrowprops=line if reach > 4 else None, in_layout=False,
        )  # fmt: skip
