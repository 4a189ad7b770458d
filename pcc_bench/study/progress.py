"""Progress on stderr: a bar on a terminal, and now and then a line in a log."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

_SECONDS_BETWEEN_BARS = 0.2
_SECONDS_BETWEEN_LINES = 30.0


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # where rich would end the program


@contextlib.contextmanager
def _unless_nobody_listens() -> Iterator[None]:
    """A closed terminal or pipe costs the progress display, not a night's run."""
    try:
        yield
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


class Progress:
    """It draws between jobs only: a thread that drew by itself would disturb timed builds."""

    def __init__(self) -> None:
        self._console = _Console(stderr=True, soft_wrap=True)
        self._live = Live(
            console=self._console, auto_refresh=False, transient=True, redirect_stdout=False
        )
        self._dataset = ""
        self._total = self._done = self._run = 0
        self._seconds = self._drawn_at = 0.0

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._live.start()
        return self

    @_unless_nobody_listens()
    def __exit__(self, *exception: object) -> None:
        self._live.stop()

    @_unless_nobody_listens()
    def say(self, message: str) -> None:
        self._console.print(Text(message))

    def begin(self, dataset: str, *, done: int, total: int) -> None:
        """Turn to a dataset. The counts are the whole run's, and may change as data is loaded."""
        self._dataset, self._done, self._total = dataset, done, total
        self._draw()

    def advance(self, jobs: int, seconds: float) -> None:
        """`seconds` is what the jobs added to the run, less importing and compiling."""
        self._seconds += seconds
        self._done += jobs
        self._run += jobs
        pause = _SECONDS_BETWEEN_BARS if self._live.is_started else _SECONDS_BETWEEN_LINES
        if self._total and time.monotonic() - self._drawn_at >= pause:
            self._draw()

    @_unless_nobody_listens()
    def _draw(self) -> None:
        self._drawn_at = time.monotonic()
        status = f"{self._done}/{self._total} jobs{self._time_left()}"
        if not self._live.is_started:
            self.say(f"{self._dataset}: {status}")
            return
        row = Table.grid(padding=(0, 1))
        row.add_row(Text(self._dataset), ProgressBar(self._total, self._done, 30), Text(status))
        self._live.update(row, refresh=True)

    def _time_left(self) -> str:
        if not self._run:
            return ""
        pace = self._seconds / self._run
        return f", about {timedelta(seconds=round(pace * (self._total - self._done)))} left"
