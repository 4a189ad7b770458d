"""Say on stderr when numba compiles, since it can take many seconds."""

import contextlib
import gc
import sys
from typing import Any

from numba.core import event

SMALL_KERNELS = "the small kernels"


class _Notices(event.Listener):  # type: ignore[misc]
    """It also pauses the garbage collector, which would take a tenth of the time."""

    def __init__(self) -> None:
        self.subjects: dict[Any, str] = {}
        self._said: set[str] = set()
        self._paused_by: Any = None

    def say(self, dispatcher: Any) -> None:
        if (subject := self.subjects[dispatcher]) not in self._said and sys.stderr:
            self._said.add(subject)
            with contextlib.suppress(OSError, ValueError):  # stderr may be closed
                print(f"Compiling {subject}; later runs reuse this.", file=sys.stderr, flush=True)

    def on_start(self, compilation: Any) -> None:
        dispatcher = compilation.data["dispatcher"]
        if dispatcher not in self.subjects:
            return
        self.say(dispatcher)
        if gc.isenabled():
            self._paused_by = dispatcher
            gc.disable()

    def on_end(self, compilation: Any) -> None:
        if compilation.data["dispatcher"] is self._paused_by:
            self._paused_by = None
            gc.enable()


_NOTICES = _Notices()
event.register("numba:compile", _NOTICES)
say_compiling = _NOTICES.say


def announce(dispatcher: Any, subject: str) -> None:
    """Have a process say once that it is compiling `subject`."""
    _NOTICES.subjects[dispatcher] = subject
