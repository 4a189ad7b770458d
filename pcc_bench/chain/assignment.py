"""Everything that a worker needs for its part of a chain."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.chain.model import LabelModels
from pcc_bench.chain.state import BuildState


class Builder(Protocol):
    """Fits the labels of one training set with one learner. It is pickled for worker processes."""

    @property
    def targets(self) -> Array:
        """By label, then row."""

    @property
    def n_features(self) -> int: ...

    def warm_up(self) -> None:
        """Compile or load the kernels that `work` calls, so that no clock sees it."""

    def work(self, state: BuildState, published: Array, worker: int) -> list[Any]:
        """Fit label after label until none is left, and return the models in any pieces."""

    def assemble(self, pieces: Sequence[Any], /) -> LabelModels: ...


@runtime_checkable
class KernelBuilder(Protocol):
    """A builder whose work is all in our own kernels."""

    def work_and_watch(
        self, state: BuildState, published: Array, worker: int, watch: Callable[[], None]
    ) -> list[Any]:
        """`work`, which calls `watch` whenever it has to wait for another worker."""


class Assignment(NamedTuple):
    builder: Builder
    state: BuildState
    published: Array  # the training values of finished labels: by label, then row

    @classmethod
    def of(cls, builder: Builder) -> "Assignment":
        return cls(builder, BuildState.empty(len(builder.targets)), np.empty_like(builder.targets))

    def work(self, worker: int) -> list[Any]:
        """Do one worker's part. If that fails, the others must not wait for it."""
        try:
            return self.builder.work(self.state, self.published, worker)
        except BaseException:
            self.state.stop()
            raise
