"""Runners on this machine: one job at a time in this process, or `--jobs` in child processes."""

import contextlib
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from multiprocessing.connection import Connection, wait

from pcc_bench.child import Child, serve_parent
from pcc_bench.data.dataset import Dataset
from pcc_bench.errors import WorkerDiedError
from pcc_bench.store.journal import Record
from pcc_bench.study.machine import host_label
from pcc_bench.study.runners.batch import Batch, Task, Work, failure
from pcc_bench.study.runners.executor import Executor


class OneAtATime:
    def __init__(self) -> None:
        self._executor = Executor()

    def run(self, work: Work) -> Iterator[list[Record]]:
        for dataset, batch in work:
            yield from ([record] for record in self._executor.run(dataset, batch, alone=True))

    def close(self) -> None:
        self._executor.close()


class SideBySide:
    def __init__(self, size: int) -> None:
        self._processes = [_JobProcess() for _ in range(size)]

    def run(self, work: Work) -> Iterator[list[Record]]:
        for dataset, batch in work:
            next(process for process in self._processes if not process.tasks).start(dataset, batch)
            while all(process.tasks for process in self._processes):
                yield self._collect()
        while any(process.tasks for process in self._processes):
            yield self._collect()

    def close(self) -> None:
        for process in self._processes:
            process.close()

    def _collect(self) -> list[Record]:
        busy = [process for process in self._processes if process.tasks]
        ready = wait([process.child.connection for process in busy])
        answered = [process for process in busy if process.child.connection in ready]
        return [record for process in answered for record in process.receive()]


class _JobProcess:
    """A child that works through one batch at a time, and is replaced if it dies."""

    child: Child

    def __init__(self) -> None:
        self.tasks: deque[Task] = deque()  # not yet reported; the first is running
        self._alive = False
        self._sent: Dataset | None = None
        self._retried = ""

    def start(self, dataset: Dataset, batch: Batch) -> None:
        self._dataset, self._batch, self.tasks = dataset, batch, deque(batch.tasks)
        if not self._alive:
            self.child, self._alive, self._sent = Child(__name__), True, None
        with contextlib.suppress(OSError):  # `receive` will find it dead
            self.child.connection.send((None if dataset is self._sent else dataset, batch))
        self._sent = dataset

    def receive(self) -> list[Record]:
        try:
            record = self.child.receive()
        except WorkerDiedError as error:
            return self._recover(error)
        self.tasks.popleft()
        return [record]

    def close(self) -> None:
        if self._alive:
            self._alive = False
            self.child.end()

    def _recover(self, error: WorkerDiedError) -> list[Record]:
        """The job that was running gets one more try."""
        self._alive, failures = False, []
        if self.tasks[0].job_id == self._retried:
            failures.append(failure(self.tasks.popleft(), str(error), host=host_label()))
        else:
            self._retried = self.tasks[0].job_id
        if self.tasks:
            self.start(self._dataset, replace(self._batch, tasks=tuple(self.tasks)))
        return failures


def _serve(connection: Connection) -> None:
    executor, (dataset, batch) = Executor(), connection.recv()
    while True:
        for record in executor.run(dataset, batch, alone=False):
            connection.send(record)
        sent, batch = connection.recv()
        dataset = sent or dataset


if __name__ == "__main__":
    serve_parent(_serve)
