"""Share the preparation of a fold among threads. The kernels release the GIL."""

from collections.abc import Callable
from concurrent.futures import Executor, wait
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array

Task = Callable[[int, int, int], object]  # is given its number, and the start and end of its range


class Team(NamedTuple):
    """The calling thread, and `size` − 1 threads of `others`."""

    size: int = 1
    others: Executor | None = None

    def share(self, task: Task, work_before: Array) -> None:
        """Run `task` on ranges of equal work. Item i has `work_before[i]` ahead of it."""
        n_items = len(work_before) - 1
        if self.others is None:
            task(0, 0, n_items)
            return
        cuts = work_before.searchsorted(work_before[-1] * np.arange(1, self.size) // self.size)
        bounds = [0, *cuts.tolist(), n_items]
        futures = [self.others.submit(task, i, *bounds[i : i + 2]) for i in range(1, self.size)]
        try:
            task(0, *bounds[:2])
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
