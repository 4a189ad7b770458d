"""Error-based pruning with subtree raising, for a tree that tests no column with missing values.

Words make a tree that is one long spine, and most of its nodes are raised in turn. J48 then sends
all rows down again, and tries raising at every node below. Three things spare that work:

- A row never leaves a node that is still in the tree. So only the siblings' rows go down after a
  raise, and only the nodes that they reach are pruned again.
- For the same reason, the leaf that a row reached in a trial holds until that leaf is cut off.
- A row of weight 1 never lowers a leaf's estimate, so a trial ends as soon as it has lost.
"""

import math

import numpy as np

from pcc_bench.arrays import Record
from pcc_bench.jit import inline, inner
from pcc_bench.tree.building.branches import child_for, note_shortcut
from pcc_bench.tree.building.classes import add_class, add_unsplit, take_sums
from pcc_bench.tree.building.routing import child_in_turn
from pcc_bench.tree.building.workspace import Workspace
from pcc_bench.tree.nodes import children, heaviest_child, make_leaf, raise_child
from pcc_bench.tree.rules import KEEP, MAKE_LEAF, estimated_errors, pruning_verdict

_LONG_WAY = 16  # in tests; a shorter one must not push a long one out of a row's memory
_LEAST_CONFIDENCE = 1e-9  # below this, a row can lower an estimate after all


@inner
def prune(space: Workspace, count: int) -> None:
    """Children first. `space.node_errors` keeps the estimate of each finished subtree."""
    tallies, stack, depth = space.tallies, space.stack[:, 0], 1
    for tally in tallies[:count]:
        tally.is_due, tally.is_cut_off, tally.n_new = True, False, 0
        tally.n_tried, tally.tried_weight, tally.tried_errors = 0, 0.0, 0.0
    stack[0] = 0
    space.state[0].serial += len(tallies)
    while depth:
        index = stack[depth - 1]
        node, tally = space.nodes[index], tallies[index]
        if node.n_branches == 0:
            space.node_errors[index] = estimated_errors(node.weight, node.errors, space.options)
            tally.is_due, tally.n_new, depth = False, 0, depth - 1
        elif tally.is_due:
            note_shortcut(space, index)
            if tally.n_new:
                _hand_down(space, index, tally.n_new)
            tally.is_due, tally.n_new = False, 0
            for child in children(node):
                stack[depth] = child
                depth += tallies[child].is_due
        elif _decide(space, index) == KEEP:
            depth -= 1


@inline
def errors_as_leaf_and_tree(space: Workspace, index: int) -> tuple[float, float]:
    node, as_tree = space.nodes[index], 0.0
    for child in children(node):
        as_tree += space.node_errors[child]
    return estimated_errors(node.weight, node.errors, space.options), as_tree


@inline
def _decide(space: Workspace, index: int) -> int:
    node, options = space.nodes[index], space.options
    (as_leaf, as_tree), as_branch = errors_as_leaf_and_tree(space, index), math.inf
    heaviest = heaviest_child(space.nodes, node)
    if options.subtree_raising and space.nodes[heaviest].n_branches:
        # Above this, the verdict is the same whatever the trial's errors are.
        lost = as_leaf - 0.09 if as_leaf < as_tree + 0.1 else as_tree + 0.11
        can_stop = not space.layout.has_weights and options.confidence > _LEAST_CONFIDENCE
        as_branch = _errors_if_raised(space, index, heaviest, lost if can_stop else math.inf)
    verdict = pruning_verdict(as_leaf, as_tree, as_branch)
    if verdict == KEEP:
        space.node_errors[index] = as_tree
        return verdict
    for child in children(node):
        if child != heaviest or verdict == MAKE_LEAF:
            for below in space.pending[: _list_subtree(space, child)]:
                space.tallies[below].is_cut_off = True
    if verdict == MAKE_LEAF:
        make_leaf(node)
    else:
        _raise(space, index, heaviest)
    return verdict


@inline
def _list_subtree(space: Workspace, top: int) -> int:
    """Put its nodes in `space.pending`, and return their number."""
    listed, count, at = space.pending, 1, 0
    listed[0] = top
    while at < count:
        for child in children(space.nodes[listed[at]]):
            listed[count] = child
            count += 1
        at += 1
    return count


@inline
def _sibling_key(space: Workspace, span: Record, own: Record, i: int) -> int:
    """Of the i-th row that is in `span` but not in `own`."""
    at = span.start + i
    return int(space.rows.key[np.uint64(at if at < own.start else at + own.end - own.start)])


@inner
def _raise(space: Workspace, index: int, child: int) -> None:
    """The siblings' rows go to the end of the node's span, as its new rows."""
    span, own, tally = space.spans[index], space.spans[child], space.tallies[index]
    tally.is_due, tally.n_new = True, span.end - span.start - (own.end - own.start)
    for i in range(tally.n_new):
        space.spare.key[i] = _sibling_key(space, span, own, i)
    _move(space, child, span.start - own.start)
    for i in range(tally.n_new):
        space.rows.key[own.end + i] = space.spare.key[i]
    raise_child(space.nodes[index], space.nodes[child])
    span.largest = own.largest


