"""Time, tree size and memory with ten times the rows, and ten times the labels."""

import tracemalloc
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.cases import Case, Settings, fit_chain
from benchmarks.tables import Target, duration, megabytes, print_section, times
from benchmarks.timing import median_seconds, timed
from pcc_bench.chain.model import Chain
from pcc_bench.chain.plan import Plan
from pcc_bench.data.builtin import Blueprint
from pcc_bench.learners.c45 import C45Learner
from pcc_bench.tree.columns import prepare_columns
from pcc_bench.tree.fit import fit_tree
from pcc_bench.tree.rules import Options

_BUDGET_S = 1.0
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
_SIZES = (30_000, 0), (300_000, 0), (50_000, 1000), (50_000, 10_000)
_ONE_TREE = """
    One tree, preparation included, on generated data: 80 normal columns, and a label that is the
    sign of a weighted sum of ten of them plus noise. With categories, two of the other columns are
    nominal, and each of their values adds a number of its own to the sum.
"""


class _Cost(NamedTuple):
    seconds: float
    nodes: int
    visits: int
    memory: int


def _build(case: Case, method: str, prune: bool = True) -> Chain:
    k, options = case.n_labels if method == "BR" else 1, C45Learner(prune=prune)
    return fit_chain(case.unprepared(), options, Plan(tuple(range(case.n_labels)), k))


def _cost(case: Case, method: str, seconds: float) -> _Cost:
    tracemalloc.start()
    _build(case, method)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    chain = _build(case, method, prune=False)
    weights = np.concatenate([chain.model(label).nodes["weight"] for label in chain.order])
    return _Cost(seconds, len(weights), int(weights.sum()), peak)


def _compare(method: str, recipes: tuple[Blueprint, Blueprint], effort: float) -> list[_Cost]:
    both = [Case.of(recipe.make(recipe.about)) for recipe in recipes]
    seconds = median_seconds([partial(_build, case, method) for case in both], _BUDGET_S * effort)
    return [_cost(case, method, found) for case, found in zip(both, seconds, strict=True)]


def _experiments() -> Iterator[tuple[str, str, tuple[Blueprint, Blueprint]]]:
    for small in _RECIPES:
        more_rows = small._replace(rows=10 * small.rows)
        more_labels = small._replace(labels=10 * small.labels, cardinality=10 * small.cardinality)
        yield f"Ten times the rows, {small.about}", "CC", (small, more_rows)
        yield f"Ten times the labels, {small.about}", "BR", (small, more_labels)


def _one_tree(n_rows: int, n_categories: int) -> dict[str, object]:
    generator = np.random.default_rng(0)
    weights, X = generator.normal(size=10), generator.normal(size=(n_rows, 80))
    signal, n_values = X[:, :10] @ weights + 2 * generator.normal(size=n_rows), np.zeros(80, int)
    if n_categories:
        codes = generator.integers(n_categories, size=(n_rows, 2))
        signal += 3 * generator.normal(size=n_categories)[codes].sum(axis=1)
        X[:, -2:], n_values[-2:] = codes, n_categories
    y = (signal > 0).astype(int)
    seconds, _ = timed(lambda: fit_tree(prepare_columns(X, n_values), y, 2, Options()))
    unpruned = fit_tree(prepare_columns(X, n_values), y, 2, Options(prune=False))
    return {
        "Rows": f"{n_rows:,}",
        "Categories": f"{n_categories:,}",
        "Time": duration(seconds),
        "Nodes": f"{unpruned.n_nodes:,}",
        "Row visits": f"{unpruned.nodes['weight'].sum():,.0f}",
    }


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
    _one_tree(100, 0)  # loads the kernels
    print_section("Many rows and categories", _ONE_TREE, [_one_tree(*size) for size in _SIZES])
    return targets
