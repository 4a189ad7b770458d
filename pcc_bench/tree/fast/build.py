"""Build one tree in a workspace."""

import numpy as np

from pcc_bench.arrays import Array, Bits
from pcc_bench.jit import inline, inner
from pcc_bench.jit.references import by_reference
from pcc_bench.tree.fast.bitmaps import pack_bits
from pcc_bench.tree.fast.grow import grow, list_all_rows
from pcc_bench.tree.fast.prune import Pruning, meets_missing_values, prune, start_tallies
from pcc_bench.tree.fast.prune_fractions import prune_fractions
from pcc_bench.tree.fast.routing import child_in_turn, route
from pcc_bench.tree.fast.workspace import Workspace
from pcc_bench.tree.nodes import collapse, copy_reachable
from pcc_bench.tree.rules import EPSILON


def build(space: Workspace, y: Bits, out: Array, predictions: Bits) -> int:
    """Write the tree to `out`, which is as long as `space.nodes`, and return its size.

    Unless `predictions` is empty, it gets the tree's decisions on the training rows.
    `space.trial_stack` is left with the place in the workspace of each node of the tree.
    """
    for row in range(len(y)):
        space.y[row] = y[row]
    pack_bits(space.y, space.y_bitmap)
    count = grow(space)
    collapse(space.nodes, count, space.node_errors)
    if space.options.prune and space.nodes[0].n_branches:
        _prune(space, space.nodes[:count])
    size = copy_reachable(space.nodes, out, space.trial_stack)
    if len(predictions):
        _predict_training_rows(space, predictions)
    return size


@inner
def _prune(space: Workspace, nodes: Array) -> None:
    if space.state[0].has_fractions or meets_missing_values(nodes, space.has_gaps):
        prune_fractions(space)
        return
    tree = by_reference(
        Pruning(
            space.features,
            space.layout,
            space.options,
            space.inputs.bitmaps,
            space.y,
            nodes,
            space.class_weights,
            space.node_errors,
            space.spans,
            space.rows.key,
            space.spare.key,
            space.tallies,
        )
    )
    start_tallies(tree)
    prune(tree)


@inner
def _predict_training_rows(space: Workspace, out: Bits) -> None:
    """Read the tree's predictions off the rows in its leaves. A tie gives 1."""
    has_fractions, stack, depth = space.state[0].has_fractions, space.stack, 1
    if has_fractions:
        list_all_rows(space)
    out[:] = 0
    stack[0, 0] = stack[0, 1] = 0
    while depth:
        depth -= 1
        index, parent = stack[depth, 0], stack[depth, 1]
        node, span = space.nodes[index], space.spans[index]
        if node.n_branches == 0:
            _vote(space, index, parent if node.weight < EPSILON else index, out)
        elif has_fractions:
            route(space, index, span.start, 0)
        for turn in range(node.n_branches):
            stack[depth, 0], stack[depth, 1] = child_in_turn(node, span, turn), index
            depth += 1
    if has_fractions:
        for row in range(len(out)):
            out[row], space.row_sums[row] = space.row_sums[row] >= 0, 0.0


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
