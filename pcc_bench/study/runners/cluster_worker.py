"""What runs on a Dask worker."""

import contextlib
import os
import platform
from collections import deque
from typing import NamedTuple

from distributed import get_worker

from pcc_bench.data.dataset import Dataset
from pcc_bench.store.journal import Record
from pcc_bench.study.runners.batch import Batch
from pcc_bench.study.runners.executor import Executor

# Between tasks, executors wait here with their warm pools and prepared folds.
_idle: deque[Executor] = deque()


class Location(NamedTuple):
    """Where a worker runs."""

    host: str
    cpus: frozenset[int]

    def overlaps(self, other: "Location") -> bool:
        return self.host == other.host and bool(self.cpus & other.cpus)


class Report(NamedTuple):
    worker: str
    location: Location
    records: list[Record]


def find_location() -> Location:
    pinned = getattr(os, "sched_getaffinity", None)
    return Location(platform.node(), frozenset(pinned(0) if pinned else range(os.cpu_count() or 1)))


def run_batch(dataset: Dataset, batch: Batch) -> Report:
    worker = get_worker()
    # Other tasks could run beside ours on a second thread, or after leaving the thread pool.
    alone = worker.state.nthreads == 1 and not worker.state.long_running
    try:
        executor = _idle.pop()
    except IndexError:
        executor = Executor()
    try:
        return Report(
            worker.address, find_location(), list(executor.run(dataset, batch, alone=alone))
        )
    finally:
        _idle.append(executor)


def release() -> None:
    """End the pools and free the folds."""
    with contextlib.suppress(IndexError):
        while True:
            _idle.pop().close()
