"""Keep each node's rows in the order of every continuous column.

Nodes are split from the last list backwards, so the keys after a node's own are free.
"""

import numpy as np

from pcc_bench.arrays import Array, Record
from pcc_bench.jit import inline, inner
from pcc_bench.jit.lanes import compress, load, look_up_masks, store
from pcc_bench.jit.vectors import LANES, count_ones, first_lanes, lowest_one, where
from pcc_bench.tree.building.branches import both_sides
from pcc_bench.tree.building.routing import child_in_turn, split_by_sides
from pcc_bench.tree.building.workspace import NoRoomError, Workspace
from pcc_bench.tree.columns.bitmaps import clear_rows, has_bit, have_bits, set_rows
from pcc_bench.tree.columns.keys import row_of
from pcc_bench.tree.nodes import Node, children
from pcc_bench.tree.rules import has_gap


@inner
def fill_keys(space: Workspace) -> None:
    """Give the root its keys, with the classes of this tree."""
    columns, n_rows = space.layout.sorted, space.features.matrix.n_rows
    for place in range(len(space.keys)):
        keys, plain = space.keys[place], columns.keys[place]
        has_levels = place < len(columns.values)
        row_keys = columns.keys[place + columns.row_offset if has_levels else place]
        for i in range(0, n_rows, LANES):
            block, rows = load(plain, i), (load(row_keys, i) & columns.row_mask) >> 1
            ones = have_bits(space.y_bitmap, rows, first_lanes(n_rows - i)) if has_levels else 0
            store(keys, i, where(ones, block | 1, block))


@inner
def split_keys(space: Workspace, index: int, smaller_go_on: bool) -> None:
    """Deal a node's keys out to its children, once `route` has given them their rows.

    `space.row_sets[1]` holds the rows that have no value in the node's test.
    """
    node, span = space.nodes[index], space.spans[index]
    last = space.spans[child_in_turn(node, span, node.n_branches - 1)]
    if last.end + 2 * LANES > space.keys.shape[1]:
        raise NoRoomError("keys")
    if node.n_branches > 2:
        _split_in_many(space, node, span)
    elif len(space.side_of_key):
        _split_by_table(space, span, last, smaller_go_on)
    else:
        _split_by_bitmap(space, span, last, smaller_go_on)


@inline
def _split_by_table(space: Workspace, span: Record, second: Record, goes_on: bool) -> None:
    table, sides, start, size = space.side_of_key, space.sides, span.start, span.end - span.start
    for key in space.rows.key[start : second.start]:
        table[key] = both_sides(1, 0)
    for key in space.rows.key[second.start : second.end]:
        table[key] = both_sides(has_bit(space.row_sets[1], key >> 1), 1)
    last = (size - 1) // LANES
    lanes, row_mask = first_lanes(size - last * LANES), space.layout.sorted.row_mask
    for place in range(len(space.keys)):
        keys = space.keys[place]
        for i in range(last + 1):
            sides[i] = look_up_masks(table, keys, start + i * LANES, row_mask)
        sides[last] &= both_sides(lanes, lanes)
        _apply_sides(keys, start, size, sides, space.spare.key, goes_on)


@inline
def _split_by_bitmap(space: Workspace, span: Record, second: Record, goes_on: bool) -> None:
    columns, sides, spare = space.layout.sorted, space.sides, space.spare.key
    start, size, has_missing = span.start, span.end - span.start, span.missing_end > 0
    in_second, in_both = space.row_sets[0], space.row_sets[1]
    set_rows(in_second, space.rows.key[second.start : second.end])
    for place in range(len(columns.values)):
        row_keys = space.keys[place + columns.row_offset]
        for i in range((size + LANES - 1) // LANES):
            rows = (load(row_keys, start + i * LANES) & columns.row_mask) >> 1
            lanes = first_lanes(size - i * LANES)
            back = have_bits(in_second, rows, lanes)
            shared = have_bits(in_both, rows, back) if has_missing else 0
            sides[i] = both_sides(lanes ^ back | shared, back)
        _apply_sides(row_keys, start, size, sides, spare, goes_on)
        if columns.row_offset:
            _apply_sides(space.keys[place], start, size, sides, spare, goes_on)
    clear_rows(in_second, space.rows.key[second.start : second.end])


@inline
def _apply_sides(
    keys: Array, start: int, size: int, sides: Array, spare: Array, keep_back: bool
) -> None:
    if not keep_back:
        to = start
        for i in range((size + LANES - 1) // LANES):
            front = sides[i] & 2**LANES - 1
            store(keys, to, compress(load(keys, start + i * LANES), front))
            to += count_ones(front)
        return
    n_front, n_back = split_by_sides(keys, start, size, sides, spare)
    for i in range(0, n_back, LANES):
        store(keys, start + n_front + i, load(spare, i))


@inner
def _split_in_many(space: Workspace, node: Node, span: Record) -> None:
    columns, cursor, branch_of_row = space.layout.sorted, space.branch_cursor, space.branches
    for child in children(node):
        for key in space.rows.key[space.spans[child].start : space.spans[child].end]:
            branch_of_row[key >> 1] = child - node.first_child
    end = space.spans[child_in_turn(node, span, node.n_branches - 1)].end
    for place in range(len(space.keys)):  # the levels first, as they need the rows unmoved
        keys = space.keys[place, span.start : end]
        row_place = place + columns.row_offset if place < len(columns.values) else place
        row_keys = space.keys[row_place, span.start : span.end]
        for branch in range(node.n_branches):
            cursor[branch] = space.spans[node.first_child + branch].start - span.start
        for i in range(len(row_keys)):
            row = row_of(columns, row_keys[i])
            if not has_bit(space.row_sets[1], row):
                _append(space, branch_of_row[np.uint64(row)], keys[i])
                continue
            for branch in range(node.n_branches):
                if space.spans[node.first_child + branch].share > 0:
                    _append(space, branch, keys[i])
        for i in range(len(keys)):
            keys[i] = space.spare.key[i]


@inline
def _append(space: Workspace, branch: int, key: int) -> None:
    space.spare.key[np.uint64(space.branch_cursor[np.uint64(branch)])] = key
    space.branch_cursor[np.uint64(branch)] += 1


@inline
def neighbours(space: Workspace, place: int, at: int) -> tuple[float, float]:
    """The values of a column's keys `at` − 1 and `at`."""
    columns = space.layout.sorted
    row_keys, values = space.keys[place + columns.row_offset], columns.values[place]
    lower, upper = row_of(columns, row_keys[at - 1]), row_of(columns, row_keys[at])
    return values[np.uint64(lower)], values[np.uint64(upper)]


@inline
def cuts_before(space: Workspace, place: int, first: int, lanes: int) -> int:
    """Those of `lanes`, a mask over the keys from `first` on, with room for a cut before them."""
    columns, keys = space.layout.sorted, space.keys[np.uint64(place)]
    shift = columns.level_shift
    rise = (load(keys, first) >> shift) - (load(keys, first - 1) >> shift)
    cuts: int = (rise >= columns.sure_gap[np.uint64(place)]) & lanes
    unsure = (rise > columns.no_gap) & lanes ^ cuts
    return cuts | _cuts_by_value(space, place, first, unsure) if unsure else cuts


@inner
def _cuts_by_value(space: Workspace, place: int, first: int, lanes: int) -> int:
    cuts = 0
    while lanes:
        lower, upper = neighbours(space, place, first + lowest_one(lanes))
        cuts |= has_gap(lower, upper) << lowest_one(lanes)
        lanes &= lanes - 1
    return cuts
