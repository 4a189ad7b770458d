"""Prune a tree that tests a column with missing values, where new rows change the shares."""

import math

import numpy as np

from pcc_bench.arrays import Array, Record
from pcc_bench.jit import inline, inner
from pcc_bench.jit.lanes import lowest_one
from pcc_bench.jit.vectors import LANES
from pcc_bench.tree.fast.branches import in_second_branch
from pcc_bench.tree.fast.grow import list_all_rows
from pcc_bench.tree.fast.routing import add_classes, child_in_turn, divide, route, weight_and_errors
from pcc_bench.tree.fast.workspace import NoRoomError, Workspace
from pcc_bench.tree.nodes import children, heaviest_child, make_leaf, raise_child
from pcc_bench.tree.rules import KEEP, MAKE_LEAF, estimated_errors, pruning_verdict

_FEW_ROWS = 32  # so few go down as the bits of one mask, and are never moved
_ENTER, _REROUTE, _DECIDE = range(3)


@inner
def prune_fractions(space: Workspace) -> None:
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
        as_branch = _errors_if_raised(space, index, heaviest, free)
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


@inner
def _errors_if_raised(space: Workspace, index: int, top: int, free: int) -> float:
    """`top` is a child of node `index`. Its own rows stay where they are: only changes go down."""
    _list_siblings(space, index, top, free)
    errors: float = space.node_errors[top]
    longest = 2 * (space.spans[top].end - space.spans[top].start) + LANES
    pending, depth = space.trial_stack, 1
    pending[0] = top
    while depth:
        depth -= 1
        index = pending[depth]
        node, trial = space.nodes[index], space.trial_spans[index]
        if node.n_branches == 0:
            _copy_classes(space, index)
            add_classes(space, trial, space.class_weights[len(space.nodes)])
            errors += _change_in_leaf(space, index)
            continue
        if trial.is_whole and trial.end - trial.start <= _FEW_ROWS:
            change = _change_by_few(space, index, space.rows.key[trial.start : trial.end])
            if not math.isnan(change):
                errors += change
                continue
        if trial.end - trial.start > longest and not trial.is_whole:
            _merge_repeats(space, trial)
        divide(space, space.trial_spans, index, trial.start, True)
        for turn in range(node.n_branches):
            child = pending[depth] = child_in_turn(node, trial, turn)
            depth += space.trial_spans[child].end > space.trial_spans[child].start
    return errors


@inline
def _copy_classes(space: Workspace, leaf: int) -> None:
    """To the spare row of `space.class_weights`, where the new rows are then added."""
    for label in range(space.n_classes):
        space.class_weights[len(space.nodes), label] = space.class_weights[leaf, label]


@inline
def _change_in_leaf(space: Workspace, leaf: int) -> float:
    weight, errors = weight_and_errors(space.class_weights[len(space.nodes)])
    return float(estimated_errors(weight, errors, space.options) - space.node_errors[leaf])


@inner
def _change_by_few(space: Workspace, top: int, keys: Array) -> float:
    """NaN if the rows meet a test with missing values or with more than two branches."""
    pending, depth, change = space.lane_stack, 1, 0.0
    pending[0, 0], pending[0, 1] = top, (1 << len(keys)) - 1
    while depth:
        depth -= 1
        index, rows = pending[depth, 0], pending[depth, 1]
        node = space.nodes[index]
        if node.n_branches == 0:
            _copy_classes(space, index)
            while rows:
                space.class_weights[len(space.nodes), space.y[keys[lowest_one(rows)] >> 1]] += 1
                rows &= rows - 1
            change += _change_in_leaf(space, index)
        elif node.n_branches > 2 or space.has_gaps[node.column]:
            return math.nan
        else:
            second = in_second_branch(space, node, keys, rows)
            pending[depth, 0], pending[depth, 1] = node.first_child, rows ^ second
            depth += rows != second
            pending[depth, 0], pending[depth, 1] = node.first_child + 1, second
            depth += second != 0
    return change


@inner
def _list_siblings(space: Workspace, index: int, heaviest: int, free: int) -> None:
    """Give the heaviest child's trial the rows that it does not have."""
    rows, trial, is_whole = space.rows, space.trial_spans[heaviest], True
    trial.start = free
    for child in children(space.nodes[index]):
        span = space.spans[child]
        if child == heaviest:
            continue
        if free + span.end - span.start + 2 * LANES > len(rows.key):
            raise NoRoomError("rows")
        for at in range(np.uint64(span.start), np.uint64(span.end)):
            rows.key[np.uint64(free)] = rows.key[at]
            rows.weight[np.uint64(free)] = 1.0 if span.is_whole else rows.weight[at]
            free += 1
        is_whole &= span.is_whole != 0
    trial.end, trial.is_whole = free, is_whole


@inner
def _merge_repeats(space: Workspace, trial: Record) -> None:
    """Each test with missing values lists some rows once more."""
    keys, weights = space.rows.key[trial.start : trial.end], space.rows.weight[trial.start :]
    sums, count = space.row_sums, 0
    for i in range(len(keys)):
        sums[keys[i] >> 1] += weights[i]
    for key in keys:
        if sums[key >> 1]:
            keys[count], weights[count], sums[key >> 1] = key, sums[key >> 1], 0.0
            count += 1
    trial.end = trial.start + count
