"""Prune a tree that tests a column with missing values, where new rows change the shares."""

import math

import numpy as np

from pcc_bench.arrays import Array, Record
from pcc_bench.jit import inline, inner
from pcc_bench.jit.vectors import LANES
from pcc_bench.tree.building.branches import child_for, note_shortcut
from pcc_bench.tree.building.classes import add_class, add_span, hold_sums, take_sums
from pcc_bench.tree.building.prune import errors_as_leaf_and_tree
from pcc_bench.tree.building.routing import child_in_turn, divide, list_all_rows, route
from pcc_bench.tree.building.workspace import NoRoomError, Workspace
from pcc_bench.tree.nodes import children, heaviest_child, make_leaf, raise_child
from pcc_bench.tree.rules import KEEP, MAKE_LEAF, estimated_errors, pruning_verdict

_FEW_ROWS = 32  # so few often stay together for many tests
_ENTER, _REROUTE, _DECIDE = range(3)


@inner
def prune_fractions(space: Workspace) -> None:
    """Children first. `space.node_errors` keeps the estimate of each finished subtree.

    The rows are as growing left them, unless it split some: then lists have overwritten others.
    The lists below a finished node are given up too, so each leaf's classes are held.
    """
    state, stack, depth = space.state[0], space.stack, 1
    free, missing_free, state.n_held = space.features.matrix.n_rows, 0, 0
    stack[0, 0], stack[0, 1] = 0, _ENTER
    if state.has_fractions:
        list_all_rows(space)
        stack[0, 1] = _REROUTE
    while depth:
        top = stack[depth - 1]
        index, step, node = top[0], top[1], space.nodes[top[0]]
        if node.n_branches == 0:
            space.node_errors[index] = estimated_errors(node.weight, node.errors, space.options)
            hold_sums(space, index, add_span(space, space.spans[index], 0))
            depth -= 1
        elif step != _DECIDE:
            top[1], top[2], top[3] = _DECIDE, free, missing_free
            note_shortcut(space, index)
            if step == _REROUTE:
                free = route(space, index, free, missing_free)
                state.has_fractions |= space.spans[index].missing_end > missing_free
                missing_free = space.spans[index].missing_end
            space.tallies[index].held_start = state.n_held
            for child in children(node):
                stack[depth, 0], stack[depth, 1] = child, step
                depth += 1
        elif _decide(space, index, free) == KEEP:
            depth, free = depth - 1, top[2]
        else:
            top[1], free, missing_free = _REROUTE, top[2], top[3]
            state.n_held = space.tallies[index].held_start


@inline
def _decide(space: Workspace, index: int, free: int) -> int:
    node, heaviest = space.nodes[index], heaviest_child(space.nodes, space.nodes[index])
    (as_leaf, as_tree), as_branch = errors_as_leaf_and_tree(space, index), math.inf
    if space.options.subtree_raising and space.nodes[heaviest].n_branches:
        as_branch = _errors_if_raised(space, index, heaviest, free)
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
    pending, depth = space.pending, 1
    pending[0] = top
    while depth:
        depth -= 1
        index, trial = pending[depth], space.trial_spans[pending[depth]]
        if 0 < trial.end - trial.start <= _FEW_ROWS:
            index = _where_rows_part(space, index, space.rows.key[trial.start : trial.end])
            space.trial_spans[index] = trial
        node, trial = space.nodes[index], space.trial_spans[index]
        if node.n_branches == 0:
            errors += _errors_in_trial(space, index) - space.node_errors[index]
            continue
        if trial.end - trial.start > longest and not trial.is_whole:
            _merge_repeats(space, trial)
        divide(space, space.trial_spans, index, trial.start, True)
        for turn in range(node.n_branches):
            child = pending[depth] = child_in_turn(node, trial, turn)
            depth += space.trial_spans[child].end > space.trial_spans[child].start
    return errors


@inline
def _where_rows_part(space: Workspace, index: int, keys: Array) -> int:
    """Go down for as long as they all take one branch of a test that has no missing values."""
    while space.nodes[index].n_branches and not space.has_missing[space.nodes[index].column]:
        child = child_for(space, index, keys[0] >> 1)
        for key in keys[1:]:
            if child_for(space, index, key >> 1) != child:
                return index
        index = child
    return index


@inline
def _errors_in_trial(space: Workspace, leaf: int) -> float:
    n_present, tally = 0, space.tallies[leaf]
    for at in range(tally.held_start, tally.held_end):
        n_present = add_class(space, n_present, space.held.key[at], space.held.weight[at])
    weight, errors, _, _ = take_sums(space, add_span(space, space.trial_spans[leaf], n_present))
    return estimated_errors(weight, errors, space.options)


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
