"""How each column is held: in the slots of a histogram, or as sorted keys.

A histogram has a slot for each bin, which sums the rows with one value of one column. Then each
column, feature or label, has a slot for all its rows that are known and off its default value.
In a fold with missing values, the slot after that one is for the column's missing rows.
"""

from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats
from pcc_bench.jit import inline, inner, kernel
from pcc_bench.jit.references import by_reference
from pcc_bench.jit.vectors import LANES
from pcc_bench.tree.columns.bitmaps import set_bit
from pcc_bench.tree.columns.entries import Entries
from pcc_bench.tree.columns.features import Features
from pcc_bench.tree.columns.keys import SortedColumns, code_column
from pcc_bench.tree.columns.team import Team, cursors, offsets
from pcc_bench.tree.rules import MIN_GAP, midpoint

NOMINAL_PAIR = 0  # two values: the column's slot says all
NUMERIC_PAIR = 1
NOMINAL_BINS = 2
NUMERIC_BINS = 3
SORTED = 4  # so many values that a walk over a node's rows beats one over the bins
CONSTANT = 5

_MOST_DENSE_BINS = 32  # a column with more is SORTED if a quarter of its rows are entries
_MOST_BINS = 4096
_MARKS_PER_ENTRY = 256  # at most twice this, which keeps the marks' memory linear


class Bins(NamedTuple):
    start: Array  # column c has the bins start[c]:start[c + 1], by rising value
    default: Array  # the bin of each column's default value; its slot stays empty
    value: Floats


class Slots(NamedTuple):
    per_column: int  # 2 in a fold with missing values, or else 1
    row_start: Array  # row r adds to the slots slot[row_start[r]:row_start[r + 1]]
    slot: Array
    root: Array  # how many rows add to each slot


class Marks(NamedTuple):
    """The rows of each column's entries, which spares most searches of a sparse row.

    Row r has the bit `r & mask[c]`. In a column of few entries, several rows share a bit.
    """

    start: Array  # of each column in `bits`
    mask: Array
    bits: Array


class Layout(NamedTuple):
    kind: Array
    has_missing: Array  # by column: is any value missing?
    midpoint: Floats  # by column: between the two values of a NUMERIC_PAIR
    bins: Bins
    slots: Slots
    sorted: SortedColumns
    marks: Marks
    is_binary: bool  # no split has more than two branches that hold rows
    has_weights: bool


def lay_out(features: Features, team: Team) -> Layout:
    entries, n_rows = features.entries, features.matrix.n_rows
    kind, has_missing = _kinds(features), entries.summary["known_end"] < entries.start[1:]
    bins, per_column = _bins(entries, kind), 1 + int(has_missing.any())
    root = np.zeros(len(bins.value) + per_column * len(kind), np.int64)
    layout = Layout(
        kind,
        has_missing,
        np.zeros(len(kind)),
        bins,
        Slots(per_column, root[:0], np.empty(0, np.uint32), root),
        SortedColumns.empty(kind == SORTED, n_rows),
        _marks(np.diff(entries.start) * (kind < SORTED), n_rows),
        NOMINAL_BINS not in kind,
        bool((features.weights != 1).any()),
    )
    counts = np.zeros((team.size, n_rows), np.int64)

    def fill(thread: int, first: int, end: int) -> None:
        _fill_columns(entries, layout, first, end, counts[thread])

    team.share(fill, entries.start, ns_each=3)
    row_start, counts = cursors(counts)
    slots = Slots(per_column, row_start, np.empty(row_start[-1], np.uint32), root)
    layout = layout._replace(slots=slots)
    if len(slots.slot):
        team.share(fill, entries.start, ns_each=1)  # threads gain little: they write to one row
    return layout