@inline
def _move(space: Workspace, top: int, by: int) -> None:
    """Shift a subtree's rows within their list."""
    if by == 0:
        return
    start, end = space.spans[top].start, space.spans[top].end
    for i in range(end - start):
        at = end - 1 - i if by > 0 else start + i
        space.rows.key[np.uint64(at + by)] = space.rows.key[np.uint64(at)]
    for index in space.pending[: _list_subtree(space, top)]:
        space.spans[index].start += by
        space.spans[index].end += by


@inner
def _hand_down(space: Workspace, index: int, n_new: int) -> None:
    """Move the new rows from the end of a node's span to the ends of its children's."""
    node, span, tallies = space.nodes[index], space.spans[index], space.tallies
    going_to, ahead = space.branches, n_new
    for i in range(n_new):
        space.spare.key[i] = space.rows.key[span.end - n_new + i]
        going_to[i] = child_for(space, index, space.spare.key[i] >> 1)
        tallies[going_to[i]].n_new += 1
    for turn in range(node.n_branches - 1, -1, -1):
        child = child_in_turn(node, span, turn)
        ahead -= tallies[child].n_new
        _move(space, child, ahead)
    for i in range(n_new):
        _add(space, going_to[i], space.spare.key[i])
    for child in children(node):
        own, tally = space.nodes[child], tallies[child]
        if tally.runner_up > own.weight - own.errors:
            keys = space.rows.key[space.spans[child].start : space.spans[child].end]
            sums = take_sums(space, add_unsplit(space, keys))
            _, own.errors, tally.majority, tally.runner_up = sums


@inline
def _add(space: Workspace, index: int, key: int) -> None:
    node, span, tally = space.nodes[index], space.spans[index], space.tallies[index]
    label, weight = space.y[np.uint64(key >> 1)], space.features.weights[np.uint64(key >> 1)]
    space.rows.key[span.end], span.end, tally.is_due = key, span.end + 1, True
    node.weight += weight
    node.positives += weight * (label == 1)
    node.errors += weight * (label != tally.majority)
    tally.runner_up += weight * (label != tally.majority)


@inner
def _errors_if_raised(space: Workspace, index: int, top: int, lost: float) -> float:
    """Of child `top`, given its siblings' rows too. Above `lost`, only a lower bound."""
    span, own, tallies = space.spans[index], space.spans[top], space.tallies
    errors: float = space.node_errors[top]
    n_rows, n_sent, n_leaves = span.end - span.start - (own.end - own.start), 0, 0
    while n_sent < n_rows and errors <= lost:
        first, n_sent = n_sent, int(min(1.5 * (n_sent + lost - errors) + 1, n_rows))
        for i in range(first, n_sent):
            row = _sibling_key(space, span, own, i) >> 1
            leaf = space.pending[n_leaves] = _leaf_for(space, top, row)
            tally, weight = tallies[np.uint64(leaf)], space.features.weights[np.uint64(row)]
            n_leaves += tally.n_tried == 0
            tally.n_tried += 1
            tally.tried_weight += weight
            tally.tried_errors += weight * (space.y[np.uint64(row)] != tally.majority)
            space.ways[np.uint64(row)].tried_before, tally.last_tried = tally.last_tried, row
        errors = space.node_errors[top]
        for leaf in space.pending[:n_leaves]:
            errors += _errors_in_trial(space, leaf) - space.node_errors[leaf]
    for leaf in space.pending[:n_leaves]:
        tally = tallies[leaf]
        tally.n_tried, tally.tried_weight, tally.tried_errors = 0, 0.0, 0.0
    return errors


@inline
def _errors_in_trial(space: Workspace, leaf: int) -> float:
    """The leaf's rows are counted anew only if another class may have overtaken its majority."""
    node, span, tally = space.nodes[leaf], space.spans[leaf], space.tallies[leaf]
    weight, errors = node.weight + tally.tried_weight, node.errors + tally.tried_errors
    if space.n_classes == 2:
        errors = min(errors, weight - errors)
    elif tally.runner_up + tally.tried_errors > weight - errors:
        n_present, row = add_unsplit(space, space.rows.key[span.start : span.end]), tally.last_tried
        for _ in range(tally.n_tried):
            n_present = add_class(space, n_present, space.y[row], space.features.weights[row])
            row = space.ways[row].tried_before
        errors = take_sums(space, n_present)[1]
    return estimated_errors(weight, errors, space.options)


@inline
def _leaf_for(space: Workspace, top: int, row: int) -> int:
    known, start = space.ways[np.uint64(row)], space.state[0].serial + top
    if known.start == start and not space.tallies[known.leaf].is_cut_off:
        return int(known.leaf)
    index, n_tests = top, 0
    while space.nodes[np.uint64(index)].n_branches:
        index, n_tests = child_for(space, index, row), n_tests + 1
    if n_tests >= _LONG_WAY:
        known.start, known.leaf = start, index
    return index
