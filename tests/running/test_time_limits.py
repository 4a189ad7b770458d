"""Jobs that run out of time or memory, or crash. Each test really causes its fault."""

from pathlib import Path

import pytest

from pcc_bench import load_study
from tests.running.harness import (
    OUT,
    SONGS,
    faulty,
    ran,
    run,
    runs,
    start,
    wait_for_hung_processes_to_end,
    write_config,
)
from tests.systems import ON_WINDOWS, needs_posix, not_on_macos, wait_until

pytestmark = pytest.mark.slow

ONE_SPLIT = {"datasets": [SONGS | {"test": "songs.csv"}], "seeds": 1}


@pytest.mark.parametrize(("method", "flags"), [("cc", []), ("pcc", ["--jobs", 2])])
def test_a_job_that_holds_the_gil_is_ended_at_its_limit_and_the_rest_go_on(method, flags):
    stuck = faulty(method, "hold_the_gil") | {"timeout": 1.5}
    write_config(methods=[stuck, "br"], backend="processes", **ONE_SPLIT)
    assert "1 did not finish: past its time limit of 1.5 s" in run(*flags).stderr
    assert list(runs()["status"]) == ["dnf", "ok"]
    assert runs().loc[0, ["micro_f1", "build_s"]].isna().all()
    assert load_study(OUT).incomplete == {}
    wait_for_hung_processes_to_end()


def test_only_a_longer_limit_tries_again_even_without_the_journal():
    def with_limit(seconds):
        write_config(methods=[faulty("cc", "take_a_while")], timeout=seconds, **ONE_SPLIT)
        return ran(), runs().loc[0, "status"]

    assert with_limit(0.3) == (1, "dnf")
    assert runs().loc[0, ["dnf_cause", "limit_s"]].tolist() == ["time", 0.3]
    (OUT / "journal.sqlite").unlink()
    assert with_limit(0.3) == with_limit(0.1) == (0, "dnf")
    assert with_limit(60) == (1, "ok")
    assert with_limit(0.1) == (0, "ok")


@not_on_macos
@pytest.mark.parametrize("method", ["cc", "pcc"])
def test_nothing_that_holds_the_gil_outlives_a_killed_run(method):
    write_config(methods=[faulty(method, "hold_the_gil")], backend="processes", **ONE_SPLIT)
    with start("--oversubscribe") as process:
        wait_until(lambda: Path("hanging").exists() or process.poll() is not None)
        process.kill()
    wait_for_hung_processes_to_end()


def test_a_crash_fails_its_job_by_name_and_lack_of_memory_is_a_dnf():
    methods = [faulty("cc", "crash"), faulty("cc", "ask_for_too_much_memory", "Greedy"), "br"]
    write_config(methods=methods, **ONE_SPLIT)
    stderr = run(status=1).stderr
    crash = "access violation" if ON_WINDOWS else "Segmentation fault"
    assert f"Faulty on songs, 1 failed: a worker process died ({crash})" in stderr
    assert "Greedy on songs, 1 did not finish: out of memory" in stderr
    assert list(runs()["status"]) == ["failed", "dnf", "ok"]


@needs_posix("killer of processes that use too much memory")
def test_a_process_that_the_system_kills_for_memory_is_a_dnf(monkeypatch):
    """The kill is real. The system's count of its kills is simulated."""
    monkeypatch.setattr("pcc_bench.system.child._kills_for_memory", iter(range(99)).__next__)
    write_config(methods=[faulty("cc", "die")], **ONE_SPLIT)
    run()
    assert list(runs()["error"]) == ["out of memory"]
    assert list(runs()["dnf_cause"]) == ["memory"]
    Path("armed").unlink()
    assert ran() == 1
    assert list(runs()["status"]) == ["ok"]
