"""What runs on a Dask worker."""

import os
import platform
import sys
import tempfile
import threading
import time
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from distributed import get_worker

from pcc_bench.chain.workers import usable_cores
from pcc_bench.config.own_code import write_sources
from pcc_bench.data.dataset import Dataset
from pcc_bench.study.runners.batch import Attempt, Batch
from pcc_bench.study.runners.executor import Executor
from pcc_bench.study.runners.local import CHECK_EVERY_S, JobProcess


class Location(NamedTuple):
    """Where a worker runs."""

    host: str
    cpus: frozenset[int]

    def overlaps(self, other: "Location") -> bool:
        return self.host == other.host and bool(self.cpus & other.cpus)


Report = tuple[str, Location, list[Attempt]]  # it starts with the worker's address


class RunSetup(NamedTuple):
    """Every batch depends on this, so a worker holds it for as long as the run needs it."""

    key: str  # under which Dask holds it
    isolated: bool  # whether jobs run in a child process
    own_sources: dict[str, bytes]


class _RunState:
    """A run's executors on this worker, which keep their pools and folds between batches."""

    def __init__(self, setup: RunSetup, worker: Any) -> None:
        self._setup, self._worker = setup, worker
        self._by_thread: dict[int, Executor | JobProcess] = defaultdict(self._new_executor)
        self._code = tempfile.TemporaryDirectory(prefix="pcc-code-")
        # The worker's own copy is better if it is the same, since data files may lie beside it.
        is_same = all(_found_on_path(name) == text for name, text in setup.own_sources.items())
        write_sources({} if is_same else setup.own_sources, self._code.name)
        self.n_running = 0
        threading.Thread(target=self._release_when_over, daemon=True).start()

    def run(self, dataset: Dataset, batch: Batch) -> list[Attempt]:
        executor = self._by_thread[threading.get_ident()]
        return [executor.run(dataset, batch, spec) for spec in batch.specs]

    def close(self) -> None:
        for executor in self._by_thread.values():
            executor.close()
        self._code.cleanup()

    def _new_executor(self) -> Executor | JobProcess:
        if self._setup.isolated:
            return JobProcess(lambda: self._code.name, self._is_over)
        return Executor(usable_cores())

    def _is_over(self) -> bool:
        """The scheduler frees the data of a client that is gone, however it ended."""
        return self._setup.key not in self._worker.data

    def _release_when_over(self) -> None:
        while not (self._is_over() and release(self._setup.key)):
            time.sleep(CHECK_EVERY_S)


_runs: dict[str, _RunState] = {}
_lock = threading.Lock()


def _found_on_path(name: str) -> bytes | None:
    files = (Path(folder, name) for folder in sys.path)
    return next((file.read_bytes() for file in files if file.is_file()), None)


def find_location() -> Location:
    pinned = getattr(os, "sched_getaffinity", None)
    return Location(platform.node(), frozenset(pinned(0) if pinned else range(os.cpu_count() or 1)))


def run_batch(setup: RunSetup, dataset: Dataset, batch: Batch) -> Report:
    worker = get_worker()
    batch = batch._replace(alone=_is_alone(worker))
    with _lock:
        state = _runs[setup.key] = _runs.get(setup.key) or _RunState(setup, worker)
        state.n_running += 1
    try:
        return worker.address, find_location(), state.run(dataset, batch)
    finally:
        with _lock:
            state.n_running -= 1


def _is_alone(worker: Any) -> bool:
    """Other tasks could run beside ours on a second thread, or after leaving the thread pool.

    Dask has no public way to ask for those, so the tests watch `long_running`.
    """
    return bool(worker.state.nthreads == 1 and not worker.state.long_running)


def release(key: str) -> bool:
    """End the run's processes and free its folds, unless one of its batches is under way."""
    with _lock:
        if key in _runs and not _runs[key].n_running:
            _runs.pop(key).close()
        return key not in _runs
