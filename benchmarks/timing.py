"""Interleaved rounds, so that drift in the machine hits every side alike."""

import gc
import time
from collections.abc import Callable, Iterator, Sequence
from statistics import median
from typing import TypeVar

T = TypeVar("T")


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def rounds(budget_s: float, at_most: int) -> Iterator[int]:
    """Count rounds from 0: always one, then more until the budget is spent."""
    gc.freeze()  # as the runner does: a full collection must not land in one side's time
    deadline = time.perf_counter() + budget_s
    for number in range(at_most):
        yield number
        if time.perf_counter() > deadline:
            return


def median_seconds(sides: Sequence[Callable[[], object]], budget_s: float) -> list[float]:
    taken = [[timed(side)[0] for side in sides] for _ in rounds(budget_s, at_most=15)]
    return list(map(median, zip(*taken, strict=True)))
