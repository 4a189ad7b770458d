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


class Stops(NamedTuple):
    """The nodes at which a row stops, and its share in each."""

    node: Array
    share: Floats


@allocating
def _new_stops(n_nodes: int) -> Stops:
    return Stops(np.empty(n_nodes, np.int64), np.empty(n_nodes))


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
def _find_stops(nodes: Array, values: Floats, stops: Stops) -> int:
    """Follow every branch at a missing value. Nodes still to visit stack up from the back."""
    count, top = 0, len(stops.node) - 1
    stops.node[top], stops.share[top] = 0, 1.0
    while top < len(stops.node):
        (index, has_stopped), share = _descend(nodes, stops.node[top], values), stops.share[top]
        top += 1
        if has_stopped:
            stops.node[count], stops.share[count] = index, share
            count += 1
            continue
        for child in children(nodes[index]):
            if nodes[child].weight >= EPSILON:
                top -= 1
                stops.node[top] = child
                stops.share[top] = share * nodes[child].weight / nodes[index].weight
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
    """Fill `best` with each row's class. `probabilities` has a row for each, or one to reuse.

    Each class of a leaf counts `added` more rows than it has: 1 is Laplace's smoothing.
    """
    values, stops = np.zeros(matrix.n_features), _new_stops(len(nodes))
    for row in range(matrix.n_rows):
        load_row(matrix, row, values)
        out = probabilities[row % len(probabilities)]
        out[:] = 0
        for i in range(_find_stops(nodes, values, stops)):
            index = stops.node[i]
            total = nodes[index].weight + added * len(out)
            for label in range(len(out) if added else 0):
                out[label] += stops.share[i] * added / total
            for at in range(classes.start[index], classes.end[index]):
                out[classes.label[at]] += stops.share[i] * classes.weight[at] / total
        best[row] = 0
        for label in range(len(out)):
            if exceeds(out[label], out[best[row]]):
                best[row] = label


@inline
def _answer(nodes: Array, added: float, values: Floats, stops: Stops) -> tuple[bool, float]:
    """A two-class tree's decision, which is 1 on a tie, and its probability of 1."""
    index, has_stopped = _descend(nodes, 0, values)
    if has_stopped:
        node = nodes[np.uint64(index)]
        total = node.weight + 2 * added
        return 2 * node.positives >= node.weight, (node.positives + added) / total
    zero, one = 0.0, 0.0
    for i in range(_find_stops(nodes, values, stops)):
        node = nodes[stops.node[i]]
        total = node.weight + 2 * added
        zero += stops.share[i] * (node.weight - node.positives + added) / total
        one += stops.share[i] * (node.positives + added) / total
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
    values, stops = np.zeros(matrix.n_features + len(given)), _new_stops(len(nodes))
    width = len(labels) // matrix.n_rows
    for row in range(matrix.n_rows):
        load_row(matrix, row, values)
        for case in range(row * width, (row + 1) * width):
            for label in used:
                values[matrix.n_features + label] = given[label, case]
            labels[case], scores[case] = _answer(nodes, added, values, stops)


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
    values, stops = np.zeros(matrix.n_features + len(order)), _new_stops(len(nodes))
    for row in range(matrix.n_rows):
        load_row(matrix, row, values)
        _predict_row(nodes, spans, added, order, values, stops, labels[row], scores[row])


@inner
def _predict_row(
    nodes: Array,
    spans: Array,
    added: float,
    order: Array,
    values: Floats,
    stops: Stops,
    labels: Bits,
    scores: Floats,
) -> None:
    decisions = values[len(values) - len(order) :]
    for label in order:
        decision, scores[label] = _answer(nodes[spans[label, 0] :], added, values, stops)
        labels[label] = decisions[label] = decision
