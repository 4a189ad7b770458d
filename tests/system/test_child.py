"""Real child processes, on whichever system runs the tests."""

import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from pcc_bench.errors import WorkerDiedError
from pcc_bench.system.child import Child, wait_for_any
from pcc_bench.system.files import map_file, nameless_file
from tests.systems import is_alive, not_on_macos, wait_until

pytestmark = pytest.mark.slow

HERE = str(Path(__file__).parent)


@pytest.fixture
def child():
    started = Child("obedient", HERE)
    yield started
    started.end()


def test_a_child_is_the_process_that_was_started_and_has_our_environment(child):
    child.send("os.getpid(), sys.prefix")
    assert child.receive() == (child.process.pid, sys.prefix)


def test_long_messages_arrive_whole(child):
    child.send(f"{'x' * 300_000!r} * 10")
    assert child.receive() == "x" * 3_000_000


def test_both_sides_write_to_a_shared_file_after_it_is_closed(child):
    with nameless_file() as file:
        file.write(b"ab")
        file.flush()
        memory = map_file(file.fileno())
        child.send("share()", file)
        child.receive()
    memory[0] = 7
    child.send("memory.__setitem__(1, memory[0] + 1)")
    child.receive()
    assert list(memory) == [7, 8]


def test_waiting_finds_the_child_with_a_message(child):
    silent = Child("obedient", HERE)
    assert wait_for_any([silent, child], 0.01) == []
    child.send("1")
    assert wait_for_any([silent, child], 120) == [child]
    silent.end()


def test_a_death_is_reported_with_its_exit_status(child):
    child.send("os._exit(7)")
    assert wait_for_any([child], 120) == [child]
    with pytest.raises(WorkerDiedError, match="exit status 7"):
        child.receive()


def test_ending_a_child_ends_what_it_started(child):
    child.send("start_helper()")
    helper = psutil.Process(child.receive())
    child.send("hold_the_gil()")
    child.end()
    wait_until(lambda: not is_alive(helper), seconds=20)


PARENT = f"""
import time
from pcc_bench.system.child import Child

child = Child("obedient", {HERE!r})
child.send("start_helper()")
print(child.process.pid, child.receive(), flush=True)
child.send("hold_the_gil()")
time.sleep(600)
"""


@not_on_macos
def test_a_child_that_holds_the_gil_ends_with_a_killed_parent():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        descendants = [psutil.Process(int(pid)) for pid in parent.stdout.readline().split()]
        assert parent.stdout.readline().strip() == b"holding"
        parent.kill()
    assert len(descendants) == 2
    wait_until(lambda: not any(map(is_alive, descendants)), seconds=20)
