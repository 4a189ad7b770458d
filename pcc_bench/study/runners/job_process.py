"""Jobs in a child process, where a time limit can end one and a crash costs only that one."""

import contextlib
import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pcc_bench.data.dataset import Dataset
from pcc_bench.errors import WorkerDiedError
from pcc_bench.study.machine import host_label
from pcc_bench.study.runners.batch import Batch, JobSpec, Result, did_not_finish, failed, timestamp
from pcc_bench.study.runners.executor import Executor
from pcc_bench.system.child import Channel, Child, serve_parent, wait_for_any

_LONGEST_WAIT_S = 1.0


class JobProcess:
    """It is given one job at a time, and is replaced if it dies or runs out of time."""

    def __init__(self, cores: int, import_first: Callable[[], str | None]) -> None:
        """`import_first` is asked, for each new child, where the user's modules are."""
        self.specs: deque[JobSpec] = deque()  # not yet reported
        self.child: Child | None = None
        self.deadline = math.inf
        self.is_running = False
        self._cores, self._import_first = cores, import_first
        self._sent: dict[str, object] = {}
        self._retried = ""

    def assign(self, dataset: Dataset, batch: Batch, *, alone: bool) -> None:
        self._context = {"dataset": dataset, "batch": batch, "alone": alone, "cores": self._cores}
        self.specs = deque(batch.specs)

    def start_next(self) -> None:
        if self.is_running or not self.specs:
            return
        if self.child is None:
            self.child, self._sent = Child(__name__, self._import_first()), {}
        news = {key: now for key, now in self._context.items() if self._sent.get(key) is not now}
        with contextlib.suppress(OSError):  # `collect` will find it dead
            self.child.connection.send((news, self.specs[0]))
        self._sent, self._started_at, self.is_running = self._context, timestamp(), True

    def collect(self) -> Result | None:
        """The running job's result, if it has one by now."""
        if not (self.child and self.is_running):
            return None
        spec = self.specs[0]
        where: dict[str, Any] = {"host": host_label(), "started_at": self._started_at}
        try:
            while self.child.has_message():
                if isinstance(message := self.child.receive(), Result):
                    return self._finish(message)
                self.deadline = time.monotonic() + message
        except WorkerDiedError as error:
            self.close()
            if spec.job_id == self._retried:
                return self._finish(Result(failed(spec, str(error), **where)))
            self._retried = spec.job_id  # it gets one more try
        except MemoryError:
            self.close()
            return self._finish(Result(did_not_finish(spec, out_of_memory=True, **where)))
        if time.monotonic() < self.deadline:
            return None
        self.close()
        return self._finish(Result(did_not_finish(spec, **where), spec.timeout or 0))

    def run(self, dataset: Dataset, batch: Batch, *, alone: bool) -> Iterator[Result]:
        """A job starts only when the one before has been dealt with, which would disturb it."""
        self.assign(dataset, batch, alone=alone)
        while self.specs:
            yield from next_results([self])

    def close(self) -> None:
        child, self.child, self.deadline, self.is_running = self.child, None, math.inf, False
        if child:
            child.end()

    def _finish(self, result: Result) -> Result:
        self.specs.popleft()
        self.deadline, self.is_running = math.inf, False
        return result


def next_results(processes: Sequence[JobProcess]) -> list[Result]:
    """Start whatever waits, and wait for a message or a deadline. There may be no result yet."""
    for process in processes:
        process.start_next()
    left = min(process.deadline for process in processes) - time.monotonic()
    running = [each.child for each in processes if each.child and each.is_running]
    wait_for_any(running, min(max(left, 0), _LONGEST_WAIT_S))
    return [result for process in processes if (result := process.collect())]


def _serve(connection: Channel) -> None:
    """For each job, send the seconds that it has left whenever that changes, then its result."""
    context, spec = connection.recv()
    executor = Executor(context["cores"])
    while True:
        dataset, batch, alone = context["dataset"], context["batch"], context["alone"]
        connection.send(executor.run_job(dataset, batch, spec, alone, set_limit=connection.send))
        news, spec = connection.recv()
        context |= news


if __name__ == "__main__":
    serve_parent(_serve)
