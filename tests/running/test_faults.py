"""Each test really causes its fault."""

import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from pcc_bench.store.study import load_study
from tests.running.harness import (
    OUT,
    SONGS,
    WINDOW,
    count_stored,
    faulty,
    finish,
    pcc,
    run,
    runs,
    scores,
    start,
    write_config,
)
from tests.systems import ON_WINDOWS, ask_to_end, interrupt, is_alive, needs_posix, wait_until

pytestmark = pytest.mark.slow


def in_own_mounts(script):
    """The start of a command that runs after `script`, whose mounts nobody else sees."""
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    try:
        subprocess.run([*unshare, "mount -t tmpfs tmpfs /dev/shm"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs Linux user namespaces, to mount a small or read-only file system")
    return [*unshare, script, "sh"]


def start_and_hang(*flags):
    process = start(*flags)
    wait_until(lambda: Path("hanging").exists() or process.poll() is not None)
    assert process.poll() is None, process.stdout.read()
    descendants = psutil.Process(process.pid).children(recursive=True)
    if ON_WINDOWS:  # there, a virtual environment's Python is a launcher, and the run is its child
        return process, [each for each in descendants if "-P" in each.cmdline()]
    return process, descendants


def test_sigkill_at_any_moment_loses_and_repeats_no_finished_job():
    write_config(seeds=60)
    moments, seen = random.Random(0), {}
    for more in (0, 5, 50):
        process, enough = start(), min(len(seen) + more, 360)
        wait_until(lambda enough=enough: OUT.exists() and count_stored() >= enough)
        time.sleep(moments.uniform(0, 0.02))
        process.kill()
        process.communicate()
        if count_stored():
            stored = dict(runs()[["job_id", "started_at"]].itertuples(index=False))
            assert seen.items() <= stored.items()
            seen = stored
    assert f"{360 - len(seen)} jobs run" in run().stdout
    assert seen.items() <= set(runs()[["job_id", "started_at"]].itertuples(index=False, name=None))
    with closing(sqlite3.connect(OUT / "journal.sqlite")) as journal:
        assert journal.execute("SELECT count(*) FROM records").fetchone() == (360,)
    run("--out", "undisturbed")
    assert scores().equals(scores("undisturbed"))


@pytest.mark.alone
def test_ctrl_c_ends_the_workers_and_exports_what_is_finished():
    write_config(methods=["br", faulty("pcc", "hang")], backend="processes")
    process, workers = start_and_hang("--oversubscribe")
    interrupt(process)
    process.wait(timeout=2)
    assert "To resume" in finish(process, 130)
    assert len(workers) == 3  # the job's process, and its pool
    assert not any(map(is_alive, workers))
    assert len((OUT / "runs.csv").read_text().splitlines()) == 2


@pytest.mark.alone
def test_ctrl_c_ends_jobs_that_run_side_by_side():
    write_config(methods=["br", faulty("cc", "hang")])
    process, workers = start_and_hang("--jobs", 2)
    interrupt(process)
    process.wait(timeout=2)
    assert "To resume" in finish(process, 130)
    assert len(workers) == 2
    assert not any(map(is_alive, workers))
    assert (OUT / "runs.csv").exists()


@pytest.mark.alone
def test_ctrl_c_stops_pcc_fit_inside_compiled_code_and_leaves_no_model():
    write_config(methods=[faulty("cc", "hang")])
    process = start("--method", "cc", "--out", "m.model", command="fit")
    wait_until(Path("hanging").exists)
    interrupt(process)
    process.wait(timeout=2)
    assert "Interrupted" in finish(process, 130)
    assert not list(Path().glob("*m.model*"))


def test_no_worker_or_segment_outlives_a_killed_parent():
    write_config(
        methods=[faulty("pcc", "hang")],
        backend="processes",
        seeds=1,
        datasets=[SONGS | {"test": "songs.csv"}],
    )
    process, workers = start_and_hang("--jobs", 2, "--oversubscribe")
    on_linux = workers if sys.platform == "linux" else []
    mapped = {region.path for worker in on_linux for region in worker.memory_maps()}
    process.kill()
    wait_until(lambda: not any(map(is_alive, workers)), seconds=10)
    process.communicate()
    assert len(workers) == 3  # one job's process, and its pool
    assert not [path for path in mapped if path.startswith("/dev/shm/") and Path(path).exists()]


@pytest.mark.alone
def test_a_run_stuck_in_compiled_code_can_be_read_not_joined_and_is_stopped_by_sigterm():
    write_config(datasets=[SONGS, SONGS | {"name": "copy"}], methods=["br", faulty("cc", "hang")])
    Path("armed").unlink()
    run("--only", "songs")
    Path("armed").touch()
    process, _ = start_and_hang()

    assert "another `pcc run` is writing" in run(status=1).stderr
    study = load_study(OUT)
    assert study.incomplete == {"copy": "7 of 8 jobs missing"}
    assert len(study.builds) == 9 * 6
    output = pcc("stats", OUT).output
    assert "songs" in output
    assert "7 of 8 jobs missing" in output

    ask_to_end(process)
    process.wait(timeout=2)
    assert "pcc run study.yaml" in finish(process, 130)
    Path("armed").unlink()
    assert "7 jobs run" in run().stdout


def test_a_job_whose_worker_dies_is_tried_once_more():
    write_config(methods=[faulty("pcc", "die_once")], backend="processes", seeds=1)
    assert "2 jobs run" in run().stdout
    assert Path("fired").exists()
    assert list(runs()["status"]) == ["ok", "ok"]


def test_a_job_that_keeps_killing_its_process_fails_and_the_rest_go_on():
    write_config(
        datasets=[SONGS | {"test": "songs.csv"}], methods=[faulty("cc", "die"), "br"], seeds=1
    )
    assert "a worker process died" in run("--jobs", 2, status=1).stderr
    assert list(runs()["status"]) == ["failed", "ok"]


def test_a_learner_that_raises_fails_its_jobs_only_and_is_tried_again():
    write_config(methods=[faulty("cc", "raise"), faulty("pcc", "raise", "P"), "br"])
    assert "ArithmeticError: no luck today" in run(status=1).stderr
    failed = runs().query("status == 'failed'")
    assert set(failed["method"]) == {"Faulty", "P-2"}
    assert set(failed["error"]) == {"ArithmeticError: no luck today"}
    assert load_study(OUT).incomplete == {"songs": "8 of 12 jobs failed"}
    Path("armed").unlink()
    assert "8 jobs run" in run().stdout
    assert list(runs()["status"]) == ["ok"] * 12


def test_a_cause_with_characters_that_a_file_cannot_hold_is_stored():
    write_config(methods=[faulty("cc", "raise_with_odd_text")], seeds=1)
    run(status=1)
    assert set(runs()["error"]) == {"ValueError: caf .csv is missing"}
    assert "edited" not in run(status=1).stderr


def test_an_unavailable_dataset_is_reported_and_the_others_run(monkeypatch, empty_cache):
    monkeypatch.delenv("PCC_DATA_DIR", raising=False)
    write_config(datasets=["emotions", SONGS])
    message = run(status=1).stderr
    assert "https://" in message
    assert str(empty_cache) in message
    assert len(runs()) == 12
    assert load_study(OUT).incomplete == {"emotions": "unavailable"}
    assert str(empty_cache) not in (OUT / "study.json").read_text()


def test_a_full_disk_stops_the_run_and_damages_nothing():
    write_config(seeds=20)
    Path("disk").mkdir()
    script = 'mount -t tmpfs -o size=200k tmpfs disk && "$@"; s=$?; cp -r disk rescued; exit $s'
    output = finish(start("--out", "disk", before=in_own_mounts(script)), 1)
    assert "disk is full" in output
    stored = runs("rescued")
    assert 0 < len(stored) < 120
    assert f"{120 - len(stored)} jobs run" in run("--out", "rescued").stdout
    assert runs("rescued").merge(stored[["job_id", "started_at"]]).shape == stored.shape


def test_a_small_dev_shm_does_not_matter():
    write_config(datasets=["digits"], methods=[WINDOW], backend="processes", seeds=1)
    script = 'mount -t tmpfs -o size=4k tmpfs /dev/shm && exec "$@"'
    finish(start("--oversubscribe", before=in_own_mounts(script)), 0)
    assert list(runs()["backend"]) == ["processes"] * 2


def test_a_read_only_folder_is_refused_by_name():
    run("--seeds", 1)
    script = 'mount --bind -o ro results results && exec "$@"'
    output = finish(start(before=in_own_mounts(script)), 1)
    assert "results/study" in output
    assert "Read-only" in output
    assert len(runs()) == 6


@pytest.mark.parametrize("channel", ["pipe", pytest.param("openpty", marks=needs_posix("pty"))])
def test_a_run_outlives_the_pipe_or_terminal_that_shows_its_progress(channel):
    write_config(seeds=30)
    reader, writer = getattr(os, channel)()
    process = start(stderr=writer, env=os.environ | {"TERM": "xterm"})
    os.close(writer)
    if channel == "openpty":
        os.read(reader, 1)  # the bar has begun
    os.close(reader)
    assert "180 jobs run" in finish(process, status=0)
