from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from pcc_bench.cli import main
from pcc_bench.measures.catalog import PAPER_MEASURES
from pcc_bench.report.figures.canvas import compose, house_style
from pcc_bench.report.figures.plan import IN_PAPER, plan_charts
from pcc_bench.report.figures.rank_diagram import bar_ends
from pcc_bench.report.figures.tradeoff import best_for_their_time
from pcc_bench.stats.ranking import Friedman, Pair, Ranking, rank_methods
from tests.stats.studies import AWKWARD, analysed, make_study, save, set_metric, set_status

RIVALS = ("LP", "PS", "EPS", "RAkEL", "RAkELd", "HOMER", "EBR", "ECC", "EPCC-2", "EPCC-4")


def charts(study, everything=True, **options):
    save(study)
    analysis = analysed(study, everything=everything, **options)
    return {c.key: c for topic in plan_charts(analysis).values() for c in topic}


def drawn(chart, monkeypatch):
    """The figure, and the box of each text that drawing it really paints."""
    boxes, paint = [], Text.draw

    def record(text, renderer):
        paint(text, renderer)
        if text.get_visible() and text.get_text():
            boxes.append((text, text.get_window_extent(renderer)))

    with house_style(), monkeypatch.context() as patch:
        figure = compose(chart)
        patch.setattr(Text, "draw", record)
        FigureCanvasAgg(figure).draw()
    return figure, boxes


def test_every_figure_of_the_paper_has_a_counterpart(tmp_path):
    planned = charts(make_study(tmp_path), everything=False)
    assert set(map(IN_PAPER.get, planned)) == {None, *range(4, 15)}
    assert {"speedup_measured", "speedup_ideal", "timeline", "ranks_micro_f1"} <= planned.keys()


def test_each_figure_names_its_test_data_and_kind_of_time(tmp_path):
    names = [f"generated-{n}" for n in range(4)]
    for key, chart in charts(make_study(tmp_path, names), alpha=0.05, posthoc="holm").items():
        text = chart.caption
        assert "4 datasets (4 generated)" in text or "One dataset (generated data)" in text
        assert "No test" in text or all(w in text for w in ("Friedman", "Holm", "α = 0.05"))
        if "ideal" in key:
            assert "Projected times" in text and "(projected)" in chart.title
        elif "measured" in key or key.endswith("_s"):
            assert "Measured wall times" in text and "(measured)" in chart.title


def test_a_dataset_where_the_baseline_scores_zero_leaves_the_boxplot_by_name(tmp_path):
    study = make_study(tmp_path)
    study.runs.loc[study.runs.eval("dataset == 'd3' and method == 'CC'"), "subset_accuracy"] = 0.0
    planned = charts(study)
    assert planned["variation_subset_accuracy"].caption.startswith("5 datasets.")
    assert "CC scores 0: d3." in planned["variation_subset_accuracy"].caption
    assert planned["ranks_subset_accuracy"].caption.startswith("6 datasets.")


def test_a_study_with_no_cc_is_drawn_against_its_baseline(tmp_path):
    planned = charts(make_study(tmp_path, methods=RIVALS, baseline="EBR"))
    assert planned["variation_micro_f1"].title == "Micro F: variation against EBR"
    assert not {"speedup_ideal", "timeline"} & planned.keys()


def test_without_a_parallel_chain_there_is_a_diagram_for_each_measure_and_one_figure_more(tmp_path):
    study = make_study(tmp_path, methods=RIVALS[:8])
    set_status(study, "method == 'LP' and dataset == 'd0'", "dnf")
    expected = [*(f"ranks_{measure}" for measure in PAPER_MEASURES), "tradeoff_micro_f1"]
    assert list(charts(study, everything=False)) == expected


def test_a_chain_on_the_truth_that_is_built_in_parallel_has_a_speed_up(tmp_path):
    study = make_study(tmp_path, methods=("CC", "CC-truth-2"))
    study.info["methods"][1]["kind"] = "cc"
    assert "speedup_measured" in charts(study, everything=False)


def test_with_a_control_the_diagram_shows_the_test_against_it(tmp_path, monkeypatch):
    study = make_study(tmp_path, 7, ("CC", "A", "B"), metrics=["micro_f1"], alpha=0.012)
    set_metric(study, "micro_f1", lambda _, method: 0.5 if method == "CC" else 0.7)
    texts = {}
    for control in (None, "CC"):
        chart = charts(study, control=control)["ranks_micro_f1"]
        texts[control] = {text.get_text() for text, _ in drawn(chart, monkeypatch)[1]}
    assert {"A* (1.50)", "B* (1.50)", "CC, control (3.00)"} <= texts["CC"] - texts[None]
    assert "pairs with CC by the z test of mean ranks with Holm's" in chart.caption
    groups = [analysed(study, control=c).comparisons["micro_f1"].decisive.groups() for c in texts]
    assert groups == [[["A", "B", "CC"]], []]


