"""Stopping promptly on Ctrl-C and SIGTERM, whatever the main thread is doing."""

import contextlib
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator

from pcc_bench.system.console import STOP_SIGNALS

_GRACE_S = 1.2
_SHOW_CURSOR = "\x1b[?25h"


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
                if heard[0] in STOP_SIGNALS:
                    threading.Event().wait(_GRACE_S)
                    print_message()
                    os._exit(status)

    listener, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    threading.Thread(target=watch, name="pcc-interrupts", daemon=True).start()
    former_wakeup = signal.set_wakeup_fd(wakeup.fileno())
    former = {number: signal.signal(number, interrupt) for number in STOP_SIGNALS}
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
