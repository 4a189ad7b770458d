"""The one trainer behind BR, CC and PCC, and the workers that run it within this process."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Barrier
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.chain.model import Chain, LabelInputs, LabelModels
from pcc_bench.chain.plan import Plan
from pcc_bench.chain.state import BuildState, Watch


class Builder(Protocol):
    """Fits the labels of one training set with one learner. It is pickled for worker processes."""

    @property
    def targets(self) -> Array:
        """By label, then row."""

    @property
    def n_features(self) -> int: ...

    @property
    def is_compiled(self) -> bool:
        """Whether its work is all in our own kernels."""

    def warm_up(self) -> None:
        """Compile or load the kernels that `work` calls, so that no clock sees it."""

    def work(self, state: BuildState, published: Array, worker: int, watch: Watch) -> list[Any]:
        """Fit label after label until none is left, and return the models in any pieces."""

    def assemble(self, pieces: Sequence[Any], /) -> LabelModels: ...


class Assignment(NamedTuple):
    builder: Builder
    state: BuildState
    published: Array  # the training values of finished labels: by label, then row

    @classmethod
    def of(cls, builder: Builder) -> "Assignment":
        return cls(builder, BuildState.empty(len(builder.targets)), np.empty_like(builder.targets))

    def work(self, worker: int, watch: Watch = lambda: None) -> list[Any]:
        """Do one worker's part. If that fails, the others must not wait for it."""
        try:
            return self.builder.work(self.state, self.published, worker, watch)
        except BaseException:
            self.state.stop()
            raise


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


def train_chain(builder: Builder, plan: Plan, workers: Workers | None = None) -> Chain:
    """Fit a model for each label; without `workers`, in the calling thread."""
    n_labels, workers = len(builder.targets), workers or Threads(1)
    if len(plan.order) != n_labels:
        raise ValueError(f"order has {len(plan.order)} labels, but the data has {n_labels}.")
    assignment, n_workers = workers.load(builder), min(workers.size, n_labels)
    state = assignment.state
    state.reset(plan, n_workers, isinstance(workers, VirtualClock))
    if plan.chain_on == "truth":
        assignment.published[:] = builder.targets
    models = builder.assemble(workers.run(assignment, n_workers))
    label_inputs = LabelInputs(state.log["label"].copy(), state.sequence.copy(), plan.k)
    return Chain(models, label_inputs, builder.n_features, state.take_log())
