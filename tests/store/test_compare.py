from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from pcc_bench.cli import main
from pcc_bench.text import read_csv, write_csv
from tests.systems import copy_folder

BASELINE = Path(__file__).parents[1] / "baseline"


@pytest.fixture
def compare_edited(tmp_path):
    """Compare the committed baseline with a copy whose runs.csv has been edited."""

    def compare(edit, *options):
        copy = copy_folder(BASELINE, tmp_path / "copy")
        write_csv(edit(read_csv(copy / "runs.csv")), copy / "runs.csv")
        return CliRunner().invoke(main, ["compare", str(BASELINE), str(copy), *options])

    return compare


def job(runs):
    return runs.eval("dataset == 'emotions' and method == 'CC' and fold == 1 and seed == 0")


def nudge(runs):
    runs.loc[job(runs), ["macro_f1", "coverage"]] += 1e-6
    return runs


def test_times_and_the_order_of_rows_do_not_count(compare_edited):
    result = compare_edited(lambda runs: runs[::-1].assign(build_s=99.0, host="other"))
    assert result.exit_code == 0
    assert result.stdout.startswith("Same. Compared 27 metrics in 120 jobs")


def test_each_metric_that_moved_is_named(compare_edited):
    result = compare_edited(nudge)
    first, second, summary = result.stdout.splitlines()
    assert result.exit_code == 1
    assert first.startswith("emotions, CC: macro_f1 moved in 1 job; most in fold 1, seed 0, from")
    assert second.startswith("emotions, CC: coverage moved")
    assert summary.endswith("macro_f1, coverage.")


def test_a_move_within_the_tolerance_passes(compare_edited):
    assert compare_edited(nudge, "--tolerance", "1e-5").exit_code == 0


def test_a_value_that_became_undefined_has_moved(compare_edited):
    result = compare_edited(lambda runs: runs.assign(micro_auc=np.nan), "--tolerance", "1")
    assert result.exit_code == 1
    assert "micro_auc moved in 4 jobs" in result.stdout
    assert "to undefined" in result.stdout


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda runs: runs[~job(runs)], "emotions: 1 job of CC only in"),
        (lambda runs: runs.assign(status=runs.status.mask(job(runs), "failed")), "jobs failed"),
        (lambda runs: runs[:0], "in 0 jobs"),
    ],
)
def test_a_missing_or_failed_job_is_a_difference(compare_edited, edit, cause):
    result = compare_edited(edit)
    assert result.exit_code == 1
    assert cause in result.stdout


@pytest.mark.parametrize("tolerance", ["-1", "nan"])
def test_a_senseless_tolerance_is_bad_input(compare_edited, tolerance):
    assert compare_edited(nudge, "--tolerance", tolerance).exit_code == 2


def test_a_folder_that_is_no_study_is_bad_input(tmp_path):
    result = CliRunner().invoke(main, ["compare", str(BASELINE), str(tmp_path)])
    assert result.exit_code == 2
    assert "not a study folder" in result.stderr


def test_a_job_listed_twice_is_refused(compare_edited):
    result = compare_edited(lambda runs: runs.iloc[[0, 1, 0]])
    assert result.exit_code == 2
    assert "row 4: this job is listed twice" in result.stderr
