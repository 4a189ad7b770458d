"""Grow a tree depth first.

A node's largest child inherits its histogram, less the rows of the other children. A row is
therefore only added to a histogram when it lands in a smaller child, at most log2(n) times.
"""

from pcc_bench.arrays import Record
from pcc_bench.jit import inline, inner
from pcc_bench.tree.fast.bitmaps import clear_rows, set_rows
from pcc_bench.tree.fast.histograms import (
    add_rows,
    add_weighted_row,
    clear,
    fill_root,
    in_units,
    is_counted,
    is_quicker_to_subtract,
    keep_live,
    least_branch,
    subtract_level,
)
from pcc_bench.tree.fast.node_keys import fill_keys, split_keys
from pcc_bench.tree.fast.routing import child_in_turn, route, weigh
from pcc_bench.tree.fast.splits import best_column, best_midpoint
from pcc_bench.tree.fast.workspace import NoRoomError, Workspace
from pcc_bench.tree.features import set_split
from pcc_bench.tree.nodes import children, make_leaf
from pcc_bench.tree.rules import exceeds

# How a node gets its histogram: from its parent, from its rows, or from its rows and then also
# subtracting it from the parent's, which is quicker than subtracting many rows one by one.
_INHERITS, _ADDS, _SUBTRACTS = range(3)


@inner
def grow(space: Workspace) -> int:
    """Fill `space.nodes` and return their number."""
    list_all_rows(space)
    make_leaf(space.nodes[0])
    weigh(space, 0)
    space.state[0].has_fractions = False
    if not _is_worth_splitting(space, 0):
        return 1
    fill_root(space)
    fill_keys(space)
    all_columns = space.columns[: len(space.layout.kind) + len(space.inputs.ones)]
    keep_live(space, 0, all_columns, is_counted(space, space.spans[0]))
    count, depth, stack = 1, _push(space, 0, 0, 0, _INHERITS), space.stack
    while depth:
        depth -= 1
        index, level, source = stack[depth, 0], stack[depth, 1], stack[depth, 2]
        if source != _INHERITS:
            _open_level(space, index, level, source)
        column = best_column(space, index, level)
        if column >= 0 and _split(space, index, column, count):
            count += space.nodes[index].n_branches
            depth = _hand_down(space, index, level, depth)
        else:
            _close_level(space, space.spans[index], level, column < 0)
    return count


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
def _is_worth_splitting(space: Workspace, index: int) -> bool:
    """No, if errors are too few to outnumber the rest of any leaf: collapse would undo it."""
    node = space.nodes[index]
    smallest_leaf = least_branch(space) if space.layout.is_binary else 1e-3
    return not exceeds(2 * space.options.min_leaf, node.weight) and 2 * node.errors > smallest_leaf


@inline
def _push(space: Workspace, depth: int, index: int, level: int, source: int) -> int:
    space.stack[depth, 0], space.stack[depth, 1], space.stack[depth, 2] = index, level, source
    return depth + 1


@inline
def _open_level(space: Workspace, index: int, level: int, source: int) -> None:
    levels, counted = space.levels, is_counted(space, space.spans[index])
    add_rows(space, level, space.spans[index], 1, counted)
    if source == _SUBTRACTS:
        subtract_level(space, level, counted)
    keep_live(space, level, levels.live[level - 1, : levels.n_live[level - 1]], counted)


@inner
def _close_level(space: Workspace, span: Record, level: int, has_its_rows: bool) -> None:
    """Leave the level's histogram empty. That of level 0 is overwritten by the next root."""
    if level > 0 and has_its_rows and is_quicker_to_subtract(space, span):
        add_rows(space, level, span, -1, is_counted(space, span))
    elif level > 0:
        clear(space, level, is_counted(space, span))


@inline
def _split(space: Workspace, index: int, column: int, first_child: int) -> bool:
    node, span = space.nodes[index], space.spans[index]
    set_split(space.features, node, column, best_midpoint(space, column), first_child)
    if first_child + node.n_branches > len(space.nodes):
        raise NoRoomError("nodes")
    route(space, index, span.start, 0)
    space.state[0].has_fractions |= span.missing_end > 0
    for child in children(node):
        make_leaf(space.nodes[child])
    if node.n_branches == 2 and not exceeds(node.weight, space.nodes[span.largest].weight):
        make_leaf(node)  # the threshold's tolerance has put every row on one side of the cut
    return bool(node.n_branches)


@inner
def _hand_down(space: Workspace, index: int, level: int, depth: int) -> int:
    """Stack the children that need splitting, the largest below the others."""
    node, span, first = space.nodes[index], space.spans[index], depth
    missing = space.missing.key[: span.missing_end]
    if _is_worth_splitting(space, span.largest):
        depth = _push(space, depth, span.largest, level, _INHERITS)
        can_inherit = not _refill_if_kind_changes(space, span, level)
    else:
        can_inherit = False
        _close_level(space, span, level, len(missing) == 0)
    set_rows(space.row_sets[1], missing)
    counted, first_smaller = is_counted(space, span), depth
    for turn in range(1, node.n_branches):
        child = child_in_turn(node, span, turn)
        own, goes_on = space.spans[child], _is_worth_splitting(space, child)
        is_alike = len(missing) == 0 and is_counted(space, own) == counted
        subtracts = can_inherit and goes_on and is_alike and not is_quicker_to_subtract(space, own)
        if goes_on:
            depth = _push(space, depth, child, level + 1, _SUBTRACTS if subtracts else _ADDS)
        if can_inherit and not subtracts:
            add_rows(space, level, own, -1, counted)
    if can_inherit:
        _shrink_missing_rows(space, span, level)
    if depth > first and len(space.keys):
        split_keys(space, index, depth > first_smaller)
    clear_rows(space.row_sets[1], missing)
    return depth


@inline
def _refill_if_kind_changes(space: Workspace, span: Record, level: int) -> bool:
    """A counted histogram cannot hold fractions, and a weighted one is laid out otherwise."""
    largest, counted = space.spans[span.largest], is_counted(space, span)
    if counted == is_counted(space, largest) and not (counted and span.missing_end):
        return False
    for label in range(space.n_classes):  # level 0 may still hold the last tree's sums
        space.levels.histogram[level, label][:] = 0
    add_rows(space, level, largest, 1, is_counted(space, largest))
    return True


@inline
def _shrink_missing_rows(space: Workspace, span: Record, level: int) -> None:
    """Leave the largest child its share of each row that has no value in the test."""
    missing, share = space.missing, space.spans[span.largest].share
    for i in range(span.missing_end):
        change = in_units(space, missing.weight[i] * share) - in_units(space, missing.weight[i])
        add_weighted_row(space, level, missing.key[i] >> 1, change)
