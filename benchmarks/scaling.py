"""Time, tree size and memory with ten times the rows, and ten times the labels."""

import tracemalloc
from collections.abc import Iterator
from functools import partial
from statistics import median
from typing import NamedTuple

import numpy as np

from benchmarks.cases import Case, Settings, fit_chain
from benchmarks.tables import Target, duration, megabytes, print_section, times
from benchmarks.timing import rounds, timed
from pcc_bench.chain.model import Chain
from pcc_bench.chain.plan import Plan
from pcc_bench.data.known.generate import Blueprint
from pcc_bench.learners.c45 import C45Learner

_BUDGET_S = 2.0
_MOST_ROUNDS = 9
_RECIPES = (
    Blueprint("dense", seed=11, rows=2500, numeric=40, labels=12, cardinality=2.4, skew=0.0),
    Blueprint("sparse", seed=12, rows=2500, words=500, labels=12, cardinality=1.2, skew=0.0),
)

_METHOD = """
    Generated data with labels of equal frequency: 2,000 training rows and 12 labels, with 40
    continuous (dense) or 500 binary (sparse) features, against ten times the rows (CC) or labels
    (BR). Times include preparation and are medians of alternating rounds. "Nodes" are those of the
    unpruned trees, and "row visits" is the sum of the rows in each, which grows with depth too.
    Memory is the peak that a further build allocates, traced by `tracemalloc`.
"""


class _Cost(NamedTuple):
    seconds: float
    nodes: int
    visits: int
    memory: int


def _build(case: Case, method: str, prune: bool = True) -> Chain:
    k, options = case.n_labels if method == "BR" else 1, C45Learner(prune=prune)
    return fit_chain(case.unprepared(), options, Plan(tuple(range(case.n_labels)), k))


def _cost(case: Case, method: str, seconds: list[float]) -> _Cost:
    tracemalloc.start()
    _build(case, method)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    chain = _build(case, method, prune=False)
    weights = np.concatenate([chain.model(label).nodes["weight"] for label in chain.order])
    return _Cost(median(seconds), len(weights), int(weights.sum()), peak)


def _compare(method: str, recipes: tuple[Blueprint, Blueprint], effort: float) -> list[_Cost]:
    sides: list[tuple[Case, list[float]]] = [(Case.of(r.make(r.about)), []) for r in recipes]
    for _ in rounds(_BUDGET_S * effort, _MOST_ROUNDS):
        for case, seconds in sides:
            seconds.append(timed(partial(_build, case, method))[0])
    return [_cost(case, method, seconds) for case, seconds in sides]


def _experiments() -> Iterator[tuple[str, str, tuple[Blueprint, Blueprint]]]:
    for small in _RECIPES:
        more_rows = small._replace(rows=10 * small.rows)
        more_labels = small._replace(labels=10 * small.labels, cardinality=10 * small.cardinality)
        yield f"Ten times the rows, {small.about}", "CC", (small, more_rows)
        yield f"Ten times the labels, {small.about}", "BR", (small, more_labels)


def run(settings: Settings) -> list[Target]:
    rows, targets = [], []
    for what, method, recipes in _experiments():
        small, large = _compare(method, recipes, settings.effort)
        time, nodes, visits, memory = (b / a for a, b in zip(small, large, strict=True))
        rows.append(
            {
                "Change": what,
                "Method": method,
                "Time": f"{duration(small.seconds)} to {duration(large.seconds)}",
                "Nodes": f"{small.nodes:,} to {large.nodes:,}",
                "Row visits": f"{small.visits:,} to {large.visits:,}",
                "Memory": f"{megabytes(small.memory)} to {megabytes(large.memory)}",
            }
        )
        growth = f"{times(time)}; nodes {times(nodes)}, row visits {times(visits)}"
        targets += [
            Target(f"{what}: time", "at most 15×, or as the nodes", growth, time <= max(15, nodes)),
            Target(f"{what}: memory", "at most 10×", times(memory), memory <= 10),
        ]
    print_section("Scaling", _METHOD, rows)
    return targets
