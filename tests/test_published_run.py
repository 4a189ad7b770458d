"""The published runs are stored results of a release, so every later one must open them whole."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

from pcc_bench.cli import main
from pcc_bench.config.study import load_config
from pcc_bench.stats.analysis import analyse_study
from pcc_bench.stats.settings import AnalysisOptions
from pcc_bench.store.manifest import dataset_jobs, measure_keys
from pcc_bench.store.study import load_study
from pcc_bench.study.describe import first_manifest

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "results" / "reference"


def pcc(*args):
    result = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_it_opens_whole_and_gives_the_published_ranks(tmp_path):
    study = load_study(REFERENCE)
    assert len(study.runs) == 300 * len(study.info["datasets"]) >= 5400
    assert len(study.builds) == 6 * sum(dataset["labels"] for dataset in study.info["datasets"])
    found = json.loads(pcc("stats", REFERENCE, "--json", "--out", tmp_path))
    for measure, published in json.loads((REFERENCE / "stats" / "stats.json").read_bytes()).items():
        assert found[measure]["ranks"] == pytest.approx(published["ranks"])


@pytest.mark.parametrize("page", ["README.md", "docs/reproduction.md"])
def test_the_docs_count_its_verdicts(page):
    counts = Counter(
        v.outcome for v in analyse_study(load_study(REFERENCE), AnalysisOptions()).verdicts
    )
    stated = re.search(
        r"(\d+) hold, (\d+) do not, and (\d+) are not", (ROOT / page).read_text("utf-8")
    )
    outcomes = "holds", "does not hold", "not measurable here"
    assert [int(n) for n in stated.groups()] == [counts[outcome] for outcome in outcomes]


@pytest.mark.parametrize(
    ("name", "folder"),
    [("paper", "reference"), ("truth", "truth"), ("costly", "costly"), ("beam", "beam")],
)
def test_the_papers_configs_give_the_published_job_ids_and_measures(name, folder, tmp_path):
    study = load_study(ROOT / "results" / folder)
    manifest = first_manifest(load_config(name), tmp_path, None)
    manifest["datasets"] = study.info["datasets"]
    jobs = [job for each in manifest["datasets"] for job in dataset_jobs(manifest, each)]
    assert {job.job_id for job in jobs} == set(study.runs["job_id"])
    assert measure_keys(manifest) == measure_keys(study.info)


def test_its_models_can_be_rebuilt(real_data, tmp_path):
    only = ["--only", "emotions", "--only", "medical", "--seeds", 1]
    assert "28 jobs run" in pcc("run", "paper", "--replay", REFERENCE, "--out", tmp_path, *only)
    assert "Same." in pcc("compare", REFERENCE, tmp_path)


@pytest.mark.slow
def test_a_method_added_to_the_field_study_runs_only_its_own_jobs(real_data, tmp_path):
    study = shutil.copytree(ROOT / "results" / "field", tmp_path / "study")
    config = (ROOT / "configs" / "field.yaml").read_text("utf-8")
    mine = tmp_path / "mine.yaml"
    mine.write_text(config.replace("methods:", "methods:\n  - {method: cc, chain_on: truth}"))
    assert "3 jobs run" in pcc("run", mine, "--out", study, "--only", "flags")
    assert len(load_study(study).runs) == 1800 + 3
    assert "1803 done, 87 to run" in pcc("run", mine, "--out", study, "--dry-run")
