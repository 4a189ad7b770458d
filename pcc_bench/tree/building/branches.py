"""Find the branch that each row takes in a node's test."""

import math

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.jit import inline, inner
from pcc_bench.jit.lanes import filled, gather, load, store
from pcc_bench.jit.vectors import LANES, first_lanes, lowest_one, where
from pcc_bench.tree.building.workspace import Workspace
from pcc_bench.tree.columns.bitmaps import has_bit, have_bits, listed_in, set_bit
from pcc_bench.tree.columns.layout import NUMERIC_PAIR, SORTED
from pcc_bench.tree.matrix import cell
from pcc_bench.tree.nodes import Node, branch_of
from pcc_bench.tree.rules import EPSILON

_LOOKUP_COST = 8  # of a row, in steps along a column's entries


@inline
def _branch_or_missing(node: Node, value: float) -> int:
    return int(node.n_branches) if math.isnan(value) else branch_of(node, value)


@inner
def find_branches(space: Workspace, node: Node, keys: Array) -> None:
    """Fill `space.branches`. A missing value gets the number after the last branch."""
    layout, column, out = space.layout, node.column, space.branches
    if column >= len(layout.kind):
        bitmap = space.inputs.bitmaps[column - len(layout.kind)]
        for i in range(0, len(keys), LANES):
            ones = listed_in(bitmap, keys, i)
            store(out, i, where(ones, filled(np.uint32(1)), 0))
    elif layout.kind[column] == SORTED:
        values = layout.sorted.values[layout.sorted.place[column]]
        for i in range(0, len(keys), LANES):
            value = gather(values, load(keys, i) >> 1, first_lanes(len(keys) - i))
            known = where(value - node.threshold < EPSILON, filled(np.uint32(0)), 1)
            store(out, i, where(value == value, known, 2))
    else:
        _look_up_marked(space, node, keys)


@inline
def _look_up_marked(space: Workspace, node: Node, keys: Array) -> None:
    marks, column, out = space.layout.marks, node.column, space.branches
    bitmap = marks.bits[marks.start[column] : marks.start[column + 1] + LANES]
    usual = filled(np.uint32(branch_of(node, space.features.entries.default[column])))
    for i in range(0, len(keys), LANES):
        store(out, i, usual)
        rows = load(keys, i) >> 1 & marks.mask[column]
        marked = have_bits(bitmap, rows, first_lanes(len(keys) - i))
        while marked:
            at = np.uint64(i + lowest_one(marked))
            out[at] = _branch_or_missing(node, cell(space.features.matrix, keys[at] >> 1, column))
            marked &= marked - 1


@inner
def find_sides(space: Workspace, node: Node, keys: Array) -> int:
    """Fill `space.sides` for a test of two branches and no missing values.

    Return the branch that goes to the front, which is that of the default value.
    """
    layout, entries, column = space.layout, space.features.entries, node.column
    if column >= len(layout.kind):
        _sides_from_set(space.inputs.bitmaps[column - len(layout.kind)], keys, space.sides)
        return 0
    front, marks = branch_of(node, entries.default[column]), layout.marks
    if layout.kind[column] <= NUMERIC_PAIR and marks.mask[column] >= space.features.matrix.n_rows:
        # There are two values, and no rows share a mark, so the marks tell all.
        bitmap = marks.bits[marks.start[column] : marks.start[column + 1] + LANES]
        _sides_from_set(bitmap, keys, space.sides)
    elif layout.kind[column] != SORTED and _are_entries_quicker(space, column, len(keys)):
        _sides_from_entries(space, node, front, keys)
    else:
        find_branches(space, node, keys)
        for i in range(0, len(keys), LANES):
            lanes = first_lanes(len(keys) - i)
            back = (load(space.branches, i) != front) & lanes
            space.sides[np.uint64(i // LANES)] = both_sides(lanes ^ back, back)
    return front


@inline
def both_sides(front: int, back: int) -> int:
    """Two masks of lanes, as one element of `space.sides`."""
    return front | back << LANES


@inline
def _are_entries_quicker(space: Workspace, column: int, size: int) -> bool:
    start = space.features.entries.start
    n_entries = start[column + 1] - start[column]
    n_marked = size * n_entries // space.features.matrix.n_rows
    return bool(n_entries + len(space.y_bitmap) // 8 < _LOOKUP_COST * n_marked + size // 4)


@inline
def _sides_from_entries(space: Workspace, node: Node, front: int, keys: Array) -> None:
    entries, bitmap = space.features.entries, space.row_sets[0]
    for at in range(entries.start[node.column], entries.start[node.column + 1]):
        if branch_of(node, entries.value[np.uint64(at)]) != front:
            set_bit(bitmap, entries.row[np.uint64(at)])
    _sides_from_set(bitmap, keys, space.sides)
    bitmap[:] = 0


@inner
def _sides_from_set(going_back: Array, keys: Array, sides: Array) -> None:
    for i in range(0, len(keys), LANES):
        lanes = first_lanes(len(keys) - i)
        back = listed_in(going_back, keys, i)
        sides[np.uint64(i // LANES)] = both_sides(lanes ^ back, back)


@inline
def note_shortcut(space: Workspace, index: int) -> None:
    node, shortcut, layout = space.nodes[index], space.shortcuts[index], space.layout
    shortcut.child = 0
    if node.column < len(layout.kind) and layout.kind[node.column] != SORTED:
        default = space.features.entries.default[node.column]
        shortcut.child = node.first_child + branch_of(node, default)
        shortcut.first_bit = 32 * layout.marks.start[node.column]
        shortcut.mask = layout.marks.mask[node.column]


@inline
def child_for(space: Workspace, index: int, row: int) -> int:
    """Of a single row whose value is known, once the node's shortcut is noted."""
    shortcut, layout = space.shortcuts[np.uint64(index)], space.layout
    bit = shortcut.first_bit + (row & shortcut.mask)
    if shortcut.child and not has_bit(layout.marks.bits, bit):
        return int(shortcut.child)
    node = space.nodes[np.uint64(index)]
    if node.column >= len(layout.kind):
        value = 1.0 * has_bit(space.inputs.bitmaps[node.column - len(layout.kind)], row)
    elif layout.kind[node.column] == SORTED:
        value = layout.sorted.values[layout.sorted.place[node.column], np.uint64(row)]
    else:
        value = cell(space.features.matrix, row, node.column)
    return int(node.first_child + branch_of(node, value))
