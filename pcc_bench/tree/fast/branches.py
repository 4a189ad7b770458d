"""Find the branch that each row takes in a node's test."""

import math

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.jit import inline, inner
from pcc_bench.jit.lanes import filled, first_lanes, gather, load, lowest_one, store
from pcc_bench.jit.vectors import LANES, where
from pcc_bench.tree.fast.bitmaps import has_bit, have_bits, listed_in, set_bit
from pcc_bench.tree.fast.layout import NUMERIC_PAIR, SORTED
from pcc_bench.tree.fast.workspace import Workspace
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
        if marks.mask[column] >= space.features.matrix.n_rows:
            marked = listed_in(bitmap, keys, i)
        else:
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
    if _marks_tell_all(space, column):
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
def _marks_tell_all(space: Workspace, column: int) -> bool:
    """In a column of two values and no gaps, if no rows share a mark."""
    is_exact = space.layout.marks.mask[column] >= space.features.matrix.n_rows
    return bool(is_exact and space.kind[column] <= NUMERIC_PAIR)


@inline
def in_second_branch(space: Workspace, node: Node, keys: Array, rows: int) -> int:
    """Those of `rows`, a mask over `keys`, in a test of two branches and no missing values."""
    layout, column, mask = space.layout, node.column, 0
    if column >= len(layout.kind):
        bitmap, flip = space.inputs.bitmaps[column - len(layout.kind)], 0
    elif _marks_tell_all(space, column):
        start = layout.marks.start
        bitmap = layout.marks.bits[start[column] : start[column + 1] + LANES]
        flip = -branch_of(node, space.features.entries.default[column])
    else:
        find_branches(space, node, keys)
        for i in range(0, len(keys), LANES):
            mask |= (load(space.branches, i) != 0) << i
        return mask & rows
    left = rows
    while left:
        at = lowest_one(left)
        mask |= has_bit(bitmap, keys[np.uint64(at)] >> 1) << at
        left &= left - 1
    return (mask ^ flip) & rows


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
