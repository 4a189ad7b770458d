"""Build the independent parts of a model, in turn or side by side."""

import heapq
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from pcc_bench.chain.workers import VirtualClock
from pcc_bench.methods.base import Build, Fitted, ParallelMethod, Predictor
from pcc_bench.system.clocks import cpu_clock

Spec = TypeVar("Spec")


def timed(fit: Callable[[], Predictor]) -> Fitted:
    """Fit a model that needs one worker, so that its ideal time is its CPU time."""
    started = cpu_clock()
    model = fit()
    return Fitted(model, cpu_clock() - started)


class MethodOfParts(ParallelMethod):
    """With `parallel`, its parts are built side by side on threads, which share the fold."""

    def backend(self, configured: str) -> str:
        return "threads" if self.parallel else configured

    def parts_at_once(self, build: Build) -> int:
        return build.workers.size if build.workers and self.parallel else 1

    def build_parts(
        self,
        fit_part: Callable[[Spec], Fitted],
        specs: Sequence[Spec],
        combine: Callable[[list[Predictor]], Predictor],
        build: Build,
    ) -> Fitted:
        """All that is random is in `specs`, so the model is the same however it is built."""
        at_once = self.parts_at_once(build)
        in_turn = at_once == 1 or isinstance(build.workers, VirtualClock)
        parts = list(map(fit_part, specs)) if in_turn else _on_threads(fit_part, specs, at_once)
        return Fitted(
            combine([part.model for part in parts]),
            makespan([part.ideal_s for part in parts], at_once),
            tuple(log for part in parts for log in part.logs),
        )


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
