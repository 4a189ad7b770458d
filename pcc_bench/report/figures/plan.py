"""Which figures an analysis gets, and their files."""

from pcc_bench.report.figures import boxplots
from pcc_bench.report.figures.builds import speedup_chart, timeline_chart
from pcc_bench.report.figures.canvas import Chart, render
from pcc_bench.report.figures.rank_diagram import rank_chart
from pcc_bench.report.figures.sweep import sweep_chart
from pcc_bench.report.figures.tradeoff import tradeoff_chart
from pcc_bench.stats.analysis import Analysis

# The number of each figure's counterpart in Moyano et al.
IN_PAPER = {
    "build_share_measured": 4, "build_share_ideal": 4,
    "variation_time_measured": 5, "variation_time_ideal": 5,
    "ranks_total_s": 6, "ranks_ideal_total_s": 6,
    "ranks_build_s": 7, "ranks_ideal_build_s": 7,
    "variation_hamming_loss": 8, "variation_subset_accuracy": 9, "variation_example_f1": 10,
    "variation_micro_f1": 11, "variation_macro_f1": 12,
    "ranks_subset_accuracy": 13, "ranks_macro_f1": 14,
}  # fmt: skip


def plan_charts(analysis: Analysis) -> dict[str, list[Chart]]:
    """By topic, the main ones first. One that the results cannot fill is not there."""
    measures = [c for c in analysis.measures if not c.scores.means.empty]
    everything = analysis.settings.everything
    usual = [c for c in measures if c.scores.key == "micro_f1"] or measures[:1]
    topics = {
        "Ranks": [rank_chart(c) or boxplots.folds_chart(c) for c in measures],
        "Sweeps": [sweep_chart(c) for c in measures],
        "Quality against time": [tradeoff_chart(c) for c in (measures if everything else usual)],
    }
    if everything:
        topics["Ranks"] += [rank_chart(c.finished, True) for c in measures if c.finished]
    if analysis.in_depth:
        topics["Variation"] = [boxplots.variation_chart(c) for c in measures]
    if analysis.in_depth and analysis.study:
        topics["Measured run time"] = _time_charts(analysis, "build_s", "total_s")
        topics["Projected run time"] = _time_charts(analysis, "ideal_build_s", "ideal_total_s")
        topics["Inside a build"] = [timeline_chart(analysis)]
    return {topic: list(filter(None, charts)) for topic, charts in topics.items() if any(charts)}


def figure_files(analysis: Analysis, bare: bool) -> dict[str, bytes]:
    """The contents of figures/, by name."""
    return {
        f"{chart.key}.{kind}": content
        for charts in plan_charts(analysis).values()
        for chart in charts
        for kind, content in render(chart, ("png", "pdf"), bare).items()
    }


def _time_charts(analysis: Analysis, build_key: str, total_key: str) -> list[Chart | None]:
    build, total = analysis.comparisons[build_key], analysis.comparisons[total_key]
    return [
        rank_chart(build),
        rank_chart(total),
        boxplots.variation_chart(build, total),
        speedup_chart(build),
        sweep_chart(total),
        boxplots.build_share_chart(build, total),
    ]
