"""The terminal: the signals that stop a command, the encoding of output, and quoting."""

import io
import os
import shlex
import signal
import sys
from collections.abc import Sequence

if sys.platform == "win32":
    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
else:
    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def print_in_utf8() -> None:
    """Windows encodes redirected output in a code page, which lacks χ and many users' names."""
    if sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING"):
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors)


def command_line(arguments: Sequence[str]) -> str:
    """Quoted for this system's shell."""
    if sys.platform == "win32":
        from subprocess import list2cmdline

        return list2cmdline(arguments)
    else:
        return shlex.join(arguments)