def test_the_timeline_prefers_a_measured_build_and_names_a_simulated_one(tmp_path):
    assert charts(make_study(tmp_path))["timeline"].title == "One build of PCC-2 on d0 (measured)"
    assert "virtual clock" in charts(make_study(tmp_path, cores=1))["timeline"].caption


def test_speed_up_is_ccs_time_over_pccs_with_preparation(tmp_path, monkeypatch):
    figure, _ = drawn(charts(make_study(tmp_path, 1))["speedup_ideal"], monkeypatch)
    ideal, curve = figure.axes[0].lines
    assert ideal.get_xydata().tolist() == [[1, 1], [12, 12]]
    assert curve.get_xydata()[:4] == pytest.approx(np.array([[1, 1], [2, 1.8], [4, 3], [8, 4.5]]))


@pytest.mark.parametrize("posthoc", ["shaffer", "nemenyi"])
def test_only_nemenyi_has_a_ruler(tmp_path, monkeypatch, posthoc):
    chart = charts(make_study(tmp_path), posthoc=posthoc)["ranks_micro_f1"]
    texts = [text.get_text() for text, _ in drawn(chart, monkeypatch)[1]]
    assert any(text.startswith("CD = ") for text in texts) == (posthoc == "nemenyi")


def test_a_bar_over_tied_ranks_has_a_length():
    scores = pd.DataFrame({"A": np.ones(30), "B": np.ones(30), "C": np.zeros(30)})
    ranking = rank_methods(scores, 0.01, "shaffer")
    assert ranking.groups() == [["A", "B"]]
    start, end = bar_ends(ranking.mean_ranks, ["A", "B"])
    assert start < 1.5 < end


@pytest.mark.parametrize("seed", range(30))
def test_no_bar_crosses_two_methods_that_differ(seed):
    random = np.random.default_rng(seed)
    ranks = dict(zip("ABCDEFG", random.choice([1, 2, 2.01, 3, 5], 7).tolist(), strict=True))
    pairs = [Pair(a, b, 1, 0, 0 if random.random() < 0.2 else 1) for a, b in combinations(ranks, 2)]
    friedman = Friedman(99, 6, 0, {}, {})
    ranking = Ranking(ranks, 20, 0.01, "wilcoxon-holm", friedman, tuple(pairs))
    assert ranking.wins == [pair[:2] for pair in pairs if pair.adjusted_p == 0]
    for group in ranking.groups():
        start, end = bar_ends(ranks, group)
        crossed = {method for method, rank in ranks.items() if start <= rank <= end}
        assert crossed == set(group)
        assert not any({a, b} <= crossed for a, b in ranking.wins)


@pytest.mark.parametrize(
    "key",
    [
        "ranks_micro_f1",
        "variation_micro_f1",
        "variation_time_ideal",
        "speedup_ideal",
        "tradeoff_micro_f1",
    ],
)
def test_many_awkward_names_stay_text_inside_the_figure_and_apart(tmp_path, monkeypatch, key):
    names = (*AWKWARD, "$\\unknown{$", "a very long name " * 9)
    study = make_study(tmp_path, names, ("CC", "PCC-2", "PCC-4", *names), metrics=["micro_f1"])
    figure, boxes = drawn(charts(study, posthoc="nemenyi")[key], monkeypatch)
    assert any("$\\unknown{$" in text.get_text() for text, _ in boxes)
    for text, box in boxes:
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max), text
    upright = [(text, box) for text, box in boxes if text.get_rotation() % 90 == 0]
    for (one, a), (other, b) in combinations(upright, 2):
        assert not a.overlaps(b), (one, other)


@pytest.mark.slow
def test_plot_writes_the_same_png_and_pdf_files_each_time(tmp_path):
    def plot():
        result = CliRunner().invoke(main, ["plot", str(tmp_path / "s.csv")], catch_exceptions=False)
        assert result.stdout.startswith(f"{tmp_path / 's-results' / 'figures'}: ")
        assert len(result.stdout.splitlines()) == 1
        return {path.name: path.read_bytes() for path in tmp_path.glob("s-results/figures/*")}

    (tmp_path / "s.csv").write_text("dataset,A,B\nx,0.5,0.25\ny,0.5,0.75\n")
    first = plot()
    assert first["ranks_score.png"].startswith(b"\x89PNG")
    assert first["ranks_score.pdf"].startswith(b"%PDF")
    (tmp_path / "s.csv").write_text("dataset,A\nx,0.5\n")
    assert plot() == {}
    (tmp_path / "s.csv").write_text("dataset,A,B\nx,0.5,0.25\ny,0.5,0.75\n")
    assert plot() == first


def test_a_logarithmic_axis_has_ticks_on_both_sides_of_its_boxes(tmp_path, monkeypatch):
    study = make_study(tmp_path, methods=("CC", "LP"))
    set_metric(study, "micro_f1", lambda n, method: 0.1 if method == "CC" else 0.05 + 0.15 * n)
    _, boxes = drawn(charts(study)["variation_micro_f1"], monkeypatch)
    assert {"−100", "0", "100", "1000"} <= {text.get_text() for text, _ in boxes}


