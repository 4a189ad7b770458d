"""The terminal: the signals that stop a command, the encoding of output, and quoting."""

import io
import os
import shlex
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from pcc_bench.errors import DataWarning

if sys.platform == "win32":
    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
else:
    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_usual = warnings.formatwarning


def print_in_utf8() -> None:
    """Windows encodes redirected output in a code page, which lacks χ and many users' names."""
    if sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING"):
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors)


def print_notes_plainly() -> None:
    """A DataWarning is about the user's data, so the place in our code would only confuse."""

    def formatted(message: Warning | str, category: type[Warning], *place: Any) -> str:
        is_ours = category is DataWarning
        return f"Note: {message}\n" if is_ours else _usual(message, category, *place)

    warnings.formatwarning = formatted  # type: ignore[assignment]


def command_line(arguments: Sequence[str]) -> str:
    """Quoted for this system's shell."""
    if sys.platform == "win32":
        from subprocess import list2cmdline

        return list2cmdline(arguments)
    else:
        return shlex.join(arguments)
