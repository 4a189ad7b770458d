"""Grow a tree depth first.

A node's largest child inherits its histogram, less the rows of the other children. A row is
therefore only added to a histogram when it lands in a smaller child, at most log2(n) times.
"""

import math

from pcc_bench.arrays import Array, Record
from pcc_bench.jit import inline, inner
from pcc_bench.jit.lanes import filled, gather, load, total
from pcc_bench.jit.parts import call_part
from pcc_bench.jit.vectors import LANES, count_ones, first_lanes, lowest_one, where
from pcc_bench.tree.building.classes import weigh
from pcc_bench.tree.building.histograms import (
    add_rows,
    add_weighted_row,
    clear,
    fill_root,
    in_units,
    is_counted,
    is_quicker_to_subtract,
    least_branch,
    subtract_level,
)
from pcc_bench.tree.building.node_keys import fill_keys, neighbours, split_keys
from pcc_bench.tree.building.routing import child_in_turn, list_all_rows, route
from pcc_bench.tree.building.workspace import NoRoomError, Workspace
from pcc_bench.tree.columns.bitmaps import clear_rows, set_rows
from pcc_bench.tree.columns.features import set_split
from pcc_bench.tree.columns.layout import SORTED
from pcc_bench.tree.nodes import children, make_leaf
from pcc_bench.tree.rules import EPSILON, GAIN_SLACK, UNUSABLE, exceeds, midpoint

# How a node gets its histogram: from its parent, from its rows, or from its rows and then also
# subtracting it from the parent's, which is quicker than subtracting many rows one by one.
_INHERITS, _ADDS, _SUBTRACTS = range(3)


@inner
def grow(space: Workspace) -> int:
    """Fill `space.nodes` and return their number."""
    list_all_rows(space)
    make_leaf(space.nodes[0])
    weigh(space, 0, 0)
    space.state[0].has_fractions = False
    if not _is_worth_splitting(space, 0):
        return 1
    fill_keys(space)
    count, depth, stack = 1, _push(space, 0, 0, 0, _ADDS), space.stack
    while depth:
        depth -= 1
        index, level, source = stack[depth, 0], stack[depth, 1], stack[depth, 2]
        if source != _INHERITS and space.has_histograms:
            _open_level(space, index, level, source)
        column = _best_column(space, index, level, level if source == _INHERITS else level - 1)
        if column >= 0 and _split(space, index, column, count):
            count += space.nodes[index].n_branches
            depth = _hand_down(space, index, level, depth)
        else:
            _close_level(space, space.spans[index], level, column < 0)
    return count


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
    if level == 0:
        fill_root(space)
        return
    counted = is_counted(space, space.spans[index])
    add_rows(space, level, space.spans[index], 1, counted)
    if source == _SUBTRACTS:
        subtract_level(space, level, counted)


@inner
def _close_level(space: Workspace, span: Record, level: int, has_its_rows: bool) -> None:
    """Leave the level's histogram empty. That of level 0 is overwritten by the next root."""
    if level == 0 or not space.has_histograms:
        return
    if has_its_rows and is_quicker_to_subtract(space, span):
        add_rows(space, level, span, -1, is_counted(space, span))
    else:
        clear(space, level, is_counted(space, span))


@inline
def _split(space: Workspace, index: int, column: int, first_child: int) -> bool:
    node, span = space.nodes[index], space.spans[index]
    set_split(space.features, node, column, _best_midpoint(space, column), first_child)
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
        can_inherit = space.has_histograms and not _refill_if_kind_changes(space, span, level)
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


@inner
def _best_column(space: Workspace, index: int, level: int, parents_level: int) -> int:
    """The column of best gain ratio among those of at least average gain, or -1."""
    state, counted = space.state[0], is_counted(space, space.spans[index])
    scorer = state.counted_scorer if counted else state.other_scorer
    n_live = call_part(scorer, (space, index, level, parents_level))
    live, scores = space.levels.live[level, :n_live], space.scores
    least_gain = _mean_gain(space, live) - GAIN_SLACK * space.nodes[index].weight
    chosen, ratio_to_beat = -1, EPSILON
    for i in range(0, len(live), LANES):
        gains, split_infos = load(scores.gain, i), load(scores.split_info, i)
        contenders = (gains >= least_gain) & (gains >= split_infos * ratio_to_beat)
        contenders &= (split_infos >= EPSILON) & first_lanes(len(live) - i)
        while contenders:
            at = i + lowest_one(contenders)
            gain, split_info = scores.gain[at], scores.split_info[at]
            if gain >= ratio_to_beat * split_info:
                chosen, ratio_to_beat = live[at], gain / split_info + EPSILON
            contenders &= contenders - 1
    return chosen


@inline
def _best_midpoint(space: Workspace, column: int) -> float:
    """Scoring leaves that of a SORTED column out, since it would have to read two values."""
    if space.kind[column] != SORTED:
        return float(space.scores.midpoint[column])
    place = space.layout.sorted.place[column]
    return midpoint(*neighbours(space, place, space.scores.cut_before[column]))


@inline
def _mean_gain(space: Workspace, live: Array) -> float:
    """Of the usable columns that are not many-valued; infinite if there are none."""
    is_averaged, sums, count = space.is_averaged[min(space.state[0].n_inputs, 1)], filled(0.0), 0
    for i in range(0, len(live), LANES):
        gains = load(space.scores.gain, i)
        averaged = (gains > UNUSABLE) & first_lanes(len(live) - i)
        if space.has_many_valued:
            averaged = gather(is_averaged, load(live, i), averaged) != 0
        sums += where(averaged, gains, 0.0)
        count += count_ones(averaged)
    return total(sums) / count if count else math.inf