def test_a_baseline_near_zero_leaves_the_boxes_a_good_part_of_the_plot(tmp_path, monkeypatch):
    study = make_study(tmp_path, 9, ("CC", "LP"))
    set_metric(
        study, "micro_f1", lambda n, m: (0.5 if n else 0.02) if m == "CC" else 0.48 + n / 200
    )
    axes = drawn(charts(study)["variation_micro_f1"], monkeypatch)[0].axes[0]
    assert axes.patches[0].get_window_extent().height > 0.1 * axes.bbox.height


def test_a_bare_figure_has_no_title_or_caption(tmp_path):
    chart = charts(make_study(tmp_path))["ranks_micro_f1"]
    assert "Mulan's convention" in chart.caption
    assert not any(text.get_text() for text in compose(chart, bare=True).texts)


def test_a_sweep_draws_the_mean_against_the_value(tmp_path, monkeypatch):
    values = {"A50": 50, "A2": 2, "A10": 10}
    study = make_study(tmp_path, 3, ("CC", *values))
    for method in study.info["methods"][1:]:
        method["sweep"] = {
            "family": "A",
            "option": "learner.min_leaf",
            "value": values[method["name"]],
        }
    set_metric(study, "micro_f1", lambda n, method: n / 10 + values.get(method, 0) / 100)
    study.runs["micro_f1"] += (study.runs["fold"] - 0.5) / 50
    (axes,) = drawn(charts(study)["sweep_micro_f1"], monkeypatch)[0].axes
    assert axes.lines[0].get_xydata() == pytest.approx(np.array([[2, 0.12], [10, 0.2], [50, 0.6]]))
    assert (axes.get_xlabel(), axes.get_xscale()) == ("min leaf", "log")
    assert axes.lines[1].get_label() == " CC"
    assert axes.lines[1].get_ydata() == pytest.approx([0.1, 0.1])
    assert axes.collections[0].get_paths()[0].get_extents().intervaly == pytest.approx(
        [0.12 - 0.02 / 3**0.5, 0.6 + 0.02 / 3**0.5]
    )
    for method, value in zip(study.info["methods"][1:], [None, "sqrt", [1, 2]], strict=True):
        method["sweep"]["value"] = value
    (axes,) = drawn(charts(study)["sweep_micro_f1"], monkeypatch)[0].axes
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["None", "sqrt", "[1, 2]"]


def test_quality_against_time_uses_whole_jobs_on_the_datasets_all_finished(tmp_path, monkeypatch):
    study = make_study(tmp_path, 3, ("CC", "PCC-2"))
    study.runs["timing"] = "shared"
    set_metric(study, "micro_f1", lambda n, method: n / 10 + (method == "CC") / 2)
    set_status(study, "dataset == 'd2' and method == 'CC'", "dnf")
    (axes,) = drawn(charts(study)["tradeoff_micro_f1"], monkeypatch)[0].axes
    assert axes.lines[0].get_xydata() == pytest.approx(np.array([[0.61, 0.05], [1.11, 0.55]]))
    assert "shared machine" in axes.get_xlabel()


def test_methods_timed_on_different_machines_are_not_drawn_against_each_other(tmp_path):
    study = make_study(tmp_path, 3, ("BR", "CC"))
    study.runs.loc[study.runs.eval("method == 'CC' and dataset != 'd0'"), "host"] = "two"
    assert charts(study)["tradeoff_micro_f1"].caption.startswith("1 dataset.")
    study.runs.loc[study.runs["method"] == "CC", "host"] = "two"
    assert "tradeoff_micro_f1" not in charts(study)


@pytest.mark.parametrize(("lower_is_better", "front"), [(False, ["a", "c"]), (True, ["b", "d"])])
def test_the_front_holds_the_methods_that_no_other_beats_in_both(lower_is_better, front):
    points = pd.DataFrame({"time": [1, 1, 2, 3], "quality": [5, 4, 6, 1]}, index=[*"abcd"])
    assert list(best_for_their_time(points, lower_is_better).index) == front


@pytest.mark.slow
@pytest.mark.parametrize("datasets", [1, 3])
@pytest.mark.parametrize("query", ["method == 'CC'", "method == 'PCC-2' and dataset == 'd0'"])
def test_every_figure_can_be_drawn_with_a_dnf(tmp_path, datasets, query):
    study = make_study(tmp_path, datasets, ("CC", "PCC-2", "LP"), metrics=["micro_f1"])
    set_status(study, query, "dnf")
    planned = charts(study)
    assert "DNF" in planned["ranks_micro_f1" if datasets > 1 else "folds_micro_f1"].caption
    assert ("finished_ranks_micro_f1" in planned) == (datasets > 1 and "d0" in query)
    for chart in planned.values():
        assert compose(chart).axes
