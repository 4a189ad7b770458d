"""Whatever a study's folder holds is kept, and damage gets a message with the way out."""

import json
import os
import random
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from pcc_bench import load_study
from pcc_bench.store.folder import Contents
from pcc_bench.store.journal import Journal, write_journal
from pcc_bench.text import csv_text
from tests.running.harness import OUT, SONGS, pcc, ran, run, runs, write_config
from tests.systems import copy_folder, needs_posix

EXPORTS = ("study.json", "runs.csv", "builds.csv.gz")
TWO = [SONGS, SONGS | {"name": "copy"}]


def copy_in(source, names=EXPORTS):
    OUT.mkdir(parents=True, exist_ok=True)
    for name in names:
        shutil.copy(Path(source, name), OUT)


@pytest.mark.parametrize("names", [EXPORTS, EXPORTS[1:]], ids=["all", "without study.json"])
def test_an_older_journal_does_not_erase_newer_exports(names):
    write_config(datasets=["generated-chain", SONGS], methods=["br", "cc"])
    run("--only", "songs", "--seeds", 1)
    run("--out", "cluster")
    copy_in("cluster", names)
    assert ran("--only", "songs", "--seeds", 1) == 0
    assert runs().equals(runs("cluster"))
    assert not list(OUT.glob("*.edited"))
    assert load_study(OUT).builds.equals(load_study("cluster").builds)


def test_older_exports_do_not_erase_a_newer_journal():
    run("--seeds", 1)
    copy_folder(OUT, "earlier")
    run()
    whole = runs()
    copy_in("earlier")
    assert ran() == 0
    assert runs().equals(whole)


def test_a_measure_added_elsewhere_comes_with_the_exports():
    for changes in ({}, {"metrics": ["coverage"]}, {"convention": "sklearn"}):
        write_config(**changes)
        run("--out", "cluster")
        copy_in("cluster")
        assert "12 done, 0 to run" in run("--dry-run").stdout
        assert ran() == 0
        assert runs().equals(runs("cluster"))
    assert load_study(OUT).builds.equals(load_study("cluster").builds)


@pytest.mark.parametrize("changes", [{"metrics": ["coverage"]}, {"convention": "mulan"}], ids=str)
def test_a_measure_that_a_copy_added_to_our_own_jobs_is_no_edit(changes):
    run()
    copy_folder(OUT, "copy")
    write_config(**changes)
    run("--out", "copy")
    copy_in("copy")
    assert "edited" not in run().stderr
    assert runs().equals(runs("copy"))


def test_a_measure_that_a_copy_could_not_add_is_no_edit_but_a_value_typed_for_it_is():
    run()
    copy_folder(OUT, "copy")
    Path("copy/journal.sqlite").unlink()
    write_config(metrics=["coverage"])
    run("--out", "copy", "--seeds", 1)
    runs("copy").fillna({"coverage": 2.0}).to_csv("typed.csv", index=False)
    copy_folder("copy", "typed")
    shutil.copy("typed.csv", "typed/runs.csv")
    assert "edited" in run("--out", "typed", "--seeds", 1).stderr
    run()
    copy_in("copy")
    assert "edited" not in run().stderr


def test_builds_that_arrive_after_their_rows_are_kept():
    run("--out", "cluster")
    copy_in("cluster", EXPORTS[:2])
    run()
    copy_in("cluster")
    run()
    assert load_study(OUT).builds.equals(load_study("cluster").builds)


def test_the_builds_are_kept_with_a_damaged_runs_csv():
    run("--seeds", 1)
    run("--out", "cluster")
    copy_in("cluster")
    (OUT / "runs.csv").write_text((OUT / "runs.csv").read_text().replace(",", ";"))
    assert "builds.csv.gz.damaged" in run("--seeds", 1).stderr
    assert (OUT / "builds.csv.gz.damaged").read_bytes() == Path("cluster", EXPORTS[2]).read_bytes()


