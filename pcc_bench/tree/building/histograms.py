"""Keep the histogram of a node, and the list of the columns that can still split it.

A counted node has one histogram, whose slots pack two counts: the rows, and above them the
positives. A weighted node has a histogram for each class, in `space.units`.
"""

import numpy as np

from pcc_bench.arrays import Array, Bits, Record
from pcc_bench.jit import inline, inner
from pcc_bench.jit.lanes import compress, gather, load, store
from pcc_bench.jit.vectors import LANES, count_ones, first_lanes, lowest_one
from pcc_bench.tree.building.workspace import Workspace
from pcc_bench.tree.columns.bitmaps import has_bit, pack_bits
from pcc_bench.tree.columns.layout import SORTED, column_slot
from pcc_bench.tree.rules import BRANCH_CAP, EPSILON

ONE_POSITIVE = 1 << 32


@inline
def is_counted(space: Workspace, span: Record) -> bool:
    return bool(span.is_whole and space.n_classes == 2)


@inline
def in_units(space: Workspace, weight: float) -> int:
    """Never 0, since even the least part of a row makes its value a place to cut."""
    return max(int(weight * space.units), 1)


@inner
def add_input(space: Workspace, label: int, values: Bits) -> None:
    """Let every later tree of this workspace test `label`."""
    inputs, slot = space.inputs, column_slot(space.layout, len(space.layout.kind) + label)
    space.state[0].n_inputs += 1
    for row in range(len(values)):
        space.y[row] = values[row]
    pack_bits(space.y, inputs.bitmaps[label])
    for word in range(len(space.y) // 32):
        bits = np.int64(inputs.bitmaps[label, word])
        inputs.ones[label] += count_ones(bits)
        while bits:
            row = 32 * word + lowest_one(bits)
            inputs.in_row[inputs.n_in_row[row], row] = slot
            inputs.n_in_row[row] += 1
            bits &= bits - 1


@inline
def _add_row(space: Workspace, histogram: Array, row: int, amount: int) -> None:
    slots, inputs, at = space.layout.slots, space.inputs, np.uint64(row)
    own = slots.slot[slots.row_start[at] : slots.row_start[at + np.uint64(1)]]
    for i in range(len(own) // 4):  # the compiler unrolls nothing
        histogram[own[4 * i]] += amount
        histogram[own[4 * i + 1]] += amount
        histogram[own[4 * i + 2]] += amount
        histogram[own[4 * i + 3]] += amount
    for slot in own[len(own) & -4 :]:
        histogram[slot] += amount
    for j in range(inputs.n_in_row[at]):
        histogram[inputs.in_row[j, at]] += amount


@inner
def add_weighted_row(space: Workspace, level: int, row: int, amount: int) -> None:
    histogram = space.levels.histogram[level, space.y[np.uint64(row)]]
    _add_row(space, histogram, row, amount)
    histogram[np.uint64(space.all_rows_slot)] += amount


@inner
def add_rows(space: Workspace, level: int, span: Record, sign: int, counted: bool) -> None:
    """Add or subtract the span's rows, apart from those in `space.row_sets[1]`."""
    keys, weights = space.rows.key[span.start : span.end], space.rows.weight[span.start :]
    if counted:
        histogram = space.levels.histogram[level, 0]
        for key in keys:
            _add_row(space, histogram, key >> 1, sign * (1 + ONE_POSITIVE * (key & 1)))
        return
    for i in range(len(keys)):
        if not has_bit(space.row_sets[1], keys[i] >> 1):
            amount = in_units(space, 1.0 if span.is_whole else weights[i])
            add_weighted_row(space, level, keys[i] >> 1, sign * amount)


@inner
def clear(space: Workspace, level: int, counted: bool) -> None:
    for label in range(1 if counted else space.n_classes):
        histogram = space.levels.histogram[level, label]
        if counted or histogram[space.all_rows_slot]:
            histogram[:] = 0


@inner
def subtract_level(space: Workspace, level: int, counted: bool) -> None:
    """Take a level's histogram out of that of the level before."""
    histograms = space.levels.histogram
    for label in range(1 if counted else space.n_classes):
        own, parents = histograms[level, label], histograms[level - 1, label]
        if counted or own[space.all_rows_slot]:
            for slot in range(0, space.all_rows_slot + 1, LANES):
                store(parents, slot, load(parents, slot) - load(own, slot))


@inline
def is_quicker_to_subtract(space: Workspace, span: Record) -> bool:
    """Row by row, than to go through the whole histogram."""
    slots_per_row = len(space.layout.slots.slot) // space.features.matrix.n_rows + 1
    return bool(8 * (span.end - span.start) * slots_per_row < space.all_rows_slot)


@inner
def fill_root(space: Workspace) -> None:
    """Unless rows have weights, only those outside the commonest class are visited."""
    histograms, root = space.levels.histogram[0], space.spans[0]
    if is_counted(space, root):
        _count_all_rows(space, histograms[0], 1)
        for word in range(len(space.y) // 32):
            bits = np.int64(space.y_bitmap[word])
            while bits:
                _add_row(space, histograms[0], 32 * word + lowest_one(bits), ONE_POSITIVE)
                bits &= bits - 1
        return
    commonest = space.tallies[0].majority
    for label in range(space.n_classes):
        histograms[label][:] = 0
    if not root.is_whole:
        add_rows(space, 0, root, 1, False)
        return
    for row in range(root.end):
        if space.y[row] != commonest:
            add_weighted_row(space, 0, row, in_units(space, 1.0))
    rest = histograms[commonest]
    _count_all_rows(space, rest, in_units(space, 1.0))
    rest[space.all_rows_slot] = root.end * in_units(space, 1.0)
    for label in range(space.n_classes):
        if label != commonest:
            other = histograms[label]
            for slot in range(len(rest)):
                rest[slot] -= other[slot]


@inner
def _count_all_rows(space: Workspace, histogram: Array, amount: int) -> None:
    root, per_column = space.layout.slots.root, space.layout.slots.per_column
    for slot in range(len(root)):
        histogram[slot] = amount * root[slot]
    of_labels = histogram[len(root) :]
    of_labels[:] = 0
    for label in range(len(space.inputs.ones)):
        of_labels[per_column * label] = amount * space.inputs.ones[label]


@inline
def least_branch(space: Workspace) -> int:
    """A column with less weight off its default splits neither this node nor any below it."""
    return min(space.options.min_leaf, BRANCH_CAP)


@inner
def keep_live(space: Workspace, level: int, parents_level: int, counted: bool) -> None:
    """List those of the parent's columns that can still split the level's node."""
    layout, histograms, live = space.layout, space.levels.histogram[level], space.levels.live[level]
    least = least_branch(space) if counted else in_units(space, least_branch(space) - 2 * EPSILON)
    columns, count = space.levels.live[parents_level, : space.levels.n_live[parents_level]], 0
    for i in range(0, len(columns), LANES):
        block, lanes = load(columns, i), first_lanes(len(columns) - i)
        slots = block * layout.slots.per_column + len(layout.bins.value)
        off_default = gather(histograms[0], slots, lanes)
        if counted:
            off_default = off_default & ONE_POSITIVE - 1
        for label in range(1, 1 if counted else space.n_classes):
            if histograms[label, space.all_rows_slot]:
                off_default += gather(histograms[label], slots, lanes)
        kept = off_default >= least
        if len(space.keys):
            kept |= gather(space.kind, block, lanes) == SORTED
        store(live, count, compress(block, kept))
        count += count_ones(kept)
    space.levels.n_live[level] = count
