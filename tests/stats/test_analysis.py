from dataclasses import replace

import numpy as np
import pytest

from pcc_bench.errors import InputError
from pcc_bench.measures.catalog import MEASURES, PAPER_MEASURES
from pcc_bench.report.notes import failures, remarks
from pcc_bench.report.tables.details import overhead_tables
from pcc_bench.report.tables.measures import summary_tables
from pcc_bench.stats.jobs import wall_times
from tests.stats.studies import SIX, analysed, make_study, set_metric


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path)


def rows(study, query):
    return study.runs.eval(query)


def test_means_and_deviations_span_folds_and_seeds(study):
    values = study.runs.query("dataset == 'd1' and method == 'CC'")["micro_f1"].to_numpy()
    scores = analysed(study).comparisons["micro_f1"].scores
    assert list(scores.means) == list(SIX)
    assert scores.means.loc["d1", "CC"] == pytest.approx(values.mean())
    assert scores.deviations.loc["d1", "CC"] == pytest.approx(values.std(ddof=1))


def test_a_dataset_with_a_failed_or_missing_job_is_left_out_by_name(study):
    study.runs.loc[0, "status"] = "failed"
    analysis = analysed(replace(study, runs=study.runs[:-1]))
    for comparison in analysis.comparisons.values():
        assert list(comparison.scores.means.index) == ["d1", "d2", "d3", "d4"]
    assert "d0 (1 of 24 jobs failed); d5 (1 of 24 jobs missing)" in failures(analysis)[1]


def test_an_undefined_value_takes_its_fold_from_every_method(study):
    study.runs["micro_f1"] = study.runs["fold"].astype(float)
    study.runs.loc[rows(study, "dataset == 'd0' and method == 'BR' and fold == 0"), "micro_f1"] = (
        None
    )
    study.runs.loc[rows(study, "dataset == 'd1'"), "micro_f1"] = None
    scores = analysed(study).comparisons["micro_f1"].scores
    assert list(scores.means.loc["d0"]) == [1] * 6
    assert scores.left_out == {"d1": "undefined"}
    assert "d0 (2 of 4)" in scores.notes[0]


def test_measured_and_ideal_times_stay_apart_and_include_preparation(study):
    comparisons = analysed(study).comparisons
    measured, ideal = comparisons["build_s"], comparisons["ideal_build_s"]
    assert measured.scores.means.loc["d0"].to_dict() == {"BR": 1.1, "CC": 1.1, "PCC-2": 0.6}
    assert ideal.scores.means.loc["d0", ["CC", "PCC-2", "PCC-8"]].tolist() == [0.9, 0.5, 0.2]
    assert "PCC-4, PCC-8, PCC-12" in measured.scores.notes[0]


def test_times_rank_the_chains_only_in_a_study_of_the_papers_design(study, tmp_path):
    assert list(analysed(study).comparisons["ideal_total_s"].ranking.mean_ranks) == list(SIX[1:])
    wider = analysed(make_study(tmp_path, methods=("BR", "CC", "PCC-2", "LP")))
    assert "BR" in wider.comparisons["total_s"].ranking.mean_ranks


def test_shared_rows_never_enter_wall_times(study):
    study.runs.loc[rows(study, "dataset == 'd0'"), "timing"] = "shared"
    study.runs.loc[rows(study, "dataset == 'd1' and seed == 1"), ["timing", "build_s"]] = (
        "shared",
        99,
    )
    scores = analysed(study).comparisons["build_s"].scores
    assert list(scores.left_out) == ["d0"]
    assert scores.means.loc["d1", "CC"] == 1.1


def test_ratios_hold_when_each_fold_and_seed_ran_on_one_machine(study):
    slow = rows(study, "seed == 1")
    study.runs.loc[slow, "host"] = "two"
    study.runs.loc[slow, ["prepare_s", "build_s"]] *= 7
    comparison = analysed(study).comparisons["build_s"]
    assert comparison.effects[-1].variation.mean == pytest.approx(0.6 / 1.1 - 1)
    assert "2 machines (one, two)" in comparison.scores.notes[-1]


