"""A tree as a flat record array: the root is first, and siblings are neighbours."""

import math
from typing import TypeAlias

import numpy as np

from pcc_bench.arrays import Array, Floats, Record
from pcc_bench.jit import inline, inner
from pcc_bench.tree.rules import at_most

NODE = np.dtype(
    [
        ("column", np.int32),  # features, then labels by label index
        ("n_branches", np.int32),  # 0 in a leaf
        ("first_child", np.int64),
        ("threshold", np.float64),  # NaN for a nominal test
        ("weight", np.float64),
        ("errors", np.float64),  # weight outside the heaviest class
        ("positives", np.float64),  # weight of class 1
    ]
)
Node: TypeAlias = Record  # of NODE


@inline
def children(node: Node) -> range:
    return range(node.first_child, node.first_child + node.n_branches)


@inline
def branch_of(node: Node, value: float) -> int:
    """The branch that a known value takes."""
    if math.isnan(node.threshold):
        return int(value)
    return 0 if at_most(value, node.threshold) else 1


@inline
def set_test(node: Node, column: int, n_branches: int, first_child: int, threshold: float) -> None:
    node.column = column
    node.n_branches = n_branches
    node.first_child = first_child
    node.threshold = threshold


@inline
def make_leaf(node: Node) -> None:
    set_test(node, -1, 0, 0, math.nan)


@inline
def raise_child(node: Node, child: Node) -> None:
    set_test(node, child.column, child.n_branches, child.first_child, child.threshold)


@inner
def heaviest_child(nodes: Array, node: Node) -> int:
    """Of equally heavy children, the last."""
    heaviest, weight = 0, 0.0
    for child in children(node):
        if at_most(weight, nodes[child].weight):
            heaviest, weight = child, nodes[child].weight
    return heaviest


@inner
def collapse(nodes: Array, count: int, leaf_errors: Floats) -> None:
    """Cut off each subtree that makes no fewer training errors than its root alone."""
    for index in range(count - 1, -1, -1):
        node = nodes[index]
        leaf_errors[index] = node.errors if node.n_branches == 0 else 0.0
        for child in children(node):
            leaf_errors[index] += leaf_errors[child]
        if leaf_errors[index] >= node.errors - 1e-3:
            make_leaf(node)


@inner
def copy_reachable(nodes: Array, out: Array, source: Array) -> int:
    """Copy the tree without the nodes that pruning cut off, and return its size.

    Node i of the copy was node `source[i]`.
    """
    source[0] = 0
    index, count = 0, 1
    while index < count:
        out[index] = nodes[source[index]]
        node = out[index]
        for branch in range(node.n_branches):
            source[count + branch] = node.first_child + branch
        if node.n_branches:
            node.first_child = count
        count += node.n_branches
        index += 1
    return count
