"""Watching and signalling processes, and skipping what Windows lacks."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

ON_WINDOWS = sys.platform == "win32"
UNDER_WINE = ON_WINDOWS and hasattr(ctypes.cdll.ntdll, "wine_get_version")
OWN_GROUP = (
    {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP} if ON_WINDOWS else {"process_group": 0}
)


not_on_macos = pytest.mark.skipif(
    sys.platform == "darwin", reason="macOS cannot end a process that holds the GIL with its parent"
)


def needs_posix(what):
    return pytest.mark.skipif(ON_WINDOWS, reason=f"Windows has no {what}")


def copy_folder(source, target):
    """Without the files' metadata: for that, Python makes a call that Wine lacks."""
    return shutil.copytree(source, target, copy_function=shutil.copyfile, dirs_exist_ok=True)


def interrupt(process):
    """As a terminal does. Windows can send only Ctrl-Break, not Ctrl-C, to a single group."""
    if ON_WINDOWS:
        _send_break(process)
    else:
        os.killpg(process.pid, signal.SIGINT)


def ask_to_end(process):
    """SIGTERM, which on Windows would be a kill."""
    if ON_WINDOWS:
        _send_break(process)
    else:
        process.terminate()


def _send_break(process):
    if UNDER_WINE:
        process.kill()
        pytest.skip("Wine 8 cannot send Ctrl-Break to any program")
    process.send_signal(signal.CTRL_BREAK_EVENT)


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
