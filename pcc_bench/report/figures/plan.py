"""Which figures an analysis gets."""

from pcc_bench.report.figures import boxplots
from pcc_bench.report.figures.canvas import Chart
from pcc_bench.report.figures.rank_diagram import finished_rank_chart, rank_chart
from pcc_bench.report.figures.speedup import speedup_chart
from pcc_bench.report.figures.sweep import sweep_chart
from pcc_bench.report.figures.timeline import timeline_chart
from pcc_bench.report.figures.tradeoff import tradeoff_chart
from pcc_bench.stats.analysis import Analysis, Comparison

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
    """The figures by topic, quality first. One that the results cannot fill is not there."""
    topics: dict[str, list[Chart | None]] = {}
    for comparison in (c for c in comparisons if not c.scores.timing and not c.scores.means.empty):
        topics.setdefault(comparison.scores.title, []).extend(
            chart(analysis, comparison)
            for chart in (
                rank_chart,
                finished_rank_chart,
                boxplots.folds_chart,
                boxplots.variation_chart,
                sweep_chart,
                tradeoff_chart,
            )
        )
    if analysis.study:
        topics["Measured run time"] = _time_charts(analysis, "build_s", "total_s")
        topics["Projected run time"] = _time_charts(analysis, "ideal_build_s", "ideal_total_s")
        topics["Inside a build"] = [timeline_chart(analysis)]
    return {topic: list(filter(None, charts)) for topic, charts in topics.items() if any(charts)}


def page_charts(analysis: Analysis) -> dict[str, list[Chart]]:
    """Those that say something about this study; `pcc plot` draws the others too."""
    topics = plan_charts(analysis, analysis.headline)
    chosen = {
        topic: [c for c in charts if _is_telling(analysis, c)] for topic, charts in topics.items()
    }
    return {topic: charts for topic, charts in chosen.items() if charts}


def _is_telling(analysis: Analysis, chart: Chart) -> bool:
    if analysis.study is None:
        return True
    methods = analysis.study.info["methods"]
    if chart.timing is None:  # of one dataset, a box of variations is a single line
        return not (chart.key.startswith("variation_") and analysis.runs["dataset"].nunique() < 2)
    measured = analysis.comparisons["total_s"]
    if chart.timing == "ideal" and measured.scores.has(method["name"] for method in methods):
        return False
    if any(method["k"] > 1 for method in methods):
        return True
    # Without parallel builds, the only question is which methods are slower.
    total = analysis.comparisons["ideal_total_s"] if chart.timing == "ideal" else measured
    key = total.scores.key
    return chart.key == f"sweep_{key}" or (chart.key == f"ranks_{key}" and total.ranking.rejects)


def missing_figures(analysis: Analysis) -> list[str]:
    """Why some measures have no diagram."""
    measures_for: dict[str, list[str]] = {}
    for comparison in analysis.comparisons.values():
        if comparison.ranking.friedman is None:
            reason = comparison.ranking.caveat or "it takes two datasets"
            measures_for.setdefault(reason, []).append(comparison.scores.key)
    return [f"No diagram for {', '.join(keys)}: {why}." for why, keys in measures_for.items()]


def paper_figure(chart: Chart) -> int | None:
    """The number of its counterpart in Moyano et al."""
    return _IN_PAPER.get(chart.key)


def _time_charts(analysis: Analysis, build_key: str, total_key: str) -> list[Chart | None]:
    build, total = analysis.comparisons[build_key], analysis.comparisons[total_key]
    return [
        boxplots.time_variation_chart(analysis, build, total),
        speedup_chart(analysis, build),
        rank_chart(analysis, build),
        rank_chart(analysis, total),
        sweep_chart(analysis, total),
        boxplots.build_share_chart(analysis, build, total),
    ]
