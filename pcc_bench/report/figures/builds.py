"""Parallel builds: their speed-up against the number of workers, and the timeline of one."""

import math
from functools import partial
from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from pcc_bench.report import captions
from pcc_bench.report.figures.canvas import COLOURS, INK, MUTED, WIDTH, Chart, label, text_width
from pcc_bench.stats.analysis import Analysis, Comparison, is_parallel_chain
from pcc_bench.stats.wording import grouped
from pcc_bench.store.manifest import StoredMethod

_NAME_POINTS = 7.5
_MOST_LABELS = 60  # beyond this, the blocks are too thin to tell apart
_TIMING = {
    "measured": "Measured wall times",
    "shared": "Wall times on a machine that ran other work",
    "simulated": "Simulated times: the base models' CPU times on a virtual clock",
}


def speedup_chart(build: Comparison) -> Chart | None:
    """With a panel for each dataset."""
    scores = build.scores
    timed = [method for method in build.analysis.methods if scores.has(method["name"])]
    chains = [m["name"] for m in timed if m["kind"] in ("cc", "rc") and m["k"] == 1]
    parallel = sorted(filter(is_parallel_chain, timed), key=lambda method: method["k"])
    if not chains or not parallel:
        return None
    chain = build.settings.baseline if build.settings.baseline in chains else chains[0]
    speedups = scores.means[[m["name"] for m in parallel]].rdiv(scores.means[chain], axis="index")
    text = (
        f"Speed-up is {chain}'s mean build time over the parallel chain's. Preparation and the "
        "slowest base model keep a curve below the line. No test is involved."
    )
    caption = captions.caption(build, text, dnf="It has no point there.")
    widest = max(text_width(label(name), _NAME_POINTS) for name in speedups.index)
    rows = math.ceil(len(speedups) / max(1, min(6, int((WIDTH - 0.5) / (widest + 0.12)))))
    draw = partial(_speedups, speedups, parallel, rows)
    title = f"Speed-up in build time over {chain} ({scores.timing_title})"
    return Chart(f"speedup_{scores.timing}", title, caption, (WIDTH, 0.7 + 1.2 * rows), draw)


def _speedups(table: pd.DataFrame, chains: list[StoredMethod], rows: int, figure: Figure) -> None:
    families = grouped((method["family"], (method["k"], method["name"])) for method in chains)
    most, columns = max(2, chains[-1]["k"]), math.ceil(len(table) / rows)
    highest = max(most, float(table.max().max()))
    grid = figure.add_gridspec(1 + rows, columns, height_ratios=[0.1, *[1] * rows])
    for place, (dataset, speedup) in enumerate(table.iterrows()):
        axes = figure.add_subplot(grid[columns + place])
        lines = axes.plot([1, most], [1, most], "--", color=MUTED, linewidth=0.8)
        for names, colour in zip(map(dict, families.values()), cycle(COLOURS)):
            values = [1, *speedup[list(names.values())]]
            lines += axes.plot([1, *names], values, "o-", color=colour, ms=2.5, linewidth=1.2)
        axes.set_title(label(str(dataset)), size=_NAME_POINTS, pad=3)
        axes.set_ylim(0, 1.05 * highest)
        axes.locator_params(nbins=4, integer=True, steps=None)
        axes.tick_params(labelsize=7, length=2, labelleft=place % columns == 0)
        axes.grid()
        if place % columns == 0:
            axes.set_ylabel("Speed-up", size=8)
        if place + columns >= len(table):
            axes.set_xlabel("k", size=8, labelpad=1)
    # The space keeps a name that starts with an underscore from being dropped.
    keys = [f" {name}" for name in ("Speed-up = k", *map(label, families))]
    key_row = figure.add_subplot(grid[0, :])
    key_row.set_axis_off()
    key_row.legend(lines, keys, ncols=3, fontsize=8, loc="center right", borderpad=0)


def timeline_chart(analysis: Analysis) -> Chart | None:
    if (chosen := _choose_build(analysis)) is None:
        return None
    job, labels = chosen
    busy = (labels["end"] - labels["start"]).sum() / (job["k"] * labels["end"].max())
    generated = " (generated data)" if job["dataset"] in analysis.generated else ""
    noun = "targets" if analysis.is_regression else "labels"
    caption = (
        f"One dataset{generated}, fold {job['fold']}, seed {job['seed']}. "
        f"{_TIMING[job['timing']]}, without preparation. "
        f"A block is one of the {len(labels)} {noun}, numbered by chain position where there is "
        f"room. The workers are busy {busy:.0%} of the time. No test is involved."
    )
    title = f"One build of {job['method']} on {job['dataset']} ({job['timing']})"
    size = WIDTH, 0.6 + 0.3 * (1 + int(labels["worker"].max()))
    return Chart("timeline", title, caption, size, partial(_timeline, labels))


def _choose_build(analysis: Analysis) -> tuple[pd.Series, pd.DataFrame] | None:
    """From the first fold and seed that has builds: measured, legible, many workers, long."""
    chains = [method["name"] for method in analysis.methods if is_parallel_chain(method)]
    if analysis.study is None or not chains:
        return None
    builds, jobs = analysis.study.builds, analysis.runs
    jobs = jobs.assign(labels=jobs["job_id"].map(builds["job_id"].value_counts()))
    if (jobs := jobs[jobs["method"].isin(chains) & jobs["labels"].notna()]).empty:
        return None
    jobs = jobs.assign(unmeasured=jobs["timing"] != "measured", dense=jobs["labels"] > _MOST_LABELS)
    job = jobs.sort_values(
        ["repeat", "fold", "seed", "unmeasured", "dense", "k", "ideal_build_s"],
        ascending=[True, True, True, True, True, False, False],
    ).iloc[0]
    return job, builds[builds["job_id"] == job["job_id"]]


def _timeline(labels: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    start, length = 1000 * labels["start"], 1000 * (labels["end"] - labels["start"])
    end, workers = float((start + length).max()), labels["worker"]
    turn = labels.groupby("worker")["start"].rank(method="first").astype(int) % 2
    shades = [(COLOURS[0], 0.3 + 0.25 * odd) for odd in turn]
    axes.barh(workers, length, 0.75, left=start, color=shades, linewidth=0)
    for place, worker, left, width in zip(labels["position"], workers, start, length, strict=True):
        if width / end * (WIDTH - 0.8) > text_width(str(place), 7) + 0.02:
            middle = left + width / 2
            axes.text(middle, worker, str(place), size=7, color=INK, ha="center", va="center")
    last = int(workers.max())
    axes.set(xlabel="Time from the start of the build (ms)", ylabel="Worker", xlim=(0, 1.01 * end))
    axes.set(yticks=range(last + 1), ylim=(last + 0.5, -0.5))
