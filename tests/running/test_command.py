"""The entry point, mistakes on the command line, and progress."""

import subprocess
import sys
from pathlib import Path

import pytest

from pcc_bench.study.progress import Progress
from tests.running.harness import SONGS, pcc, run, write_config

LIST_IMPORTS = """
import sys
from pcc_bench.cli import main
main(sys.argv[1:], standalone_mode=False)
print(*{name.partition(".")[0] for name in sys.modules})
"""


def imports_of(*args):
    command = [sys.executable, "-c", LIST_IMPORTS, *args]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return set(output.splitlines()[-1].split())


def test_help_imports_nothing_heavy():
    heavy = {"numpy", "pandas", "scipy", "numba", "sklearn", "matplotlib", "pydantic", "rich"}
    assert not heavy & imports_of("--help")


@pytest.mark.slow
def test_a_run_with_c45_imports_neither_scikit_learn_nor_dask():
    assert not {"sklearn", "dask", "matplotlib"} & imports_of("run", "study.yaml")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--only", "song"], 'did you mean "songs"'),
        (["--jobs", 0], "--jobs"),
        (["--seeds", 0], "seeds"),
        (["--folds", 1], "--folds"),
        (["--folds", 91], "only 90 rows"),
        (["--seeds", 900_000], "the limit is 1,000,000"),
        (["--out", "songs.csv"], "is a file"),
        (["--replay", "nowhere"], "not a study folder"),
        (["--scheduler", "absent.json"], "no scheduler file"),
        (["--scheduler", "carrier-pigeon://127.0.0.1:1"], "not usable"),
        (["--scheduler", "absent.json", "--jobs", 2], "--jobs"),
    ],
    ids=str,
)
def test_a_bad_flag_is_named_before_any_work(flags, cause):
    assert cause in run(*flags, status=2).stderr
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"datasets": ["digits", SONGS | {"labels": ["y0", "nope"]}]}, "nope"),
        ({"methods": [{"method": "cc", "order": [1, 0]}]}, "order lists 2 labels"),
    ],
)
def test_a_mistake_that_needs_the_data_is_also_caught_before_any_work(edit, cause):
    write_config(**edit)
    assert cause in run(status=2).stderr
    assert not Path("results").exists()


def test_an_unknown_command_is_bad_input():
    assert "No such command" in pcc("walk", status=2).stderr


def test_without_dask_the_message_gives_the_install_command(monkeypatch):
    monkeypatch.delitem(sys.modules, "pcc_bench.study.runners.cluster", raising=False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    message = run("--scheduler", "absent.json", status=1).stderr
    assert 'pip install "pcc-bench[dask]"' in message


@pytest.mark.parametrize("terminal", ["0", "1"])
def test_time_left_comes_from_the_jobs_run_now(terminal, monkeypatch, capsys):
    now = [100.0]
    monkeypatch.setenv("TTY_COMPATIBLE", terminal)
    monkeypatch.setenv("TTY_INTERACTIVE", terminal)
    if terminal == "1":  # rich knows those two only from version 14 on
        monkeypatch.setenv("FORCE_COLOR", "1")
        monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("pcc_bench.study.progress.time.monotonic", lambda: now[0])
    with Progress() as progress:
        progress.begin("[red]songs", done=50, total=100)
        now[0] += 600  # most of it compiling
        progress.advance(10, seconds=60)
    shown = capsys.readouterr()
    assert "60/100 jobs, about 0:04:00 left" in shown.err
    assert "[red]songs" in shown.err
    has_bar = "━" in shown.err or "---" in shown.err  # as rich draws it on an old Windows console
    assert has_bar == (terminal == "1")
    assert shown.out == ""
