"""Grow a tree from weighted rows. Each node carries its own sorted entries."""

import math
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats
from pcc_bench.jit import allocating, inner
from pcc_bench.tree.features import set_split
from pcc_bench.tree.nodes import NODE, make_leaf
from pcc_bench.tree.plain.class_sums import ClassSums, Total, load_node, new_class_sums, unload_node
from pcc_bench.tree.plain.sample import Problem, Sample, all_rows, divide, recount
from pcc_bench.tree.plain.splits import ColumnEntries, Cuts, score_column
from pcc_bench.tree.rules import EPSILON, GAIN_SLACK, UNUSABLE, exceeds


class NodeEntries(NamedTuple):
    """The entries within a node: `start[i]:start[i + 1]` are those of `feature[i]`."""

    feature: Array
    start: Array
    row: Array
    value: Floats


class Candidates(NamedTuple):
    """A node's usable columns, left to right. Information is in bits, summed over the rows."""

    column: Array
    gain: Floats
    split_info: Floats
    midpoint: Floats  # of the best cut, by column


class Scratch(NamedTuple):
    sums: ClassSums
    cuts: Cuts
    candidates: Candidates


@allocating
def grow(problem: Problem, min_leaf: int) -> Array:
    features, scratch = problem.features, _new_scratch(problem)
    entries, nodes, count = features.entries, np.empty(1, NODE), 1
    everything = NodeEntries(
        np.arange(len(entries.default)), entries.start, entries.row, entries.value
    )
    pending = [(0, all_rows(problem), everything)]
    while pending:
        index, sample, parents_entries = pending.pop()
        node = nodes[index]
        make_leaf(node)
        recount(problem, sample, node)
        if exceeds(2 * min_leaf, node.weight) or node.errors < EPSILON:
            continue
        total = load_node(scratch.sums, sample.rows, sample.weights)
        own = _entries_of_node(parents_entries, scratch.sums.row_weights)
        column = _best_column(problem, scratch, sample, total, own, min_leaf)
        unload_node(scratch.sums, sample.rows)
        if column < 0:
            continue
        middle = scratch.candidates.midpoint[column]
        set_split(features, node, column, middle, count)
        parts = divide(problem, sample, node)
        heaviest = _heaviest(parts)
        if len(parts) == 2 and not exceeds(node.weight, parts[heaviest].weights.sum()):
            make_leaf(node)  # the threshold's tolerance swallowed the cut
            continue
        # The heaviest is grown last, so that few entries are kept at once however deep the tree.
        for turn in range(len(parts)):
            branch = (heaviest + turn) % len(parts)
            pending.append((count + branch, parts[branch], own))
        count += len(parts)
        nodes = _with_room(nodes, count)
    return nodes[:count]


@allocating
def _new_scratch(problem: Problem) -> Scratch:
    features, n = problem.features, len(problem.y)
    width = features.matrix.n_features
    return Scratch(
        new_class_sums(problem.y, len(problem.class_weights), features.n_log_n),
        Cuts(np.empty(n), np.empty(n)),
        Candidates(np.empty(width, np.int64), np.empty(width), np.empty(width), np.empty(width)),
    )


@allocating
def _with_room(nodes: Array, count: int) -> Array:
    if count <= len(nodes):
        return nodes
    larger = np.empty(2 * count, NODE)
    for index in range(len(nodes)):
        larger[index] = nodes[index]
    return larger


@allocating
def _heaviest(parts: list[Sample]) -> int:
    return int(np.array([part.weights.sum() for part in parts]).argmax())


@allocating
def _entries_of_node(parents: NodeEntries, row_weights: Floats) -> NodeEntries:
    """A feature with no entries left is constant from here down, and is dropped."""
    feature, start = np.empty_like(parents.feature), np.zeros_like(parents.start)
    rows, values = np.empty_like(parents.row), np.empty_like(parents.value)
    width, size = 0, 0
    for i in range(len(parents.feature)):
        for at in range(np.uint64(parents.start[i]), np.uint64(parents.start[i + 1])):
            row = parents.row[at]
            rows[np.uint64(size)], values[np.uint64(size)] = row, parents.value[at]
            size += row_weights[row] > 0
        feature[width], start[width + 1] = parents.feature[i], size
        width += size > start[width]
    return NodeEntries(feature[:width], start[: width + 1], rows[:size], values[:size])


@inner
def _best_column(
    problem: Problem, scratch: Scratch, sample: Sample, node: Total, own: NodeEntries, min_leaf: int
) -> int:
    features, found, count = problem.features, scratch.candidates, 0
    for i, feature in enumerate(own.feature):
        start, end = own.start[i], own.start[i + 1]
        column = ColumnEntries(
            own.row[start:end],
            own.value[start:end],
            features.entries.default[feature],
            len(sample.rows) - (end - start),
            features.n_values[feature] > 0,
        )
        gain, split_info, middle = score_column(scratch.sums, node, column, min_leaf, scratch.cuts)
        found.column[count], found.gain[count], found.split_info[count] = feature, gain, split_info
        found.midpoint[feature] = middle
        count += gain != UNUSABLE
    return _choose(found, count, node.weight, features.many_valued)


@inner
def _choose(found: Candidates, count: int, weight: float, many_valued: Array) -> int:
    """The column of best gain ratio among those of at least average gain, or -1."""
    total, n_averaged = 0.0, 0
    for i in range(count):
        if not many_valued[found.column[i]]:
            total, n_averaged = total + max(found.gain[i], 0.0), n_averaged + 1
    least_gain = total / n_averaged - GAIN_SLACK * weight if n_averaged else math.inf
    chosen, ratio_to_beat = -1, EPSILON
    for i in range(count):
        gain, split_info = found.gain[i], found.split_info[i]
        if gain >= max(least_gain, ratio_to_beat * split_info) and split_info >= EPSILON:
            chosen, ratio_to_beat = found.column[i], gain / split_info + EPSILON
    return chosen
