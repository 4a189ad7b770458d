"""The kinds of worker that run a build, apart from processes."""

from concurrent.futures import ThreadPoolExecutor, wait
from threading import Barrier
from typing import Any, ClassVar, Self

from pcc_bench.chain.assignment import Assignment, Builder


def usable_cores() -> int:
    """The cores that affinity and a container's quota leave to this process."""
    from joblib import cpu_count

    return int(cpu_count())


class Workers:
    """They run one build at a time."""

    backend: ClassVar[str]

    def __init__(self, size: int) -> None:
        if size < 1:
            raise ValueError(f"there must be at least one worker, not {size}.")
        self.size = size

    def load(self, builder: Builder) -> Assignment:
        """Get ready for this builder's builds. Call it early to keep that work off a clock."""
        return Assignment.of(builder)

    def run(self, assignment: Assignment, n_workers: int) -> list[Any]:
        """Have the first `n_workers` do the build, and return the pieces that they made."""
        raise NotImplementedError

    def close(self) -> None:
        """End the workers. They start again if they are needed."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class VirtualClock(Workers):
    """Fits each label for real, in turn, with the inputs it would have on `size` workers."""

    backend = "virtual"

    def run(self, assignment: Assignment, n_workers: int) -> list[Any]:
        return assignment.work(0)


class Threads(Workers):
    """The calling thread is worker 0."""

    backend = "threads"
    _others: ThreadPoolExecutor | None = None

    def started(self) -> ThreadPoolExecutor | None:
        """The threads besides the caller, if there are any."""
        if self._others is None and self.size > 1:
            self._others = _started_threads(self.size - 1)
        return self._others

    def load(self, builder: Builder) -> Assignment:
        self.started()
        return super().load(builder)

    def run(self, assignment: Assignment, n_workers: int) -> list[Any]:
        if self._others is None:
            return assignment.work(0)
        futures = [self._others.submit(assignment.work, worker) for worker in range(1, n_workers)]
        try:
            return assignment.work(0) + [piece for future in futures for piece in future.result()]
        except BaseException as error:
            assignment.state.stop()
            if isinstance(error, Exception):  # an interrupt does not wait for a slow learner
                wait(futures)
            raise

    def close(self) -> None:
        if self._others is not None:
            self._others.shutdown(wait=False)
            self._others = None


def _started_threads(count: int) -> ThreadPoolExecutor:
    """An executor starts a thread only when all are busy, so keep them busy at a barrier."""
    executor, barrier = ThreadPoolExecutor(count, "pcc-worker"), Barrier(count)
    wait([executor.submit(barrier.wait) for _ in range(count)])
    return executor
