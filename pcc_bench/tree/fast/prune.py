"""Error-based pruning with subtree raising."""

import math

from pcc_bench.jit import inline, inner
from pcc_bench.tree.fast.grow import list_all_rows
from pcc_bench.tree.fast.raising import errors_if_raised
from pcc_bench.tree.fast.routing import (
    route,
)
from pcc_bench.tree.fast.workspace import Workspace
from pcc_bench.tree.nodes import children, heaviest_child, make_leaf, raise_child
from pcc_bench.tree.rules import KEEP, MAKE_LEAF, estimated_errors, pruning_verdict

_ENTER, _REROUTE, _DECIDE = range(3)


@inner
def prune(space: Workspace) -> None:
    """Children first. `space.node_errors` keeps the estimate of each finished subtree.

    The rows are as growing left them, unless it split some: then lists have overwritten others.
    """
    stack, depth, free, missing_free = space.stack, 1, space.features.matrix.n_rows, 0
    stack[0, 0], stack[0, 1] = 0, _ENTER
    if space.state[0].has_fractions:
        list_all_rows(space)
        stack[0, 1] = _REROUTE
    while depth:
        top = stack[depth - 1]
        index, step, node = top[0], top[1], space.nodes[top[0]]
        if node.n_branches == 0:
            space.node_errors[index] = estimated_errors(node.weight, node.errors, space.options)
            depth -= 1
        elif step != _DECIDE:
            top[1], top[2], top[3] = _DECIDE, free, missing_free
            if step == _REROUTE:
                free = route(space, index, free, missing_free)
                space.state[0].has_fractions |= space.spans[index].missing_end > missing_free
                missing_free = space.spans[index].missing_end
            for child in children(node):
                stack[depth, 0], stack[depth, 1] = child, step
                depth += 1
        elif _decide(space, index, free) == KEEP:
            depth, free = depth - 1, top[2]
        else:
            top[1], free, missing_free = _REROUTE, top[2], top[3]


@inline
def _decide(space: Workspace, index: int, free: int) -> int:
    node, options = space.nodes[index], space.options
    heaviest = heaviest_child(space.nodes, node)
    as_leaf = estimated_errors(node.weight, node.errors, options)
    as_tree, as_branch = 0.0, math.inf
    for child in children(node):
        as_tree += space.node_errors[child]
    if options.subtree_raising and space.nodes[heaviest].n_branches:
        as_branch = errors_if_raised(space, index, heaviest, free)
    elif options.subtree_raising:
        as_branch = as_leaf
    verdict = pruning_verdict(as_leaf, as_tree, as_branch)
    if verdict == KEEP:
        space.node_errors[index] = as_tree
    elif verdict == MAKE_LEAF:
        make_leaf(node)
    else:
        raise_child(node, space.nodes[heaviest])
    return verdict
