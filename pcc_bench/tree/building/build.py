"""Build one tree in a workspace."""

import numpy as np

from pcc_bench.arrays import Array, Bits
from pcc_bench.jit import inline, inner
from pcc_bench.tree.building.classes import add_span, add_unsplit, hold_sums
from pcc_bench.tree.building.grow import grow
from pcc_bench.tree.building.prune import prune
from pcc_bench.tree.building.prune_fractions import prune_fractions
from pcc_bench.tree.building.routing import child_in_turn, list_all_rows, route
from pcc_bench.tree.building.workspace import Workspace
from pcc_bench.tree.columns.bitmaps import pack_bits
from pcc_bench.tree.nodes import children, collapse, copy_reachable
from pcc_bench.tree.rules import EPSILON


def build(space: Workspace, out: Array, predictions: Bits) -> int:
    """Write the tree for `space.y` to `out`, which is as long as `space.nodes`. Return its size.

    Unless `predictions` is empty, it gets the tree's decisions on the training rows.
    `space.pending` is left with the place in the workspace of each node of the tree.
    """
    pack_bits(space.y, space.y_bitmap)
    count = grow(space)
    collapse(space.nodes, count, space.node_errors)
    if space.options.prune and space.nodes[0].n_branches:
        if _meets_missing_values(space, count):
            prune_fractions(space)
        else:
            prune(space, count)
    if len(predictions) or space.n_classes != 2:
        _read_leaves(space, predictions)
    return copy_reachable(space.nodes, out, space.pending)


@inline
def _meets_missing_values(space: Workspace, count: int) -> bool:
    meets: bool = space.state[0].has_fractions != 0
    for node in space.nodes[:count]:
        meets |= node.n_branches > 0 and space.has_missing[node.column]
    return meets


@inner
def _read_leaves(space: Workspace, out: Bits) -> None:
    """Read the predictions of two classes off the leaves' rows, or else hold the leaves' classes.

    A tie gives 1.
    """
    has_fractions, stack, depth = space.state[0].has_fractions, space.stack, 1
    if has_fractions:
        list_all_rows(space)
    out[:] = 0
    stack[0, 0] = stack[0, 1] = space.state[0].n_held = 0
    while depth:
        depth -= 1
        index, parent = stack[depth, 0], stack[depth, 1]
        node, span = space.nodes[index], space.spans[index]
        if space.n_classes != 2:
            _hold_classes(space, index)
        elif node.n_branches == 0:
            _vote(space, index, parent if node.weight < EPSILON else index, out)
        if node.n_branches and has_fractions:
            route(space, index, span.start, 0)
        for turn in range(node.n_branches):
            stack[depth, 0], stack[depth, 1] = child_in_turn(node, span, turn), index
            depth += 1
    if has_fractions:
        for row in range(len(out)):
            out[row], space.row_sums[row] = space.row_sums[row] >= 0, 0.0


@inline
def _hold_classes(space: Workspace, index: int) -> None:
    """Only where a prediction can end: in a leaf, or in the parent of an empty one."""
    node, span, n_present = space.nodes[index], space.spans[index], 0
    can_stop = node.n_branches == 0
    for child in children(node):
        can_stop |= space.nodes[child].weight < EPSILON
    if can_stop and space.state[0].has_fractions:
        n_present = add_span(space, span, 0)
    elif can_stop:
        n_present = add_unsplit(space, space.rows.key[span.start : span.end])
    hold_sums(space, index, n_present)


@inline
def _vote(space: Workspace, leaf: int, deciding: int, out: Bits) -> None:
    """Where rows are split, each part votes with its weight and its leaf's margin."""
    node, span = space.nodes[deciding], space.spans[leaf]
    keys, weights = space.rows.key[span.start : span.end], space.rows.weight[span.start :]
    margin = (2 * node.positives - node.weight) / node.weight
    if space.state[0].has_fractions:
        for i in range(len(keys)):
            space.row_sums[np.uint64(keys[i] >> 1)] += margin * (1 if span.is_whole else weights[i])
    elif margin >= 0:
        for key in keys:
            out[np.uint64(key >> 1)] = 1