def test_methods_timed_on_different_machines_are_not_compared(study):
    study.runs.loc[rows(study, "dataset == 'd2' and method == 'PCC-2'"), "host"] = "two"
    comparisons = analysed(study).comparisons
    for key in ("build_s", "ideal_total_s"):
        assert "d2" not in comparisons[key].scores.means.index
        assert "same machine" in comparisons[key].scores.left_out["d2"]
    assert "d2" in comparisons["micro_f1"].scores.means.index


def test_a_method_with_no_ideal_time_leaves_the_others_in(study):
    study.runs.loc[rows(study, "method == 'BR'"), "ideal_build_s"] = np.nan
    assert analysed(study).comparisons["ideal_build_s"].scores.means.shape == (6, 5)


def test_another_programs_predictions_stay_out_of_all_that_is_about_time(tmp_path):
    study = make_study(tmp_path, 3, ("BR", "CC", "PCC-2", "Theirs"))
    study.info["methods"][-1]["kind"] = "predictions"
    theirs = rows(study, "method == 'Theirs'")
    study.runs.loc[theirs, [column for column in study.runs if column.endswith("_s")]] = np.nan
    study.runs.loc[theirs, ["host", "timing"]] = "two", None
    analysis = analysed(study, control="Theirs", bayes=True)
    total = analysis.comparisons["total_s"]
    assert (list(total.ranking.mean_ranks), total.scores.notes) == (["CC", "PCC-2"], ())
    assert summary_tables(analysis)[0].rows[3][-1] == "–"
    assert list(wall_times(analysis.runs)) == ["BR", "CC", "PCC-2"]


def test_the_gap_between_measured_and_ideal_times_is_reported(study):
    (table,) = overhead_tables(analysed(study))
    assert table.rows[-1] == ["PCC-2", "6", "+25.00%", "6", "+25.00%", "17%"]


def test_wall_times_far_above_cpu_times_are_flagged(study):
    assert not any("busy" in note for note in remarks(analysed(study)))
    study.runs["build_s"] *= 2
    assert ": BR 2.5 times, CC 2.5 times, PCC-2 2.5 times. If" in remarks(analysed(study))[-1]


def test_other_work_that_slows_only_the_parallel_builds_is_flagged(study):
    study.runs.loc[study.runs["k"] == 2, "build_s"] *= 2
    assert ": PCC-2 2.5 times. If the machine was busy" in remarks(analysed(study))[-1]


def test_a_decision_that_depends_on_the_convention_for_f_is_named(study):
    study.runs["example_f1_zero"] = study.runs["example_f1"]
    study.runs["macro_f1_zero"] = study.runs["macro_f1"]
    assert "decision" not in "".join(remarks(analysed(study)))
    set_metric(study, "macro_f1_zero", lambda _, method: SIX.index(method) / 10)
    assert remarks(analysed(study))[0].startswith("Macro F: a decision changes")


def test_the_baseline_is_the_option_or_the_configs_or_cc_or_the_first(study, tmp_path):
    rivals = ("LP", "RAkEL", "HOMER")
    assert analysed(study).settings.baseline == "CC"
    assert analysed(make_study(tmp_path, methods=rivals)).settings.baseline == "LP"
    named = make_study(tmp_path, methods=rivals, baseline="HOMER")
    assert [e.method for e in analysed(named).comparisons["micro_f1"].effects] == ["LP", "RAkEL"]
    assert analysed(named, baseline="rakel").settings.baseline == "RAkEL"
    with pytest.raises(InputError, match='"CC" is not among the methods: LP, RAkEL, HOMER'):
        analysed(named, baseline="CC")


def test_eleven_metrics_are_cut_to_the_papers_five_even_with_no_measured_times(tmp_path):
    metrics = list(dict.fromkeys([*PAPER_MEASURES, *MEASURES]))[:11]
    headline = analysed(make_study(tmp_path, metrics=metrics, cores=0)).headline
    assert [c.scores.key for c in headline if not c.scores.timing] == list(PAPER_MEASURES)
