"""Sum the weight of each class on both sides of a split, as rows move from one to the other.

Nothing here loops over the classes, of which there may be thousands, and only rows off a
column's default value ever move.
"""

import math
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats
from pcc_bench.jit import allocating, inline, inner
from pcc_bench.tree.rules import EPSILON


class Total(NamedTuple):
    """Of some class weights w: their sum, and the sum of w·log2(w)."""

    weight: float
    bits: float


class SparseWeights(NamedTuple):
    """Class weights that are zero between uses, and a list of the classes that are not."""

    weights: Floats
    present: Array


class ClassSums(NamedTuple):
    y: Array
    row_weights: Floats  # in the current node; 0 outside it
    n_log_n: Floats
    node: Floats  # by class
    known: Floats  # the node, less the rows where the current column is missing
    branch: SparseWeights
    moved: SparseWeights  # all the rows that have left the default's side


@allocating
def new_class_sums(y: Array, n_classes: int, n_log_n: Floats) -> ClassSums:
    branch = SparseWeights(np.zeros(n_classes), np.empty(n_classes + 1, np.uint32))
    moved = SparseWeights(np.zeros(n_classes), np.empty(n_classes + 1, np.uint32))
    node, known = np.zeros(n_classes), np.zeros(n_classes)
    return ClassSums(y, np.zeros(len(y)), n_log_n, node, known, branch, moved)


@inline
def h(sums: ClassSums, weight: float) -> float:
    whole = np.int64(weight)
    if whole == weight and whole < len(sums.n_log_n):
        return float(sums.n_log_n[np.uint64(whole)])
    return 0.0 if weight < EPSILON else weight * math.log2(weight)


@inline
def information(sums: ClassSums, total: Total) -> float:
    return h(sums, total.weight) - total.bits


@inline
def add(part: SparseWeights, n_present: int, label: int, weight: float) -> int:
    """Return the new number of classes present."""
    part.present[np.uint64(n_present)] = label
    n_present += 1 if part.weights[label] == 0 else 0
    part.weights[label] += weight
    return n_present


@inline
def add_rows(sums: ClassSums, part: SparseWeights, rows: Array) -> int:
    """Add the rows to `part`, which must be empty, and return the number of classes present."""
    n_present = 0
    for row in rows:
        n_present = add(part, n_present, sums.y[row], sums.row_weights[row])
    return n_present


@inner
def load_node(sums: ClassSums, rows: Array, weights: Floats) -> Total:
    for i in range(len(rows)):
        sums.row_weights[rows[i]] = weights[i]
    part, weight, bits = sums.branch, 0.0, 0.0
    for label in part.present[: add_rows(sums, part, rows)]:
        sums.node[label] = sums.known[label] = part.weights[label]
        weight, bits = weight + part.weights[label], bits + h(sums, part.weights[label])
        part.weights[label] = 0
    return Total(weight, bits)


@inner
def unload_node(sums: ClassSums, rows: Array) -> None:
    for row in rows:
        sums.row_weights[row] = 0


@inline
def set_aside(sums: ClassSums, node: Total, missing: Array) -> Total:
    """Take the `missing` rows out of the known weights, until `bring_back`."""
    part, (weight, bits) = sums.branch, node
    for label in part.present[: add_rows(sums, part, missing)]:
        sums.known[label] -= part.weights[label]
        weight -= part.weights[label]
        bits += h(sums, sums.known[label]) - h(sums, sums.node[label])
        part.weights[label] = 0
    return Total(weight, bits)


@inline
def bring_back(sums: ClassSums, missing: Array) -> None:
    for row in missing:
        sums.known[sums.y[row]] = sums.node[sums.y[row]]


@inline
def move_branch(sums: ClassSums, rows: Array, n_moved: int) -> tuple[Total, int]:
    """Return the total of these rows, and the number of classes moved so far."""
    part, weight, bits = sums.branch, 0.0, 0.0
    for label in part.present[: add_rows(sums, part, rows)]:
        n_moved = add(sums.moved, n_moved, label, part.weights[label])
        weight, bits = weight + part.weights[label], bits + h(sums, part.weights[label])
        part.weights[label] = 0
    return Total(weight, bits), n_moved


@inline
def remainder(sums: ClassSums, known: Total, n_moved: int) -> Total:
    """The total of the rows that `move_branch` has left. This moves the others back."""
    part, (weight, bits) = sums.moved, known
    for label in part.present[:n_moved]:
        weight -= part.weights[label]
        bits += h(sums, sums.known[label] - part.weights[label]) - h(sums, sums.known[label])
        part.weights[label] = 0
    return Total(weight, bits)


@inline
def move_row(sums: ClassSums, row: int) -> float:
    """Return the change in the bits of both sides together."""
    label = sums.y[row]
    before, known = sums.moved.weights[label], sums.known[label]
    after = sums.moved.weights[label] = before + sums.row_weights[row]
    return (h(sums, after) + h(sums, known - after)) - (h(sums, before) + h(sums, known - before))


@inline
def move_back(sums: ClassSums, rows: Array) -> None:
    """Undo `move_row`."""
    for row in rows:
        sums.moved.weights[sums.y[row]] = 0
