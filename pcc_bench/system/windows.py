"""Child processes on Windows. Each is in a job object, which is killed as a whole.

Only the parent holds the job, and Windows kills its processes when the parent is gone.
"""

import sys

assert sys.platform == "win32"

import _winapi
import contextlib
import ctypes
import msvcrt
import multiprocessing.connection
import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from ctypes import wintypes
from multiprocessing.reduction import DupHandle
from typing import IO, TypeAlias

Channel: TypeAlias = multiprocessing.connection.PipeConnection

_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000
_DIE_ON_UNHANDLED_EXCEPTION = 0x400  # or a crash would wait for a click in a dialog
_LONGEST_WAIT_LIST = 60  # Windows waits for at most 64 objects, and Python adds its own
_CRASHES = {0xC0000005: "access violation", 0xC00000FD: "stack overflow", 0xC0000409: "aborted"}

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are used."""

    _fields_ = (
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("other_limits", ctypes.c_uint64 * 15),
    )


def start(
    arguments: list[str], environment: dict[str, str]
) -> tuple[subprocess.Popen[bytes], Channel, Callable[[], None]]:
    """A Python process, the connection to it, and a function that kills it and its descendants."""
    ours, theirs = multiprocessing.connection.Pipe()
    # A virtual environment's python.exe only launches the real one, which would escape the job.
    python = getattr(sys, "_base_executable", sys.executable)
    if python != sys.executable:
        environment = environment | {"__PYVENV_LAUNCHER__": sys.executable}
    with theirs:
        os.set_handle_inheritable(theirs.fileno(), True)
        process = subprocess.Popen(
            [python, *arguments, str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            env=environment,
            startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": [theirs.fileno()]}),
            creationflags=subprocess.CREATE_NEW_PROCESS_GROUP,  # Ctrl-C is for the parent
        )
    jobs = [_job_of(process.pid)]

    def kill() -> None:
        while jobs:
            # A process closes its connection just before it ends. Let it set its own exit status.
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(1 if _has_hung_up(ours) else 0)
            _call("TerminateJobObject", wintypes.HANDLE(jobs[0]), 1)
            _winapi.CloseHandle(jobs.pop())

    return process, ours, kill


def _has_hung_up(connection: Channel) -> bool:
    try:
        _winapi.PeekNamedPipe(connection.fileno())
    except OSError:
        return True
    return False


def _job_of(pid: int) -> int:
    """The child waits for its first message, so it has started nothing outside the job."""
    job = wintypes.HANDLE(_call("CreateJobObjectW", None, None))
    limits = _Limits(flags=_KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION)
    setting = _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
    _call("SetInformationJobObject", job, *setting)
    process = _winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, pid)
    try:
        _call("AssignProcessToJobObject", job, wintypes.HANDLE(process))
    finally:
        _winapi.CloseHandle(process)
    return job.value or 0


def _call(function: str, *arguments: object) -> int:
    """Windows keeps handles within 32 bits, so the default type of a result holds one."""
    if not (result := getattr(_kernel32, function)(*arguments)):
        raise ctypes.WinError(ctypes.get_last_error())
    return int(result)


def join_parent(handle: int) -> Channel:
    """In the child: the connection."""
    signal.signal(signal.SIGBREAK, signal.SIG_IGN)  # unlike Ctrl-C, it reaches every group
    os.set_handle_inheritable(handle, False)  # the parent learns of our death when it closes
    return Channel(handle)


def wait(connections: Sequence[Channel], seconds: float | None) -> Sequence[object]:
    """Like multiprocessing's, but a long list is polled in parts, and may give nothing early."""
    if len(connections) <= _LONGEST_WAIT_LIST:
        return multiprocessing.connection.wait(connections, seconds)
    time.sleep(0.001)
    starts = range(0, len(connections), _LONGEST_WAIT_LIST)
    parts = (connections[start : start + _LONGEST_WAIT_LIST] for start in starts)
    return [ready for part in parts for ready in multiprocessing.connection.wait(part, 0)]


def send_file(connection: Channel, file: IO[bytes], pid: int) -> None:
    access = _winapi.FILE_GENERIC_READ | _winapi.FILE_GENERIC_WRITE
    connection.send(DupHandle(msvcrt.get_osfhandle(file.fileno()), access, pid))


def receive_file(connection: Channel) -> IO[bytes]:
    return os.fdopen(msvcrt.open_osfhandle(connection.recv().detach(), os.O_RDWR), "rb")


def name_of_death(code: int) -> str | None:
    return _CRASHES.get(code)
