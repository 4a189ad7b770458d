"""What runs on a Dask worker."""

import os
import platform
import sys
import tempfile
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any, NamedTuple

from distributed import get_worker

from pcc_bench.chain.workers import usable_cores
from pcc_bench.config.own_code import write_sources
from pcc_bench.data.dataset import Dataset
from pcc_bench.errors import RunError
from pcc_bench.study.runners.batch import Batch, Result
from pcc_bench.study.runners.executor import Executor
from pcc_bench.study.runners.job_process import JobProcess, next_results

_CHECK_EVERY_S = 0.5


class Location(NamedTuple):
    """Where a worker runs."""

    host: str
    cpus: frozenset[int]

    def overlaps(self, other: "Location") -> bool:
        return self.host == other.host and bool(self.cpus & other.cpus)


class Report(NamedTuple):
    worker: str
    location: Location
    results: list[Result]


class RunSetup(NamedTuple):
    """Every batch depends on this, so a worker holds it for as long as the run needs it."""

    key: str  # under which Dask holds it
    isolated: bool  # whether jobs run in a child process
    own_sources: dict[str, bytes]


class _RunState:
    """A run's executors on this worker, which keep their pools and folds between batches."""

    def __init__(self, setup: RunSetup, worker: Any) -> None:
        self._setup, self._worker = setup, worker
        self._idle: deque[Executor | JobProcess] = deque()
        self._code = tempfile.TemporaryDirectory(prefix="pcc-code-")
        # The worker's own copy is better if it is the same, since data files may lie beside it.
        is_same = all(_found_on_path(name) == text for name, text in setup.own_sources.items())
        write_sources({} if is_same else setup.own_sources, self._code.name)
        self.n_running = 0
        threading.Thread(target=self._release_when_over, daemon=True).start()

    def run(self, dataset: Dataset, batch: Batch, alone: bool) -> list[Result]:
        try:
            executor = self._idle.pop()
        except IndexError:
            cores = usable_cores()
            executor = (
                JobProcess(cores, lambda: self._code.name)
                if self._setup.isolated
                else Executor(cores)
            )
        try:
            if isinstance(executor, Executor):
                return list(executor.run(dataset, batch, alone=alone))
            executor.assign(dataset, batch, alone=alone)
            return self._results_of(executor)
        finally:
            self._idle.append(executor)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        self._code.cleanup()

    def _results_of(self, process: JobProcess) -> list[Result]:
        results: list[Result] = []
        while process.specs:
            if self._is_over():
                process.close()
                raise RunError("the run is over.")
            results += next_results([process])
        return results

    def _is_over(self) -> bool:
        """The scheduler frees the data of a client that is gone, however it ended."""
        return self._setup.key not in self._worker.data

    def _release_when_over(self) -> None:
        while not (self._is_over() and release(self._setup.key)):
            time.sleep(_CHECK_EVERY_S)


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
    with _lock:
        state = _runs[setup.key] = _runs.get(setup.key) or _RunState(setup, worker)
        state.n_running += 1
    try:
        return Report(worker.address, find_location(), state.run(dataset, batch, _is_alone(worker)))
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
