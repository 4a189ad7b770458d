"""Divide a node's rows among its children.

The children's lists lie end to end, the largest child's first. If no row has a missing value in
the test, they take the place of the node's list. Otherwise they are longer than it, since such a
row enters every branch with a share of its weight.
"""

import numpy as np

from pcc_bench.arrays import Array, Floats, Record
from pcc_bench.jit import inline, inner
from pcc_bench.jit.lanes import compress, load, store
from pcc_bench.jit.vectors import LANES, count_ones
from pcc_bench.tree.building.branches import find_branches, find_sides
from pcc_bench.tree.building.classes import weigh
from pcc_bench.tree.building.workspace import NoRoomError, Workspace
from pcc_bench.tree.nodes import Node, children
from pcc_bench.tree.rules import EPSILON, exceeds


@inline
def child_in_turn(node: Node, span: Record, turn: int) -> int:
    """The children in the order of their lists."""
    child: int = span.largest + turn
    return child - node.n_branches if child >= node.first_child + node.n_branches else child


@inner
def list_all_rows(space: Workspace) -> None:
    """Give the root its rows."""
    root, weights, keys = space.spans[0], space.features.weights, space.rows.key
    root.start, root.end, root.is_whole = 0, len(weights), not space.layout.has_weights
    for row in range(len(weights)):
        keys[row] = 2 * row + (space.y[row] & 1)
    if space.layout.has_weights:
        for row in range(len(weights)):
            space.rows.weight[row] = weights[row]


@inner
def route(space: Workspace, index: int, free: int, missing_free: int) -> int:
    """Divide a node's rows and weigh its children. Lists that grow are written from `free` on.

    The rows with a missing value are listed from `missing_free` on. Return the next free place.
    """
    node, span = space.nodes[index], space.spans[index]
    span.missing_start = span.missing_end = missing_free
    free = divide(space, space.spans, index, free, False)
    can_subtract = span.is_whole and span.missing_end == span.missing_start
    largest, tally = space.nodes[span.largest], space.tallies[index]
    weight, positives, of_majority = node.weight, node.positives, node.weight - node.errors
    for turn in range(1, node.n_branches):
        child = child_in_turn(node, span, turn)
        of_majority -= weigh(space, child, tally.majority)
        weight -= space.nodes[child].weight
        positives -= space.nodes[child].positives
    if can_subtract and of_majority >= tally.runner_up:
        largest.weight, largest.errors, largest.positives = weight, weight - of_majority, positives
        space.tallies[span.largest] = tally
    else:
        weigh(space, span.largest, 0)
    return free


@inner
def divide(space: Workspace, spans: Array, index: int, free: int, is_trial: bool) -> int:
    """Fill the children's `spans`. In a trial, the rows come on top of those in `space.spans`."""
    node, span = space.nodes[index], spans[index]
    if span.is_whole and node.n_branches == 2 and not space.has_missing[node.column]:
        _divide_in_two(space, spans, node, span)
        return free
    keys, weights = space.rows.key[span.start : span.end], space.rows.weight[span.start : span.end]
    if span.is_whole:
        weights[:] = 1
    find_branches(space, node, keys)
    n_missing = _find_shares(space, spans, node, weights, is_trial)
    own = space.spans[index]
    n_own = own.missing_end - own.missing_start if is_trial else 0
    start = free if n_missing + n_own else span.start
    if n_missing and not is_trial:
        _keep_missing(space, node, span, n_missing)
    end = _place_children(space, spans, node, span, start, n_own)
    _deal(space, node, keys, weights)
    if is_trial:
        _add_changed_shares(space, node, own)
    _copy_keys(space.spare.key, space.rows.key, start, end - start)
    copied, spare = space.rows.weight[start:end], space.spare.weight
    for i in range(len(copied)):
        copied[i] = spare[i]
    return max(free, end)


