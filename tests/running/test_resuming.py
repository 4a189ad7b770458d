"""Which jobs a second run repeats, and that none is ever lost."""

import json
from pathlib import Path

import pandas as pd
import pytest

from pcc_bench.store.manifest import dataset_jobs
from pcc_bench.store.study import load_study
from tests.running.harness import OUT, SONGS, WINDOW, pcc, ran, run, runs, write_config, write_data

TUNES = {"name": "tunes", "path": "tunes.csv", "labels": -6}
UNPRUNED = {"class": "c45", "params": {"prune": False}}


def contents(folder=OUT):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".sqlite"}


def test_a_finished_study_is_left_as_it_is():
    run()
    before = contents()
    assert "0 jobs run" in run().stdout
    assert contents() == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "repeated", "rows"),
    [
        ({"alpha": 0.05}, 0, 12),
        ({"methods": [WINDOW, {"method": "cc", "name": "Chain"}]}, 0, 8),
        ({"datasets": [SONGS | {"name": "renamed"}]}, 0, 12),
        ({"metrics": ["macro_f1"]}, 0, 12),
        ({"metrics": ["coverage"]}, 0, 12),
        ({"convention": "mulan"}, 0, 12),
        ({"repeats": 2}, 12, 24),
        ({"keep_predictions": False}, 0, 12),
        ({"seeds": 3}, 6, 18),
        ({"k": [2, 3]}, 4, 16),
        ({"methods": ["br", {"method": "cc", "learner": UNPRUNED}, WINDOW]}, 4, 12),
        ({"methods": ["br", "cc", {"method": "cc", "name": "CC again"}]}, 4, 12),
        ({"datasets": [SONGS, SONGS | {"name": "copy"}]}, 12, 24),
        ({"backend": "processes"}, 4, 12),
        ({"split_seed": 1}, 12, 12),
        ({"folds": 3}, 18, 18),
    ],
    ids=str,
)
def test_an_edit_runs_only_what_it_changes_and_undoing_it_loses_nothing(edit, repeated, rows):
    run()
    original = runs()
    write_config(**edit)
    assert ran() == repeated
    assert len(runs()) == runs()["job_id"].nunique() == rows
    assert load_study(OUT).incomplete == {}
    write_config()
    assert ran() == 0
    assert runs().equals(original)


@pytest.mark.parametrize(
    ("flags", "repeated", "rows"), [(["--seeds", 1], 0, 12), (["--folds", 3], 18, 18)]
)
def test_flags_override_the_config_and_lose_nothing(flags, repeated, rows):
    run()
    original = runs()
    assert (ran(*flags), len(runs())) == (repeated, rows)
    assert ran() == 0
    assert runs().equals(original)


def test_only_adds_datasets_one_by_one():
    write_config(datasets=["generated-chain", SONGS])
    assert ran("--only", "generated-chain") == 12
    assert load_study(OUT).incomplete == {}
    assert ran("--only", "SONGS") == 12
    assert list(runs()["dataset"].unique()) == ["generated-chain", "songs"]
    assert ran() == 0


def test_a_changed_file_is_noticed_even_if_only_leaves_it_out():
    write_data("tunes.csv", seed=1)
    write_config(datasets=[SONGS, TUNES])
    run()
    stale = set(runs().query("dataset == 'tunes'")["job_id"])
    write_data("tunes.csv", seed=2)
    assert ran("--only", "songs") == 0
    assert load_study(OUT).incomplete == {"tunes": "12 of 12 jobs missing"}
    assert ran() == 12
    assert not stale & {*runs()["job_id"], *load_study(OUT).builds["job_id"]}


def test_a_published_study_keeps_its_rows_without_a_journal():
    run()
    original = runs()
    (OUT / "journal.sqlite").unlink()
    builds = pd.read_csv(OUT / "builds.csv.gz").query("fold == 0 and seed == 0")
    builds.to_csv(OUT / "builds.csv.gz", index=False)
    published = load_study(OUT).builds
    assert ran("--folds", 3) == 18
    assert ran() == 0
    assert runs().equals(original)
    assert load_study(OUT).builds.equals(published)


def test_times_from_two_machines_draw_a_warning(monkeypatch):
    assert "machines" not in run("--seeds", 1).stderr
    monkeypatch.setenv("PCC_HOST_LABEL", "laptop")
    assert "times from 2 machines" in run().stderr
    history = json.loads((OUT / "study.json").read_text())["history"]
    assert [each["jobs"] for each in history] == [6, 6]
    assert history[0]["machine"]["host"] != history[1]["machine"]["host"]


def test_job_ids_are_the_same_in_every_release():
    dataset = {"name": "a", "hash": "f00d", "folds": 2}
    manifest = {
        "datasets": [dataset],
        "methods": [{"name": "CC", "k": 1, "key": "cafe"}],
        "seeds": [0],
        "split": {"kind": "random", "seed": 0},
        "replay": None,
        "repeats": 1,
    }
    assert next(dataset_jobs(manifest, dataset)).job_id == "d72341892141a3028970"


def test_a_truncated_export_is_reported_and_then_written_again():
    run()
    before = contents()
    (OUT / "builds.csv.gz").write_bytes(before["builds.csv.gz"][:200])
    (OUT / "runs.csv").write_bytes(before["runs.csv"][:30])
    assert "runs.csv cannot be read" in pcc("stats", OUT, status=2).stderr
    run()
    assert contents() == before


def test_a_damaged_journal_is_reported_and_the_exports_take_its_place():
    run()
    before = contents()
    (OUT / "journal.sqlite").write_bytes(b"not a database" * 100)
    assert "Move it away" in run(status=1).stderr
    assert contents() == before
    (OUT / "journal.sqlite").unlink()
    assert ran() == 0


def test_dry_run_lists_jobs_done_and_downloads_and_writes_nothing(monkeypatch, empty_cache):
    monkeypatch.delenv("PCC_DATA_DIR", raising=False)
    write_config(datasets=[SONGS, "generated-chain", "emotions"])
    assert f"36 jobs in {OUT}: 0 done, 36 to run" in run("--dry-run").stdout
    assert not Path("results").exists()
    run("--seeds", 1, status=1)
    before = contents()
    output = run("--dry-run").stdout
    assert ["songs", "PCC-2", "2", "2", "2", "2"] in [line.split() for line in output.splitlines()]
    assert "12 done, 24 to run" in output
    assert "emotions: https://" in output
    assert contents() == before


def test_a_damaged_entry_of_the_manifest_is_named():
    run()
    manifest = json.loads((OUT / "study.json").read_text())
    del manifest["datasets"][0]["hash"]
    (OUT / "study.json").write_text(json.dumps(manifest))
    assert "damaged: datasets, entry 1, hash" in pcc("compare", OUT, OUT, status=2).stderr