def _kinds(features: Features) -> Array:
    entries, is_nominal = features.entries, features.n_values > 0
    n_distinct, n_entries = entries.summary["n_distinct"], np.diff(entries.start)
    kind = np.where(n_distinct > 1, NUMERIC_BINS, NUMERIC_PAIR).astype(np.uint32) - is_nominal
    is_dense = 4 * n_entries > features.matrix.n_rows
    kind[~is_nominal & (n_distinct > np.where(is_dense, _MOST_DENSE_BINS, _MOST_BINS))] = SORTED
    kind[n_distinct == 0] = CONSTANT
    pairs = np.flatnonzero(kind == NUMERIC_PAIR)
    values = entries.default[pairs], entries.value[entries.start[pairs]]
    kind[pairs[np.minimum(*values) + MIN_GAP >= np.maximum(*values)]] = CONSTANT
    return kind


def _bins(entries: Entries, kind: Array) -> Bins:
    is_binned = (kind == NOMINAL_BINS) | (kind == NUMERIC_BINS)
    start = offsets(is_binned * (entries.summary["n_distinct"] + 1))
    bins = Bins(start, start[:-1] + entries.summary["n_lower"], np.empty(start[-1]))
    bins.value[bins.default[is_binned]] = entries.default[is_binned]
    return bins


def _marks(n_entries: Array, n_rows: int) -> Marks:
    wanted = np.minimum(_MARKS_PER_ENTRY * n_entries + 32, n_rows + 32)
    n_bits = 1 << np.frexp(wanted - 1)[1].astype(np.int64)  # the next power of two
    start = offsets(np.minimum(n_bits // 32, n_rows // 32 + 1))
    return Marks(start, n_bits - 1, np.zeros(start[-1] + LANES, np.uint32))


@inline
def column_slot(layout: Layout, column: int) -> int:
    return len(layout.bins.value) + layout.slots.per_column * column


@kernel
def _fill_columns(entries: Entries, layout: Layout, first: int, end: int, cursor: Array) -> None:
    """The first pass counts each row's slots and does all else. The second lists the slots."""
    entries_, layout_ = by_reference(entries), by_reference(layout)
    for column in range(first, end):
        if len(layout.slots.slot):
            _list_slots(entries_, layout_, column, cursor)
        elif layout.kind[column] == SORTED:
            code_column(entries_, column, layout_.sorted)
        elif layout.kind[column] != CONSTANT:
            _mark_and_count(entries_, layout_, column, cursor)


@inner
def _mark_and_count(entries: Entries, layout: Layout, column: int, counts: Array) -> None:
    start, marks = entries.start[column], layout.marks
    rows, bits = entries.row[start : entries.start[column + 1]], marks.bits[marks.start[column] :]
    n_known, mask = entries.summary[column].known_end - start, marks.mask[column]
    n_binned = n_known if layout.kind[column] > NUMERIC_PAIR else 0
    for i in range(len(rows)):
        set_bit(bits, rows[i] & mask)
        counts[rows[i]] += 1 + (i < n_binned)
    default, other = entries.default[column], entries.value[start]
    layout.midpoint[column] = midpoint(min(default, other), max(default, other))


@inner
def _list_slots(entries: Entries, layout: Layout, column: int, cursor: Array) -> None:
    if layout.kind[column] >= SORTED:
        return
    at, known_end = entries.start[column], entries.summary[column].known_end
    slots, bins, own = layout.slots, layout.bins, column_slot(layout, column)
    _add_to_slot(slots, cursor, entries.row[at:known_end], own)
    if layout.has_missing[column]:
        _add_to_slot(slots, cursor, entries.row[known_end : entries.start[column + 1]], own + 1)
    for slot in range(bins.start[column], bins.start[column + 1]):
        if slot != bins.default[column]:
            bins.value[slot], first = entries.value[at], at
            while at < known_end and entries.value[at] == bins.value[slot]:
                at += 1
            _add_to_slot(slots, cursor, entries.row[first:at], slot)


@inner
def _add_to_slot(slots: Slots, cursor: Array, rows: Array, slot: int) -> None:
    slots.root[slot] = len(rows)
    for row in rows:
        slots.slot[np.uint64(cursor[row])] = slot
        cursor[row] += 1