def test_rows_saved_without_their_empty_last_cell_are_whole():
    run()
    whole = runs()
    (OUT / "journal.sqlite").unlink()
    (OUT / "runs.csv").write_bytes((OUT / "runs.csv").read_bytes().replace(b",\n", b"\r\n"))
    assert ran() == 0
    assert runs().equals(whole)


def test_a_study_published_without_its_hosts_goes_on():
    run("--seeds", 1)
    (OUT / "journal.sqlite").unlink()
    pd.read_csv(OUT / "runs.csv").assign(host=None).to_csv(OUT / "runs.csv", index=False)
    assert ran() == 6


@pytest.mark.parametrize("journal", ["kept", "absent"])
@pytest.mark.parametrize(
    "edit", [{"mine": 0.5}, {"error": "check this"}, {"micro_f1": 0.5}, {"limit_s": 1.5}], ids=str
)
def test_an_edit_of_runs_csv_is_kept(edit, journal):
    run()
    edited = csv_text(runs().assign(**edit)).encode()
    for name in ("runs.csv.edited", "runs.csv.edited1")[: 1 + (journal == "kept")]:
        (OUT / "runs.csv").write_bytes(edited)
        if journal == "absent":
            (OUT / "journal.sqlite").unlink()
        said = run().stderr
        if (OUT / "runs.csv").read_bytes() != edited:  # or else the edit is the study's
            assert f"is kept in {name}." in said
            assert (OUT / name).read_bytes() == edited
        assert "edited" not in run().stderr


def test_narrowing_never_cuts_the_exports():
    write_config(datasets=TWO)
    run("--seeds", 3)
    whole = runs()
    assert ran("--only", "songs", "--seeds", 1) == 0
    assert runs().equals(whole)


@pytest.mark.parametrize("cut", [1, 5, 40, 150, 270])
def test_a_cut_off_row_is_not_a_finished_job(cut):
    run()
    (OUT / "journal.sqlite").unlink()
    os.truncate(OUT / "runs.csv", (OUT / "runs.csv").stat().st_size - cut)
    missing = 12 - (OUT / "runs.csv").read_text().count("\n") + 1
    assert load_study(OUT).incomplete == {"songs": f"{missing} of 12 jobs missing"}
    assert ran() == missing > 0
    assert runs()["macro_f1_zero"].notna().all()


def test_a_changed_digit_in_the_journal_is_noticed():
    run()
    journal = OUT / "journal.sqlite"
    journal.write_bytes(journal.read_bytes().replace(b'"cores": 2', b'"cores": 3'))
    assert "is damaged" in run(status=1).stderr


@pytest.mark.slow
@pytest.mark.parametrize("name", [*EXPORTS, "journal.sqlite"])
def test_damage_anywhere_gives_a_message_or_the_whole_study(name):
    write_config(methods=["br"], seeds=1)
    run("--out", "whole")
    content, places = Path("whole", name).read_bytes(), random.Random(name)
    filled = [place for place, byte in enumerate(content) if byte]
    for place in places.sample(filled, 25):
        shutil.rmtree(OUT, ignore_errors=True)
        copy_folder("whole", OUT)
        damage = bytes([places.randrange(256)]) + content[place + 1 :] if place % 5 else b""
        (OUT / name).write_bytes(content[:place] + damage)
        for command in (("compare", OUT, "whole"), ("run", "study.yaml")):
            result = pcc(*command, status=None)  # a traceback would be raised here
        assert len(runs()) == 2 if result.exit_code == 0 else "Error: " in result.stderr


@pytest.mark.parametrize("column", ["micro_f1", "status"])
def test_a_deleted_column_is_reported_and_comes_back_from_the_journal(column):
    run()
    whole = runs()
    pd.read_csv(OUT / "runs.csv").drop(columns=column).to_csv(OUT / "runs.csv", index=False)
    assert f"lacks the columns {column}" in pcc("stats", OUT, status=2).stderr
    assert ran() == 0
    assert runs().equals(whole)
    assert (OUT / "runs.csv.damaged").exists() == (column == "status")


