"""What the first release stored must open, whole, in every later one. Never renew these files."""

import gzip
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import sklearn
import yaml

from pcc_bench import load_study
from pcc_bench.config.study import load_config
from pcc_bench.study.plan import Request, StudyPlan
from tests.running.harness import pcc

HERE = Path(__file__).parent
EXPORTS = ["study.json", "runs.csv", "builds.csv.gz"]


def copy_of_study(folder, files):
    for name in files:
        shutil.copy(HERE / "study" / name, folder)
    return folder


def assert_holds(found, released, place="stats"):
    """A later release may add keys, and may word its notes differently."""
    if isinstance(released, dict):
        for key in released.keys() - {"notes"}:
            assert_holds(found[key], released[key], f"{place}.{key}")
    elif isinstance(released, list):
        for each, released_each in zip(found, released, strict=True):
            assert_holds(each, released_each, place)
    elif isinstance(released, float):
        assert found == pytest.approx(released, rel=1e-9), place
    else:
        assert found == released, place


@pytest.mark.slow
def test_the_study_gives_the_same_statistics(tmp_path):
    found = json.loads(pcc("stats", copy_of_study(tmp_path, EXPORTS), "--json").stdout)
    assert_holds(found, json.loads(gzip.decompress((HERE / "stats.json.gz").read_bytes())))


def upgraded(name, folder):
    """The config, with the defaults of its release spelled out."""
    config = yaml.safe_load((HERE / name).read_bytes()) | {"convention": "mulan"}
    eager = {kind: {"method": kind, "schedule": "eager"} for kind in ("pcc", "epcc")}
    config["methods"] = [eager.get(str(each), each) for each in config["methods"]]
    (folder / name).write_text(yaml.safe_dump(config, sort_keys=False))
    return folder / name


@pytest.mark.parametrize("files", [[*EXPORTS, "journal.sqlite"], EXPORTS], ids=["all", "exports"])
def test_with_the_upgrade_step_only_corrected_results_run_again(files, tmp_path):
    pcc("run", upgraded("study.yaml", tmp_path), "--out", copy_of_study(tmp_path, files))
    again = ["RAkEL"]
    if sklearn.__version__ != load_study(HERE / "study").info["versions"]["scikit-learn"]:
        again += ["CC-prior", "Tree"]
    for name in ("runs.csv", "builds.csv.gz"):
        released, found = (pd.read_csv(folder / name) for folder in (HERE / "study", tmp_path))
        released, found = (t[~t["method"].isin(again)] for t in (released, found[released.columns]))
        pd.testing.assert_frame_equal(found, released)


def test_without_it_the_run_names_each_changed_default(tmp_path):
    folder = copy_of_study(tmp_path, EXPORTS)
    notes = pcc("run", HERE / "study.yaml", "--out", folder, "--dry-run").stderr
    assert 'add "convention: mulan" to the config' in notes
    assert 'add "schedule: eager" to the method PCC.' in notes
    assert len(notes.splitlines()) <= 5


def test_every_method_that_was_not_corrected_keeps_its_job_ids(tmp_path):
    config = load_config(upgraded("ids.yaml", tmp_path))
    plan = StudyPlan(Request(config, tmp_path / "out"))
    plan.load(config.datasets[0])
    jobs = [spec.job for spec in plan.workload(config.datasets[0]).missing]
    found = {job.method: job.job_id for job in jobs if job.fold == 1}
    released = json.loads((HERE / "ids.json").read_bytes())
    assert {name for name in released if found[name] != released[name]} == {"RAkEL", "rakel2"}


def test_an_option_added_later_changes_an_id_only_when_it_is_used(tmp_path, monkeypatch):
    from pcc_bench.methods import homer
    from pcc_bench.study.method_keys import stored_methods

    def key(options=""):
        config = tmp_path / "one.yaml"
        config.write_text(f"datasets: [digits]\nmethods: [{{method: homer, {options}}}]")
        return next(stored_methods(load_config(config), {}, {}))["key"]

    class Later(homer.HomerMethod):
        rounds: int = 20

    released = key()
    monkeypatch.setattr(homer, "HomerMethod", Later)
    assert key() == key("rounds: 20") == released != key("rounds: 5")