@inline
def split_by_sides(
    keys: Array, start: int, size: int, sides: Array, spare: Array
) -> tuple[int, int]:
    """Keep the front keys in place and put the back ones in `spare`. Return their numbers."""
    n_front = n_back = 0
    for i in range((size + LANES - 1) // LANES):
        block = load(keys, start + i * LANES)
        front, back = sides[i] & 2**LANES - 1, sides[i] >> LANES
        store(keys, start + n_front, compress(block, front))
        store(spare, n_back, compress(block, back))
        n_front, n_back = n_front + count_ones(front), n_back + count_ones(back)
    return n_front, n_back


@inline
def _copy_keys(source: Array, keys: Array, start: int, count: int) -> None:
    """Copy `source[:count]` to `keys[start:]`, and change nothing after it."""
    following = load(keys, start + count)
    for i in range(0, count, LANES):
        store(keys, start + i, load(source, i))
    store(keys, start + count, following)


@inner
def _divide_in_two(space: Workspace, spans: Array, node: Node, span: Record) -> None:
    keys, spare, start, end = space.rows.key, space.spare.key, span.start, span.end
    largest = find_sides(space, node, keys[start:end])
    following = load(keys, end)
    n_front, n_back = split_by_sides(keys, start, end - start, space.sides, spare)
    middle = start + max(n_front, n_back)
    if n_front < n_back:
        largest = 1 - largest
        _copy_keys(keys[start:], spare, n_back, n_front)
        _copy_keys(spare, keys, start, end - start)
    else:
        _copy_keys(spare, keys, middle, n_back)
    store(keys, end, following)
    span.largest = node.first_child + largest
    first, second = spans[span.largest], spans[node.first_child + 1 - largest]
    first.start, first.end, first.is_whole = start, middle, True
    second.start, second.end, second.is_whole = middle, end, True


@inner
def _find_shares(
    space: Workspace, spans: Array, node: Node, weights: Floats, is_trial: bool
) -> int:
    """Sum the weight and rows of each branch, and return the number of missing values."""
    known, shares, sizes = space.branch_sums[0], space.branch_sums[1], space.branch_cursor
    for branch in range(node.n_branches + 1):
        known[branch], sizes[branch] = 0, 0
    all_known = 0.0
    for i in range(len(weights)):
        branch = space.branches[i]
        known[branch] += weights[i]
        sizes[branch] += 1
        all_known += weights[i] if branch < node.n_branches else 0.0
    if is_trial and space.has_missing[node.column]:
        for branch in range(node.n_branches):
            known[branch] += space.spans[node.first_child + branch].known
            all_known += space.spans[node.first_child + branch].known
    for branch in range(node.n_branches):
        share = known[branch] / all_known if all_known >= EPSILON else 1 / node.n_branches
        span = spans[node.first_child + branch]
        span.known = known[branch]
        span.share = shares[branch] = share if exceeds(share, 0.0) else 0.0
    return int(sizes[node.n_branches])


@inner
def _keep_missing(space: Workspace, node: Node, span: Record, count: int) -> None:
    if span.missing_end + count > len(space.missing.key):
        raise NoRoomError("rows")
    for i in range(span.end - span.start):
        if space.branches[i] == node.n_branches:
            space.missing.key[span.missing_end] = space.rows.key[span.start + i]
            space.missing.weight[span.missing_end] = space.rows.weight[span.start + i]
            span.missing_end += 1


@inner
def _place_children(
    space: Workspace, spans: Array, node: Node, span: Record, start: int, n_own: int
) -> int:
    """Turn the branches' sizes into cursors within `space.spare`. Return where the lists end."""
    cursor, span.largest, end = space.branch_cursor, node.first_child, start
    for child in children(node):
        if spans[child].known > spans[span.largest].known:
            span.largest = child
    for turn in range(node.n_branches):
        child = child_in_turn(node, span, turn)
        own, branch = spans[child], child - node.first_child
        n_added = cursor[node.n_branches] if own.share > 0 else 0
        n_added += n_own if own.share != space.spans[child].share else 0
        own.start, own.end = end, end + cursor[branch] + n_added
        own.is_whole = span.is_whole and n_added == 0
        cursor[branch], end = end - start, own.end
    if end + 2 * LANES > len(space.rows.key):
        raise NoRoomError("rows")
    return end


@inner
def _deal(space: Workspace, node: Node, keys: Array, weights: Floats) -> None:
    shares = space.branch_sums[1]
    for i in range(len(keys)):
        if space.branches[i] < node.n_branches:
            _append(space, space.branches[i], keys[i], weights[i])
            continue
        for branch in range(node.n_branches):
            if shares[branch] > 0:
                _append(space, branch, keys[i], weights[i] * shares[branch])


@inner
def _add_changed_shares(space: Workspace, node: Node, own: Record) -> None:
    """New rows change the shares, and so what each branch gets of the node's own missing rows."""
    keys = space.missing.key[own.missing_start : own.missing_end]
    weights, shares = space.missing.weight[own.missing_start :], space.branch_sums[1]
    for branch in range(node.n_branches):
        change = shares[branch] - space.spans[node.first_child + branch].share
        if change:
            for i in range(len(keys)):
                _append(space, branch, keys[i], weights[i] * change)


@inline
def _append(space: Workspace, branch: int, key: int, weight: float) -> None:
    at = space.branch_cursor[np.uint64(branch)]
    space.spare.key[np.uint64(at)], space.spare.weight[np.uint64(at)] = key, weight
    space.branch_cursor[np.uint64(branch)] = at + 1
