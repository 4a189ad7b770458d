"""Jobs that did not finish or failed, and methods or datasets that are left out."""

import math

import pytest

from pcc_bench.errors import InputError
from pcc_bench.report.export import as_json
from pcc_bench.report.notes import failures, remarks
from pcc_bench.report.tables.measures import measure_tables, summary_tables
from pcc_bench.stats.settings import POSTHOC_TITLES
from tests.stats.studies import analysed, make_study, set_metric, set_status

QUALITY = {"A": 0.7, "B": 0.6, "C": 0.5}


@pytest.fixture
def study(tmp_path):
    study = make_study(tmp_path, 4, QUALITY, metrics=["micro_f1", "hamming_loss"])
    set_metric(study, "micro_f1", lambda _, method: QUALITY[method])
    set_metric(study, "hamming_loss", lambda _, method: 1 - QUALITY[method])
    return study


def means_table(analysis):
    table = measure_tables(analysis.comparisons["micro_f1"], all_tests=False)[0]
    return {row[0]: tuple(row[1:]) for row in table.rows}


@pytest.mark.parametrize("posthoc", POSTHOC_TITLES)
def test_one_dnf_job_ranks_its_method_last_on_that_dataset(study, posthoc):
    set_status(study, "dataset == 'd0' and method == 'A' and fold == 0 and seed == 0", "dnf")
    comparisons = analysed(study, posthoc=posthoc).comparisons
    for key in ("micro_f1", "hamming_loss"):
        comparison = comparisons[key]
        assert comparison.ranking.mean_ranks == {"A": 1.5, "B": 1.75, "C": 2.75}
        assert comparison.finished.ranking.mean_ranks == {"A": 1, "B": 2, "C": 3}
        assert comparison.scores.tally("A", "C") == {"wins": 3, "ties": 0, "losses": 1}
        assert comparison.effects[0].difference.n == 3
        assert all(0 < pair.p <= 1 for pair in comparison.ranking.pairs)
    assert comparisons["total_s"].ranking.mean_ranks == {"A": 2.25, "B": 1.875, "C": 1.875}


def test_dnfs_tie_with_each_other_and_a_dataset_of_nothing_else_is_left_out(study):
    set_status(study, "(dataset == 'd0' and method != 'C') or dataset == 'd1'", "dnf")
    analysis = analysed(study, posthoc="wilcoxon-holm")
    assert means_table(analysis)["d0"] == ("DNF (2.5)", "DNF (2.5)", "0.5000 ± 0.0000 (1)")
    found = as_json(analysis)["micro_f1"]
    assert (found["dnf"], found["left_out"]) == ({"d0": ["A", "B"]}, {"d1": "no method finished"})
    assert found["finished"]["datasets"] == ["d2", "d3"]
    assert found["pairs"][0]["p"] == 0.5  # two wins and a tie


def test_the_summary_gives_the_ranks_also_where_every_method_finished(study):
    set_status(study, "dataset == 'd0' and method == 'A'", "dnf")
    analysis = analysed(study)
    everywhere, finished = summary_tables(analysis)
    assert (everywhere.rows[0][:2], finished.rows[0][:2]) == (
        ["A", "DNF (1.50)"],
        ["A", "0.7000 (1.00)"],
    )
    assert "favours fast methods" in everywhere.note
    assert "A on d0 (past its time limit of 5 s)" in remarks(analysis)[0]
    assert failures(analysis) == []


def test_a_failure_leaves_the_tests_but_what_finished_stays_in_the_tables(study):
    set_status(study, "dataset == 'd0' and method == 'B' and fold == 1", "failed", "KeyError: 3")
    analysis = analysed(study)
    assert analysis.comparisons["micro_f1"].ranking.n_datasets == 3
    assert means_table(analysis)["d0 (not tested)"] == (
        "0.7000 ± 0.0000",
        "failed",
        "0.5000 ± 0.0000",
    )
    assert failures(analysis)[0] == "Failed: B on d0 (KeyError: 3)."


def test_without_a_method_that_fails_everywhere_the_others_are_tested(study):
    set_status(study, "method == 'B'", "failed")
    assert [row[1] for row in summary_tables(analysed(study))[0].rows] == [
        "0.7000",
        "failed",
        "0.5000",
    ]
    ranking = analysed(study, without=("b", "d3")).comparisons["micro_f1"].ranking
    assert (ranking.mean_ranks, ranking.n_datasets) == ({"A": 1, "C": 2}, 3)


def test_without_the_configs_baseline_another_takes_its_place(study):
    study.info["config"]["baseline"] = "C"
    assert analysed(study, without=("C",)).settings.baseline == "A"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"without": ("D",)}, '"D" is not among the methods and datasets: A, B, C, d0'),
        ({"without": ("A", "B", "C")}, "leaves no method"),
        ({"without": ("A",), "control": "A"}, 'control "A" is not among the methods: B, C'),
    ],
)
def test_a_name_that_cannot_be_used_is_bad_input(study, options, message):
    with pytest.raises(InputError, match=message):
        analysed(study, **options)


def test_a_job_that_lacks_a_later_measure_counts_as_missing(study):
    study.runs.loc[0, ["micro_f1", "error"]] = math.nan, "not computed: micro_f1"
    assert means_table(analysed(study))["d0 (not tested)"][0] == "missing"
