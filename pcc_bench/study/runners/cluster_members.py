"""A Dask cluster's workers: whether there are any, their versions, and who shares cores."""

import math
import time
from collections.abc import Callable
from importlib import metadata
from typing import Any

from pcc_bench.errors import RunError
from pcc_bench.study.runners.cluster_worker import Location, find_location
from pcc_bench.version import VERSION

_PACKAGE = "pcc-bench"
_ASK_EVERY_S = 1.0


class ClusterMembers:
    def __init__(self, client: Any, wait_s: float, say: Callable[[str], None]) -> None:
        self._client, self._wait_s, self._say = client, wait_s, say
        self._locations: dict[str, Location] = {}
        self._last_seen: dict[str, float] = {}
        self._unable_since: float | None = None
        self._said: set[str] = set()
        self._paused_now: set[str] = set()
        self._paused_at = -math.inf
        self.threads = 0

    def refresh(self) -> None:
        """Call this before a result is stored, so that none comes from an unchecked worker."""
        threads = self._client.nthreads(callback_timeout=self._wait_s)
        self.threads = sum(threads.values())
        self._last_seen |= dict.fromkeys(threads, time.monotonic())
        self._check_for_workers(threads.keys() - self._paused())
        if newcomers := [worker for worker in threads if worker not in self._locations]:
            self._check_new(newcomers)
        if any(count > 1 for count in threads.values()):
            self._note("a worker has several threads, so its times are shared; use --nthreads 1.")

    def had_neighbour(self, worker: str, location: Location, since: float) -> bool:
        """Whether another worker could use this one's cores at any time from `since` on."""
        found = any(
            other != worker
            and self._last_seen[other] >= since
            and location.overlaps(others_location)
            for other, others_location in self._locations.items()
        )
        if found:
            self._note("workers share cores, so their times are shared; pin each to its own.")
        return found

    def _paused(self) -> set[str]:
        """Dask pauses a worker that nears its memory limit, and its tasks wait without a word."""
        if time.monotonic() - self._paused_at > _ASK_EVERY_S:
            workers = self._client.sync(
                self._client.scheduler.identity, callback_timeout=self._wait_s
            )["workers"]
            self._paused_at = time.monotonic()
            self._paused_now = {name for name, w in workers.items() if w["status"] == "paused"}
        for worker in self._paused_now:
            self._note(f"the worker {worker} is paused for lack of memory; raise --memory-limit.")
        return self._paused_now

    def _check_for_workers(self, active: set[str]) -> None:
        if active:
            self._unable_since = None
        elif self._unable_since is None:
            self._unable_since = time.monotonic()
            self._say(f"Waiting up to {self._wait_s:g} s for a Dask worker.")
        elif time.monotonic() - self._unable_since > self._wait_s:
            had = "only paused workers" if self.threads else "no workers"
            raise RunError(
                f"the Dask scheduler has had {had} for {self._wait_s:g} s. Start some with `dask "
                "worker ADDRESS --nthreads 1 --memory-limit 0`; the same command then resumes."
            )

    def _check_new(self, workers: list[str]) -> None:
        # Asked through the standard library, which any worker has.
        for worker, theirs in self._ask(workers, metadata.version, _PACKAGE).items():
            if theirs != VERSION:
                has = f"{_PACKAGE} {theirs}" if isinstance(theirs, str) else f"no {_PACKAGE}"
                raise RunError(
                    f"the Dask worker {worker} has {has}, but this is {_PACKAGE} {VERSION}. "
                    "Install the same version on every worker."
                )
        for worker, location in self._ask(workers, find_location).items():
            if isinstance(location, Exception):
                raise RunError(f"the Dask worker {worker} cannot run {_PACKAGE}: {location!r}")
            self._locations[worker] = location

    def _ask(self, workers: list[str], function: Callable[..., Any], *args: Any) -> dict[str, Any]:
        """Each worker's answer or exception, leaving out those that have just died."""
        answers = self._client.run(
            function, *args, workers=workers, on_error="return", callback_timeout=3 * self._wait_s
        )
        return {w: answer for w, answer in answers.items() if not isinstance(answer, OSError)}

    def _note(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._say(f"Note: {message}")
