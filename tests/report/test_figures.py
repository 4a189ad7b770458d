from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from pcc_bench.cli import main
from pcc_bench.report.figures.canvas import compose, house_style
from pcc_bench.report.figures.files import paper_figure, plan_charts
from pcc_bench.report.figures.rank_diagram import bars
from pcc_bench.stats.ranking import Pair, Ranking, rank_methods
from tests.stats.studies import AWKWARD, analysed, make_study, save, set_metric

RIVALS = ("LP", "PS", "EPS", "RAkEL", "RAkELd", "HOMER", "EBR", "ECC", "EPCC-2", "EPCC-4")


def charts(study, **options):
    save(study)
    analysis = analysed(study, **options)
    return {c.key: c for topic in plan_charts(analysis, analysis.shown).values() for c in topic}


def caption(chart):
    return " ".join(chart.caption)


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
    planned = charts(make_study(tmp_path))
    assert {paper_figure(chart) for chart in planned.values()} == {None, *range(4, 15)}
    assert {"speedup_measured", "speedup_ideal", "timeline", "ranks_micro_f1"} <= planned.keys()


def test_each_figure_names_its_test_data_and_kind_of_time(tmp_path):
    names = [f"generated-{n}" for n in range(4)]
    for key, chart in charts(make_study(tmp_path, names), alpha=0.05, posthoc="holm").items():
        text = caption(chart)
        assert "4 datasets (4 generated)" in text or "One dataset (generated data)" in text
        assert "No test" in text or all(w in text for w in ("Friedman", "Holm", "α = 0.05"))
        if "ideal" in key:
            assert "Ideal times" in text and "(ideal)" in chart.title
        elif "measured" in key or key.endswith("_s"):
            assert "Measured wall times" in text and "(measured)" in chart.title


def test_a_dataset_where_the_baseline_scores_zero_leaves_the_boxplot_by_name(tmp_path):
    study = make_study(tmp_path)
    study.runs.loc[study.runs.eval("dataset == 'd3' and method == 'CC'"), "subset_accuracy"] = 0.0
    planned = charts(study)
    assert caption(planned["variation_subset_accuracy"]).startswith("5 datasets.")
    assert "CC scores 0: d3." in caption(planned["variation_subset_accuracy"])
    assert caption(planned["ranks_subset_accuracy"]).startswith("6 datasets.")


def test_a_study_with_no_cc_is_drawn_against_its_baseline(tmp_path):
    planned = charts(make_study(tmp_path, methods=RIVALS, baseline="EBR"))
    assert planned["variation_micro_f1"].title == "Micro F: variation against EBR"
    assert not {"speedup_ideal", "timeline"} & planned.keys()


def test_the_timeline_prefers_a_measured_build_and_names_a_simulated_one(tmp_path):
    assert charts(make_study(tmp_path))["timeline"].title == "One build of PCC-2 on d0 (measured)"
    assert "virtual clock" in caption(charts(make_study(tmp_path, cores=1))["timeline"])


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
    (bar,) = bars(rank_methods(scores, False, 0.01, "shaffer"))
    assert bar.members == ["A", "B"]
    assert bar.start < 1.5 < bar.end


@pytest.mark.parametrize("seed", range(30))
def test_no_bar_crosses_two_methods_that_differ(seed):
    random = np.random.default_rng(seed)
    ranks = dict(zip("ABCDEFG", random.choice([1, 2, 2.01, 3, 5], 7).tolist(), strict=True))
    pairs = [
        Pair(a, b, 0, 0, a if random.random() < 0.2 else None) for a, b in combinations(ranks, 2)
    ]
    friedman = rank_methods(pd.DataFrame(np.eye(2)), False, 0.01, "holm").friedman
    ranking = Ranking(ranks, 20, 0.01, "wilcoxon-holm", friedman, tuple(pairs))
    for bar in bars(ranking):
        crossed = {method for method, rank in ranks.items() if bar.start <= rank <= bar.end}
        assert crossed == set(bar.members)
        assert not any({a, b} <= crossed for a, b in ranking.wins)


@pytest.mark.parametrize(
    "key", ["ranks_micro_f1", "variation_micro_f1", "variation_time_ideal", "speedup_ideal"]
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


def test_plot_writes_the_same_png_and_pdf_files_each_time(tmp_path):
    def plot():
        result = CliRunner().invoke(main, ["plot", str(tmp_path / "s.csv")], catch_exceptions=False)
        assert result.exit_code == 0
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
