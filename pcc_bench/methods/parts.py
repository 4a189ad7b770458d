"""Build the independent parts of a model, in turn or side by side."""

import heapq
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from pcc_bench.chain.workers import VirtualClock
from pcc_bench.methods.base import Build, Fitted, ParallelMethod

Spec = TypeVar("Spec")


class MethodOfParts(ParallelMethod):
    """With `parallel`, its parts are built side by side on threads, which share the fold."""

    def backend(self, configured: str) -> str:
        return "threads" if self.parallel else configured

    def parts_at_once(self, build: Build) -> int:
        return build.workers.size if build.workers and self.parallel else 1

    def build_parts(
        self, fit_part: Callable[[Spec], Fitted], specs: Sequence[Spec], build: Build
    ) -> Fitted:
        """Its model is the list of the parts'. All that is random must be in `specs`."""
        at_once = self.parts_at_once(build)
        in_turn = at_once == 1 or isinstance(build.workers, VirtualClock)
        parts = list(map(fit_part, specs)) if in_turn else _on_threads(fit_part, specs, at_once)
        ideal_s = makespan([part.ideal_s for part in parts], at_once)
        logs = tuple(log for part in parts for log in part.logs)
        return Fitted([part.model for part in parts], ideal_s, logs)


def makespan(durations: Sequence[float], n_workers: int) -> float:
    """When the last part ends, if each starts on the first worker that is free."""
    free_at = [0.0] * n_workers
    for duration in durations:
        heapq.heapreplace(free_at, free_at[0] + duration)
    return max(free_at)


def _on_threads(fit_part: Callable[[Spec], Fitted], specs: Sequence[Spec], n: int) -> list[Fitted]:
    pool = ThreadPoolExecutor(n)
    try:
        return list(pool.map(fit_part, specs))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for slow learners
