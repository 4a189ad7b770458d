"""Weighted rows on their way down a tree."""

import math
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats
from pcc_bench.jit import allocating, inner
from pcc_bench.tree.features import Features
from pcc_bench.tree.matrix import cell
from pcc_bench.tree.nodes import Node, branch_of
from pcc_bench.tree.rules import EPSILON, exceeds


class Problem(NamedTuple):
    features: Features
    y: Array
    class_weights: Floats  # zero between uses


class Sample(NamedTuple):
    rows: Array
    weights: Floats


@allocating
def all_rows(problem: Problem) -> Sample:
    return Sample(np.arange(len(problem.y)).astype(np.uint32), problem.features.weights.copy())


@inner
def tally(problem: Problem, sample: Sample) -> None:
    """Fill `class_weights`, which the caller must empty again."""
    for i in range(len(sample.rows)):
        problem.class_weights[problem.y[sample.rows[i]]] += sample.weights[i]


@inner
def weigh(problem: Problem, sample: Sample) -> tuple[float, float, float]:
    """The sample's weight, the part of it outside the heaviest class, and the part in class 1."""
    tally(problem, sample)
    by_class, total, heaviest = problem.class_weights, 0.0, 0.0
    positives = by_class[1] if len(by_class) > 1 else 0.0
    for row in sample.rows:  # there may be far fewer rows than classes
        label = problem.y[row]
        total, heaviest = total + by_class[label], max(heaviest, by_class[label])
        by_class[label] = 0
    return total, total - heaviest, positives


@inner
def recount(problem: Problem, sample: Sample, node: Node) -> None:
    node.weight, node.errors, node.positives = weigh(problem, sample)


@allocating
def divide(problem: Problem, sample: Sample, node: Node) -> list[Sample]:
    """A sample for each branch. A row with a missing value enters them all, in proportion.

    Where none is missing, the parts are slices of `sample`, rearranged, and cost no memory.
    """
    branch, sizes, shares = _branches(problem, sample, node)
    n_missing = len(branch) - sizes.sum()
    for b in range(len(sizes)):
        sizes[b] += n_missing if exceeds(shares[b], 0.0) else 0
    start = np.zeros(len(sizes) + 1, np.int64)
    for b in range(len(sizes)):
        start[b + 1] = start[b] + sizes[b]
    rows, weights = _by_branch(sample, branch, shares, start.copy())
    if n_missing == 0:
        for i in range(len(rows)):
            sample.rows[i], sample.weights[i] = rows[i], weights[i]
        rows, weights = sample
    return [
        Sample(rows[start[b] : start[b + 1]], weights[start[b] : start[b + 1]])
        for b in range(len(sizes))
    ]


@allocating
def _by_branch(sample: Sample, branch: Array, shares: Floats, cursor: Array) -> Sample:
    rows, weights = np.empty(cursor[-1], np.uint32), np.empty(cursor[-1])
    for i in range(len(branch)):
        is_missing = branch[i] < 0
        first, end = (0, len(shares)) if is_missing else (branch[i], branch[i] + 1)
        for b in range(first, end):
            share = shares[b] if is_missing else 1.0
            if exceeds(share, 0.0):
                rows[cursor[b]], weights[cursor[b]] = sample.rows[i], sample.weights[i] * share
                cursor[b] += 1
    return Sample(rows, weights)


@allocating
def _branches(problem: Problem, sample: Sample, node: Node) -> tuple[Array, Array, Floats]:
    """Each row's branch (-1 if missing), and each branch's known rows and share of their weight."""
    branch = np.empty(len(sample.rows), np.int64)
    sizes, shares, known = np.zeros(node.n_branches, np.int64), np.zeros(node.n_branches), 0.0
    for i in range(len(branch)):
        value = cell(problem.features.matrix, sample.rows[i], node.column)
        branch[i] = -1 if math.isnan(value) else branch_of(node, value)
        if branch[i] >= 0:
            sizes[branch[i]] += 1
            shares[branch[i]] += sample.weights[i]
            known += sample.weights[i]
    for b in range(len(shares)):
        shares[b] = shares[b] / known if known >= EPSILON else 1 / len(shares)
    return branch, sizes, shares
