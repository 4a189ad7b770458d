"""PCC-2 on each back end against CC, and its projected time against the measured one."""

from collections.abc import Mapping, Sequence
from functools import partial
from operator import truediv
from statistics import median
from typing import NamedTuple

from benchmarks.cases import Case, Settings, cases, fit_chain
from benchmarks.tables import Target, duration, print_section, times
from benchmarks.timing import rounds, timed
from pcc_bench.chain.plan import Plan, seeded_order
from pcc_bench.chain.pool import Processes
from pcc_bench.chain.workers import Threads, Workers, usable_cores
from pcc_bench.learners.c45 import C45Learner

_BUDGET_S = 2.0
_MOST_ROUNDS = 30
_LONG_S, _SHORT_S = 0.05, 0.005
_TITLE = "PCC-2 against CC"

_METHOD = """
    Build time on a prepared training fold, with warm workers; all labels, the eager schedule. Each
    round draws a chain order and builds CC and both PCCs with it, taking turns to go first. All
    figures are medians over the rounds: the speed-up of each round's own ratio, and "Overhead" of
    (measured − projected) / measured for PCC-2.
"""


class _Result(NamedTuple):
    title: str
    rounds: int
    cc_s: float
    pcc_s: dict[str, float]  # by back end
    speed_up: dict[str, float]
    overhead: dict[str, float]

    def row(self) -> dict[str, object]:
        cells = {"Dataset": self.title, "Rounds": self.rounds, "CC": duration(self.cc_s)}
        for backend, seconds in self.pcc_s.items():
            cells[f"PCC-2, {backend}"] = duration(seconds)
            cells[f"Speed-up, {backend}"] = times(self.speed_up[backend])
            cells[f"Overhead, {backend}"] = f"{self.overhead[backend]:.1%}"
        return cells


def _measure(case: Case, pools: Mapping[str, Workers], effort: float) -> _Result:
    sides: list[tuple[str, Workers | None]] = [("cc", None), *pools.items()]
    seconds: dict[str, list[float]] = {name: [] for name, _ in sides}
    overheads: dict[str, list[float]] = {name: [] for name, _ in sides}
    for pool in pools.values():
        pool.load(C45Learner().chain_builder(case.fold))
    for seed in rounds(_BUDGET_S * effort, _MOST_ROUNDS):
        order, first = seeded_order(case.n_labels, seed), seed % len(sides)
        for name, workers in sides[first:] + sides[:first]:
            plan = Plan(order, workers.size if workers else 1, "eager")
            build_s, chain = timed(partial(fit_chain, case.fold, C45Learner(), plan, workers))
            seconds[name].append(build_s)
            assert chain.log
            overheads[name].append(1 - chain.log.ideal_s / build_s)
    ratios = {name: list(map(truediv, seconds["cc"], seconds[name])) for name in pools}
    medians = ({name: median(of[name]) for name in pools} for of in (seconds, ratios, overheads))
    return _Result(case.title, len(seconds["cc"]), median(seconds["cc"]), *medians)


def _targets(results: Sequence[_Result], backend: str) -> list[Target]:
    def lowest(what: str, among: Sequence[_Result], bound: float) -> Target:
        worst = min(among, key=lambda result: result.speed_up[backend])
        ratio = worst.speed_up[backend]
        return Target(what, f"{bound}×", f"{times(ratio)} on {worst.title}", ratio >= bound)

    targets, what = [], f"PCC-2 on {backend}"
    if long := [result for result in results if result.cc_s > _LONG_S]:
        ratio = median(result.speed_up[backend] for result in long)
        overhead = median(abs(result.overhead[backend]) for result in long)
        over = f"{what}, CC over 50 ms"
        targets += [
            Target(f"{over}, median of {len(long)}", "1.85×", times(ratio), ratio >= 1.85),
            lowest(f"{over}, lowest", long, 1.6),
            Target(
                f"{over}, projected against measured",
                "within 10%",
                f"{overhead:.1%}",
                overhead <= 0.1,
            ),
        ]
    if short := [result for result in results if _SHORT_S <= result.cc_s <= _LONG_S]:
        targets.append(lowest(f"{what}, CC in 5-50 ms, lowest of {len(short)}", short, 1))
    return targets


def run(settings: Settings) -> list[Target]:
    if usable_cores() < 2:
        return [Target(_TITLE, "1.85×", "needs two cores", None)]
    with Processes(2) as processes, Threads(2) as threads:
        pools = {pool.backend: pool for pool in (processes, threads)}
        results = [_measure(case, pools, settings.effort) for case in cases(settings)]
    print_section(_TITLE, _METHOD, [result.row() for result in results])
    return [target for backend in pools for target in _targets(results, backend)]
