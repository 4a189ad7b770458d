"""The second release's studies must open, whole, in every later one. Never renew these files."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from pcc_bench import load_study
from pcc_bench.measures.catalog import find_measure
from pcc_bench.migrations.studies import upgraded_runs
from pcc_bench.store.journal import read_journal
from pcc_bench.store.predictions import measure
from pcc_bench.text import read_csv
from tests.running.harness import pcc

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def copy(tmp_path, monkeypatch):
    ignored = shutil.ignore_patterns("models", "pickles", "*.py", "__pycache__")
    monkeypatch.chdir(shutil.copytree(HERE, tmp_path / "copy", ignore=ignored))


def released(name):
    return read_csv(HERE / name / "runs.csv")


def attempts(runs):
    return set(zip(runs["job_id"], runs["started_at"], strict=True))


@pytest.mark.parametrize("name", ["study", "costs"])
def test_it_opens_with_the_same_numbers_which_its_predictions_give(name):
    study, before = load_study(name), released(name)
    numbers = [*study.info["measures"], "build_s"]
    pd.testing.assert_frame_equal(study.runs[numbers], before[numbers], check_exact=True)
    assert study.incomplete == {} and study.versions["pcc-bench"] == ["0.2.0"]
    measures = [find_measure(each, "mulan") for each in study.info["measures"]]
    for _, job in before.iterrows():
        found = measure(study.predictions(job["dataset"], job["method"], job["fold"]), measures, 0)
        assert found == pytest.approx(job[list(found)].to_dict(), rel=1e-12)


def test_the_regression_study_resumes_without_a_job_or_a_note():
    result = pcc("run", "costs.yaml", "--out", "costs")
    assert ": 0 jobs run" in result.stdout and "has changed" not in result.stderr
    assert attempts(load_study("costs").runs) == attempts(released("costs"))


@pytest.mark.slow
def test_with_the_upgrade_step_only_corrected_results_run_again():
    config = Path("study.yaml")
    config.write_text(config.read_text() + "convention: mulan\n")
    stderr = pcc("run", config, "--out", "study").stderr
    assert "RAkEL has been corrected" in stderr and "convention" not in stderr
    before, after = (
        runs.query("method != 'RAkEL'") for runs in (released("study"), load_study("study").runs)
    )
    assert attempts(before) == attempts(after)
    assert after["macro_f1"].tolist() == before["macro_f1"].tolist()


@pytest.mark.slow
def test_without_it_the_run_first_says_so_and_the_old_rows_stay():
    first = pcc("run", "study.yaml", "--out", "study").stderr.splitlines()[0]
    assert "from mulan to the default, sklearn" in first and '"convention: mulan"' in first
    with read_journal(Path("study")) as journal:
        kept = {record.attempt: record.cells.get("example_f1") for record in journal.records()}
    for job in released("study").itertuples():
        assert kept[job.job_id, job.started_at] == job.example_f1


def test_a_dnf_gets_its_cause_and_limit_from_its_message():
    errors = ["past its time limit of 1.5 s", "out of memory, within its time limit of 1e+06 s"]
    runs = upgraded_runs(pd.DataFrame({"status": "dnf", "error": [*errors, "out of memory"]}))
    assert runs["dnf_cause"].tolist() == ["time", "memory", "memory"]
    assert runs["limit_s"].fillna(0).tolist() == [1.5, 1e6, 0]