def test_the_way_out_of_a_damaged_manifest_works():
    run()
    whole = runs()
    (OUT / "study.json").write_text("<<<<<<< HEAD")
    assert "move it away" in run(status=2).stderr
    (OUT / "study.json").unlink()
    assert ran() == 0
    assert runs().equals(whole)


def test_a_measure_of_a_later_release_asks_for_an_upgrade():
    copy_in(Path(__file__).parents[1] / "release_1" / "study")
    manifest = json.loads((OUT / "study.json").read_text())
    manifest["measures"].append("calibration")
    (OUT / "study.json").write_text(json.dumps(manifest))
    assert '"calibration" of a later release. Upgrade' in pcc("stats", OUT, status=2).stderr


def test_drafts_left_by_a_kill_are_cleared():
    (OUT / "figures").mkdir(parents=True)
    left = [OUT / ".runs.csv.1.draft", OUT / "figures" / f".a.png.{2**22 + 1}.draft"]
    kept = [OUT / ".thesis.draft", OUT / "figures" / f".b.png.{os.getpid()}.draft"]
    for path in left + kept:
        path.touch()
    run()
    assert [path for path in left + kept if path.exists()] == kept


@pytest.mark.parametrize(("kind", "mode"), [("ext4", "wal"), ("nfs4", "delete")])
def test_a_network_drive_gets_no_write_ahead_log(kind, mode, monkeypatch):
    """The table of mounts is simulated."""
    mounts = [
        SimpleNamespace(mountpoint=p, fstype=k) for p, k in (("/", "xfs"), (str(Path.cwd()), kind))
    ]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
    with write_journal(Path()), closing(sqlite3.connect("journal.sqlite")) as reader:
        assert reader.execute("PRAGMA journal_mode").fetchone() == (mode,)


def attempts(records):
    return {record.attempt for record in records if record.status == "ok"}


def run_until_killed(steps):
    """A forked run gets SIGKILL at one of its writes, before or after it reaches the disk."""
    if pid := os.fork():
        os.waitpid(pid, 0)
        return
    countdown = iter(range(steps, -1, -1))

    def deadly(write):
        def wrapped(*args):
            next(countdown) or os.kill(os.getpid(), signal.SIGKILL)
            write(*args)
            next(countdown) or os.kill(os.getpid(), signal.SIGKILL)

        return wrapped

    try:
        Journal.add, os.fsync = deadly(Journal.add), deadly(os.fsync)
        run()
    finally:
        os._exit(0)


@pytest.mark.slow
@needs_posix("fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("seed", range(6))
def test_no_sequence_of_steps_loses_or_repeats_a_finished_job(seed):
    choose, finished = random.Random(seed), set()
    fixed = {"datasets": TWO, "methods": ["br", "cc"]}
    edits = [{}, {"seeds": 1}, {"folds": 3}, {"methods": ["cc"]}, {"datasets": [SONGS]}]
    write_config(**fixed)
    run("--out", "cluster")
    for step in choose.choices(["run", "narrow", "edit", "copy", "kill", "kill"], k=20):
        if step == "edit":
            write_config(**fixed | choose.choice(edits))
        elif step == "copy":
            run("--out", "cluster", "--seeds", choose.randint(1, 2))
            finished &= attempts(Contents(OUT, {}).journalled)  # the copy overwrites the rest
            copy_in("cluster")
        elif step == "kill":
            run_until_killed(choose.randrange(30))
        else:
            done = {job_id for job_id, _ in finished}
            run(*(["--only", "songs", "--seeds", 1] if step == "narrow" else []))
            shown = set(runs()[["job_id", "started_at"]].itertuples(index=False, name=None))
            assert not done & {job_id for job_id, _ in shown - finished}
            assert step == "narrow" or load_study(OUT).incomplete == {}
            assert not list(OUT.glob(".*.draft"))
        held = attempts(Contents(OUT, {}).records)
        assert finished <= held, step
        finished = held
