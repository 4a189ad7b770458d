"""A parallel chain's speed-up against its number of workers, in a panel for each dataset."""

import math
from functools import partial

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pcc_bench.report import captions
from pcc_bench.report.figures.canvas import COLOURS, MUTED, WIDTH, Chart, label, text_width
from pcc_bench.stats.analysis import Analysis, Comparison, is_parallel_chain
from pcc_bench.store.manifest import StoredMethod

_NAME_POINTS = 7.5


def speedup_chart(analysis: Analysis, build: Comparison) -> Chart | None:
    scores = build.scores
    entries = analysis.study.info["methods"] if analysis.study else []
    timed = [entry for entry in entries if scores.has([entry["name"]])]
    chains = [entry["name"] for entry in timed if entry["kind"] in ("cc", "rc") and entry["k"] == 1]
    parallel = [entry for entry in timed if is_parallel_chain(entry)]
    if not chains or not parallel:
        return None
    baseline = analysis.settings.baseline
    chain = baseline if baseline in chains else chains[0]
    speedups = scores.means.rdiv(scores.means[chain], axis="index")
    caption = (
        captions.describe_basis(analysis, scores),
        f"Speed-up is {chain}'s mean build time over the parallel chain's. Preparation and the "
        "slowest base model keep a curve below the line. No test is involved.",
        captions.describe_dnf(scores, "It has no point there."),
        *captions.describe_left_out(scores),
    )
    rows, _ = _grid(speedups)
    draw = partial(_draw, speedups, sorted(parallel, key=lambda entry: entry["k"]))
    title = f"Speed-up in build time over {chain} ({scores.timing_title})"
    return Chart(f"speedup_{scores.timing}", title, caption, (WIDTH, 0.7 + 1.2 * rows), draw)


def _grid(speedups: pd.DataFrame) -> tuple[int, int]:
    widest = max(text_width(label(name), _NAME_POINTS) for name in speedups.index)
    most = max(1, min(6, int((WIDTH - 0.5) / (widest + 0.12))))
    rows = math.ceil(len(speedups) / most)
    return rows, math.ceil(len(speedups) / rows)


def _draw(speedups: pd.DataFrame, parallel: list[StoredMethod], figure: Figure) -> None:
    families: dict[str, dict[int, str]] = {}
    for entry in parallel:
        families.setdefault(entry["family"], {})[entry["k"]] = entry["name"]
    most = max(2, parallel[-1]["k"])
    highest = max(most, float(speedups[[entry["name"] for entry in parallel]].max().max()))
    rows, columns = _grid(speedups)
    grid = figure.add_gridspec(1 + rows, columns, height_ratios=[0.1, *[1] * rows])
    for place, (dataset, speedup) in enumerate(speedups.iterrows()):
        axes = figure.add_subplot(grid[columns + place])
        lines = axes.plot([1, most], [1, most], "--", color=MUTED, linewidth=0.8)
        for number, names in enumerate(families.values()):
            values = [1, *speedup[list(names.values())]]
            colour = COLOURS[number % len(COLOURS)]
            lines += axes.plot([1, *names], values, "o-", color=colour, ms=2.5, linewidth=1.2)
        axes.set_title(label(str(dataset)), size=_NAME_POINTS, pad=3)
        axes.set_ylim(0, 1.05 * highest)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.tick_params(labelsize=7, length=2, labelleft=place % columns == 0)
        axes.grid()
        if place % columns == 0:
            axes.set_ylabel("Speed-up", size=8)
        if place + columns >= len(speedups):
            axes.set_xlabel("k", size=8, labelpad=1)
    # The space keeps a name that starts with an underscore from being dropped.
    keys = [f" {name}" for name in ("Speed-up = k", *map(label, families))]
    key_row = figure.add_subplot(grid[0, :])
    key_row.set_axis_off()
    key_row.legend(lines, keys, ncols=3, fontsize=8, loc="center right", borderpad=0)
