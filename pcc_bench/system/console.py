"""The terminal: the signals that stop a command, the encoding of output, and quoting."""

import contextlib
import io
import os
import shlex
import signal
import socket
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from pcc_bench.errors import DataWarning

_STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGBREAK")]
_GRACE_S = 1.2
_SHOW_CURSOR = "\x1b[?25h"
_usual = warnings.formatwarning


@contextlib.contextmanager
def stop_on_signal(message: str, status: int) -> Iterator[None]:
    """On a signal to stop, unwind the block, print `message` and exit with `status`.

    Python handles a signal only between bytecodes, and a learner may stay in compiled code for
    minutes. So a thread hears of the signal too, and ends the process once the grace is over.
    That is safe: the journal survives any death, and workers end with their parent.
    """
    signalled, unprinted = threading.Event(), [message]

    def print_message() -> None:
        with contextlib.suppress(IndexError, OSError):
            start = f"{_SHOW_CURSOR}\n" if sys.stderr.isatty() else ""
            with open(2, "wb", buffering=0, closefd=False) as stderr:  # sys.stderr may be locked
                stderr.write(f"{start}{unprinted.pop()}\n".encode())

    def interrupt(number: int, frame: object) -> None:
        if not signalled.is_set():  # a second signal must not break into the clean-up
            signalled.set()
            raise KeyboardInterrupt

    def watch() -> None:
        with listener:
            while heard := listener.recv(1):
                if heard[0] in _STOP_SIGNALS:
                    threading.Event().wait(_GRACE_S)
                    print_message()
                    os._exit(status)

    listener, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    threading.Thread(target=watch, name="pcc-interrupts", daemon=True).start()
    former_wakeup = signal.set_wakeup_fd(wakeup.fileno())
    former = {number: signal.signal(number, interrupt) for number in _STOP_SIGNALS}
    try:
        yield
    except BaseException:
        if not signalled.is_set():
            raise  # after a signal, any error is the interruption in another guise
    finally:
        signal.set_wakeup_fd(former_wakeup)
        wakeup.close()
        if not signalled.is_set():
            for number, handler in former.items():
                signal.signal(number, handler)
    if signalled.is_set():
        print_message()
        sys.exit(status)


def print_in_utf8() -> None:
    """Windows encodes redirected output in a code page, which lacks χ and many users' names."""
    if sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING"):
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors)


def print_notes_plainly() -> None:
    """A DataWarning is about the user's data, so the place in our code would only confuse."""

    def formatted(message: Any, category: type[Warning], *place: Any, **line: Any) -> str:
        if category is DataWarning:
            return f"Note: {message}\n"
        return _usual(message, category, *place, **line)

    warnings.formatwarning = formatted


def command_line(arguments: Sequence[str]) -> str:
    """Quoted for this system's shell."""
    if sys.platform == "win32":
        from subprocess import list2cmdline

        return list2cmdline(arguments)
    else:
        return shlex.join(arguments)
