"""Running jobs on this machine: in this process, or in child processes, perhaps side by side."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

from pcc_bench.chain.workers import usable_cores
from pcc_bench.config.own_code import CodeAtStart
from pcc_bench.data.dataset import Dataset
from pcc_bench.errors import RunError, WorkerDiedError
from pcc_bench.store.records import MEMORY, TIME
from pcc_bench.study.machine import host_label
from pcc_bench.study.runners.batch import Attempt, Batch, JobSpec, Work
from pcc_bench.study.runners.executor import Executor
from pcc_bench.system.child import Channel, Child, serve_parent, wait_for_any
from pcc_bench.system.console import print_notes_plainly

CHECK_EVERY_S = 0.25  # whether the run is over

_one_start_at_a_time = threading.Lock()


class JobProcess:
    """An executor in a child process: a time limit can end a job, and a crash costs only that."""

    def __init__(self, import_first: Callable[[], str | None], is_over: Callable[[], bool]) -> None:
        """`import_first` is asked, for each new child, where the user's modules are."""
        self._import_first, self._is_over = import_first, is_over
        self._child: Child | None = None
        self._sent: dict[str, object] = {}

    def run(self, dataset: Dataset, batch: Batch, spec: JobSpec) -> Attempt:
        attempt = Attempt(spec, host=host_label())
        job = {"dataset": dataset, "batch": batch, "spec": spec}
        try:
            try:
                return self._ask(job)
            except WorkerDiedError:  # it gets one more try
                self.close()
                return self._ask(job)
        except WorkerDiedError as error:
            attempt.fail(str(error))
        except MemoryError:
            attempt.run_out_of(MEMORY)
        except TimeoutError:
            attempt.run_out_of(TIME)
            attempt.seconds = spec.timeout or 0
        self.close()
        return attempt

    def close(self) -> None:
        child, self._child, self._sent = self._child, None, {}
        if child:
            child.end()

    def _ask(self, job: dict[str, object]) -> Attempt:
        if self._child is None:
            with _one_start_at_a_time:
                self._child = Child(__name__, self._import_first())
            self._child.send(usable_cores())
        self._child.send({key: new for key, new in job.items() if self._sent.get(key) is not new})
        self._sent, deadline = job, math.inf
        while not self._is_over():
            left = deadline - time.monotonic()
            if wait_for_any([self._child], min(max(left, 0), CHECK_EVERY_S)):
                if isinstance(message := self._child.receive(), Attempt):
                    return message
                deadline = time.monotonic() + message
            elif left <= 0:
                raise TimeoutError
        self.close()
        raise RunError("the run is over.")


def _serve(connection: Channel) -> None:
    """For each job, send the seconds that it has left whenever that changes, then its attempt."""
    print_notes_plainly()
    executor = Executor(connection.recv(), set_limit=connection.send)
    job: dict[str, Any] = {}
    while True:
        job |= connection.recv()  # only what differs from the job before
        connection.send(executor.run(**job))


class OneAtATime:
    width = 1

    def __init__(self, code: CodeAtStart, *, isolated: bool) -> None:
        self._executor = (
            JobProcess(code.folder, lambda: False) if isolated else Executor(usable_cores())
        )

    def run(self, work: Work) -> Iterator[list[Attempt]]:
        """A job starts only when the one before has been stored, which would disturb it."""
        for dataset, batch in work:
            yield from ([self._executor.run(dataset, batch, spec)] for spec in batch.specs)

    def close(self) -> None:
        self._executor.close()


class SideBySide:
    """Each process takes a batch at a time, from a thread that waits on it."""

    def __init__(self, code: CodeAtStart, width: int) -> None:
        self.width, self._over = width, threading.Event()
        processes = (JobProcess(code.folder, self._over.is_set) for _ in range(width))
        self._threads = {process: ThreadPoolExecutor(1) for process in processes}
        self._pending: dict[Future[Attempt], JobProcess] = {}

    def run(self, work: Work) -> Iterator[list[Attempt]]:
        for dataset, batch in work:
            busy = set(self._pending.values())
            free = next(process for process in self._threads if process not in busy)
            for spec in batch.specs:
                self._pending[self._threads[free].submit(free.run, dataset, batch, spec)] = free
            while len(set(self._pending.values())) == self.width:
                yield from self._collect()
        while self._pending:
            yield from self._collect()

    def close(self) -> None:
        self._over.set()
        for process, thread in self._threads.items():
            thread.shutdown(cancel_futures=True)
            process.close()

    def _collect(self) -> Iterator[list[Attempt]]:
        """Without a timeout, Ctrl-C could not break into the wait on Windows."""
        for future in wait(self._pending, CHECK_EVERY_S, FIRST_COMPLETED).done:
            del self._pending[future]
            yield [future.result()]


if __name__ == "__main__":
    serve_parent(_serve)
