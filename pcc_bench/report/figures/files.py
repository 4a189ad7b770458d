"""Which figures an analysis gets, and their files."""

from pathlib import Path

from pcc_bench.report.figures.boxplots import (
    build_share_chart,
    time_variation_chart,
    variation_chart,
)
from pcc_bench.report.figures.canvas import Chart, render
from pcc_bench.report.figures.rank_diagram import rank_chart
from pcc_bench.report.figures.speedup import speedup_chart
from pcc_bench.report.figures.timeline import timeline_chart
from pcc_bench.report.outputs import output_folder
from pcc_bench.stats.analysis import Analysis, Comparison
from pcc_bench.stats.scores import EVERY_KEY
from pcc_bench.text import write_atomically

_FORMATS = ("png", "pdf")
_EVERY_CHART = (
    *(f"{kind}_{key}" for kind in ("variation", "ranks") for key in EVERY_KEY),
    *(
        f"{kind}_{timing}"
        for kind in ("variation_time", "speedup", "build_share")
        for timing in ("measured", "ideal")
    ),
    "timeline",
)
_IN_PAPER = {
    "build_share_measured": 4, "build_share_ideal": 4,
    "variation_time_measured": 5, "variation_time_ideal": 5,
    "ranks_total_s": 6, "ranks_ideal_total_s": 6,
    "ranks_build_s": 7, "ranks_ideal_build_s": 7,
    "variation_hamming_loss": 8, "variation_subset_accuracy": 9, "variation_example_f1": 10,
    "variation_micro_f1": 11, "variation_macro_f1": 12,
    "ranks_subset_accuracy": 13, "ranks_macro_f1": 14,
}  # fmt: skip


def plan_charts(analysis: Analysis, comparisons: list[Comparison]) -> dict[str, list[Chart]]:
    """The figures by topic. One that the results cannot fill is not there."""
    topics: dict[str, list[Chart | None]] = {}
    if analysis.study:
        topics["Measured run time"] = _time_charts(analysis, "build_s", "total_s")
        topics["Ideal run time"] = _time_charts(analysis, "ideal_build_s", "ideal_total_s")
        topics["Inside a build"] = [timeline_chart(analysis)]
    for comparison in comparisons:
        if not comparison.scores.timing:
            charts = [variation_chart(analysis, comparison), rank_chart(analysis, comparison)]
            topics[comparison.scores.title] = charts
    return {topic: list(filter(None, charts)) for topic, charts in topics.items() if any(charts)}


def missing_figures(analysis: Analysis) -> list[str]:
    """Why some measures have no diagram."""
    measures_for: dict[str, list[str]] = {}
    for comparison in analysis.comparisons.values():
        if comparison.ranking.friedman is None:
            reason = str(comparison.ranking.caveat)
            measures_for.setdefault(reason, []).append(comparison.scores.key)
    return [f"No diagram for {', '.join(keys)}: {why}." for why, keys in measures_for.items()]


def paper_figure(chart: Chart) -> int | None:
    """The number of its counterpart in Moyano et al."""
    return _IN_PAPER.get(chart.key)


def write_figures(analysis: Analysis, root: Path) -> list[Path]:
    charts = [c for topic in plan_charts(analysis, analysis.shown).values() for c in topic]
    names = [f"{chart.key}.{kind}" for chart in charts for kind in _FORMATS]
    ours = [f"{stem}.{kind}" for stem in _EVERY_CHART for kind in _FORMATS]
    folder = output_folder(root / "figures", ours, names)
    for chart in charts:
        for kind, content in render(chart, _FORMATS).items():
            write_atomically(folder / f"{chart.key}.{kind}", content)
    return [folder / name for name in names]


def _time_charts(analysis: Analysis, build_key: str, total_key: str) -> list[Chart | None]:
    build, total = analysis.comparisons[build_key], analysis.comparisons[total_key]
    return [
        time_variation_chart(analysis, build, total),
        speedup_chart(analysis, build),
        rank_chart(analysis, build),
        rank_chart(analysis, total),
        build_share_chart(analysis, build, total),
    ]
