"""One parallel build: which worker fitted which label, and when."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from pcc_bench.report.figures.canvas import COLOURS, INK, WIDTH, Chart, text_width
from pcc_bench.stats.analysis import Analysis, is_parallel_chain

_MOST_LABELS = 60  # beyond this, the blocks are too thin to tell apart
_TIMING = {
    "measured": "Measured wall times",
    "shared": "Wall times on a machine that ran other work",
    "simulated": "Simulated times: the base models' CPU times on a virtual clock",
}


def timeline_chart(analysis: Analysis) -> Chart | None:
    if (chosen := _choose_build(analysis)) is None:
        return None
    job, labels = chosen
    busy = (labels["end"] - labels["start"]).sum() / (job["k"] * labels["end"].max())
    generated = " (generated data)" if job["dataset"] in analysis.generated else ""
    noun = "targets" if analysis.is_regression else "labels"
    caption = (
        f"One dataset{generated}, fold {job['fold']}, seed {job['seed']}.",
        f"{_TIMING[job['timing']]}, without preparation.",
        f"A block is one of the {len(labels)} {noun}, numbered by chain position where there is "
        f"room. The workers are busy {busy:.0%} of the time. No test is involved.",
    )
    title = f"One build of {job['method']} on {job['dataset']} ({job['timing']})"
    size = WIDTH, 0.6 + 0.3 * (1 + int(labels["worker"].max()))
    return Chart("timeline", title, caption, size, partial(_draw, labels))


def _choose_build(analysis: Analysis) -> tuple[pd.Series, pd.DataFrame] | None:
    """From the first fold and seed that has builds: measured, legible, many workers, long."""
    if analysis.study is None:
        return None
    chains = [m["name"] for m in analysis.study.info["methods"] if is_parallel_chain(m)]
    jobs = analysis.runs[analysis.runs["method"].isin(chains)]
    if jobs.empty:
        return None
    builds = analysis.study.builds
    jobs = jobs.assign(labels=jobs["job_id"].map(builds["job_id"].value_counts()))
    jobs = jobs.dropna(subset="labels")
    if jobs.empty:
        return None
    jobs = jobs.assign(unmeasured=jobs["timing"] != "measured", dense=jobs["labels"] > _MOST_LABELS)
    job = jobs.sort_values(
        ["repeat", "fold", "seed", "unmeasured", "dense", "k", "ideal_build_s"],
        ascending=[True, True, True, True, True, False, False],
    ).iloc[0]
    return job, builds[builds["job_id"] == job["job_id"]]


def _draw(labels: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    start, length = 1000 * labels["start"], 1000 * (labels["end"] - labels["start"])
    end = float((start + length).max())
    turn = labels.groupby("worker")["start"].rank(method="first").astype(int) % 2
    shades = [(COLOURS[0], 0.3 + 0.25 * odd) for odd in turn]
    axes.barh(labels["worker"], length, 0.75, left=start, color=shades, linewidth=0)
    for position, worker, left, width in zip(
        labels["position"], labels["worker"], start, length, strict=True
    ):
        if width / end * (WIDTH - 0.8) > text_width(str(position), 7) + 0.02:
            middle = left + width / 2
            axes.text(middle, worker, str(position), size=7, color=INK, ha="center", va="center")
    last = int(labels["worker"].max())
    axes.set(xlabel="Time from the start of the build (ms)", ylabel="Worker", xlim=(0, 1.01 * end))
    axes.set(yticks=range(last + 1), ylim=(last + 0.5, -0.5))
