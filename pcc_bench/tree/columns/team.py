"""Share the preparation of a fold among threads. The kernels release the GIL."""

from collections.abc import Callable
from concurrent.futures import Executor, wait
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array

RangeWork = Callable[[int, int, int], object]  # is given a range's number, start and end

_WORTH_WAKING_NS = 800_000  # a shorter step is done sooner without the other threads


class Team(NamedTuple):
    """The calling thread, and `size` − 1 threads of `others`."""

    size: int = 1
    others: Executor | None = None

    def share(self, work: RangeWork, work_before: Array, ns_each: float) -> None:
        """Run `work` on `size` ranges of equal work. Item i has `work_before[i]` ahead of it.

        `ns_each` is about how long a unit of work takes. The ranges do not depend on it.
        """
        bounds = [0, len(work_before) - 1]
        if self.size > 1:
            shares = work_before[-1] * np.arange(1, self.size) // self.size
            bounds[1:1] = work_before.searchsorted(shares).tolist()
        ranges = [(i, *bounds[i : i + 2]) for i in range(self.size) if bounds[i] < bounds[i + 1]]
        if self.others is None or work_before[-1] * ns_each < _WORTH_WAKING_NS:
            for each in ranges:
                work(*each)
            return
        futures = [self.others.submit(work, *each) for each in ranges[1:]]
        try:
            work(*ranges[0])
        finally:
            wait(futures)
        for future in futures:
            future.result()


ALONE = Team()


def offsets(counts: Array) -> Array:
    """Where each of some runs starts if they are laid end to end, and where the last one ends."""
    start = np.zeros(len(counts) + 1, np.int64)
    counts.cumsum(out=start[1:])
    return start


def cursors(counts: Array) -> tuple[Array, Array]:
    """Thread t has `counts[t, r]` items for run r. Return the runs' offsets, and its own."""
    start = offsets(counts.sum(axis=0))
    return start, start[:-1] + counts.cumsum(axis=0) - counts
