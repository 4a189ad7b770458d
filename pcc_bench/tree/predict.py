"""Walk rows down fitted trees."""

import math
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Bits, Floats
from pcc_bench.jit import allocating, inline, inner, kernel
from pcc_bench.tree.matrix import FeatureMatrix, load_row
from pcc_bench.tree.nodes import branch_of, children
from pcc_bench.tree.rules import EPSILON, exceeds


class ClassWeights(NamedTuple):
    """Node i holds the classes `label[start[i]:end[i]]`; absent classes take no memory."""

    start: Array
    end: Array
    label: Array
    weight: Floats


class _Walk(NamedTuple):
    """A row's values, the nodes at which it stops, and its share in each."""

    values: Floats
    node: Array
    share: Floats
    added: float  # each class of a leaf counts so many more rows: 1 is Laplace's smoothing


@allocating
def _new_walk(n_values: int, n_nodes: int, added: float) -> _Walk:
    return _Walk(np.zeros(n_values), np.empty(n_nodes, np.int64), np.empty(n_nodes), added)


@inline
def _descend(nodes: Array, index: int, values: Floats) -> tuple[int, bool]:
    """Go down until the row stops (True), or its value in a test is missing or unknown."""
    while nodes[np.uint64(index)].n_branches:
        node = nodes[np.uint64(index)]
        value = values[np.uint64(node.column)]
        if math.isnan(value) or (math.isnan(node.threshold) and not 0 <= value < node.n_branches):
            return index, False
        child = node.first_child + branch_of(node, value)
        if nodes[np.uint64(child)].weight < EPSILON:
            break
        index = child
    return index, True


@inner
def _find_stops(nodes: Array, walk: _Walk) -> int:
    """Follow every branch at a missing value. Nodes still to visit stack up from the back."""
    count, top = 0, len(walk.node) - 1
    walk.node[top], walk.share[top] = 0, 1.0
    while top < len(walk.node):
        index, has_stopped = _descend(nodes, walk.node[top], walk.values)
        share, top = walk.share[top], top + 1
        if has_stopped:
            walk.node[count], walk.share[count] = index, share
            count += 1
            continue
        for child in children(nodes[index]):
            if nodes[child].weight >= EPSILON:
                top -= 1
                walk.node[top] = child
                walk.share[top] = share * nodes[child].weight / nodes[index].weight
    return count


@kernel
def predict_classes(
    nodes: Array,
    classes: ClassWeights,
    added: float,
    matrix: FeatureMatrix,
    probabilities: Floats,
    best: Array,
) -> None:
    """Fill `best` with each row's class. `probabilities` has a row for each, or one to reuse."""
    walk = _new_walk(matrix.n_features, len(nodes), added)
    for row in range(matrix.n_rows):
        load_row(matrix, row, walk.values)
        out = probabilities[row % len(probabilities)]
        out[:] = 0
        for i in range(_find_stops(nodes, walk)):
            index = walk.node[i]
            total = nodes[index].weight + added * len(out)
            for label in range(len(out) if added else 0):
                out[label] += walk.share[i] * added / total
            for at in range(classes.start[index], classes.end[index]):
                out[classes.label[at]] += walk.share[i] * classes.weight[at] / total
        best[row] = 0
        for label in range(len(out)):
            if exceeds(out[label], out[best[row]]):
                best[row] = label


@inline
def _answer(nodes: Array, walk: _Walk) -> tuple[bool, float]:
    """A two-class tree's decision, which is 1 on a tie, and its probability of 1."""
    (index, has_stopped), added = _descend(nodes, 0, walk.values), walk.added
    if has_stopped:
        node = nodes[np.uint64(index)]
        total = node.weight + 2 * added
        return 2 * node.positives >= node.weight, (node.positives + added) / total
    zero, one = 0.0, 0.0
    for i in range(_find_stops(nodes, walk)):
        node = nodes[walk.node[i]]
        total = node.weight + 2 * added
        zero += walk.share[i] * (node.weight - node.positives + added) / total
        one += walk.share[i] * (node.positives + added) / total
    return one >= zero, one


@kernel
def predict_label(
    nodes: Array,
    added: float,
    matrix: FeatureMatrix,
    used: Array,
    given: Bits,
    labels: Bits,
    scores: Floats,
) -> None:
    """Answer each column of `given`, which has the labels' values; a row may have several."""
    walk = _new_walk(matrix.n_features + len(given), len(nodes), added)
    width = len(labels) // matrix.n_rows
    for row in range(matrix.n_rows):
        load_row(matrix, row, walk.values)
        for case in range(row * width, (row + 1) * width):
            for label in used:
                walk.values[matrix.n_features + label] = given[label, case]
            labels[case], scores[case] = _answer(nodes, walk)


@kernel
def predict_chain(
    nodes: Array,
    spans: Array,
    added: float,
    order: Array,
    matrix: FeatureMatrix,
    labels: Bits,
    scores: Floats,
) -> None:
    """Predict label after label, each tree `nodes[spans[label]]` seeing the decisions so far."""
    walk = _new_walk(matrix.n_features + len(order), len(nodes), added)
    for row in range(matrix.n_rows):
        load_row(matrix, row, walk.values)
        _predict_row(nodes, spans, order, walk, labels[row], scores[row])


@inner
def _predict_row(
    nodes: Array, spans: Array, order: Array, walk: _Walk, labels: Bits, scores: Floats
) -> None:
    decisions = walk.values[len(walk.values) - len(order) :]
    for label in order:
        decision, scores[label] = _answer(nodes[spans[label, 0] :], walk)
        labels[label] = decisions[label] = decision
