"""The memory in which one worker grows tree after tree, so that no node allocates.

Say that the root has the rows A to F, and that its test sends B and E to child 1 and the rest to
child 2. The largest child's rows come first, and it inherits the root's level:

                     before         after
    rows.key         A B C D E F    A C D F | B E
    keys[p]          F B A E D C    F A D C | B E     in the order of continuous column p
    spans            0: 0 to 6      2: 0 to 4, 1: 4 to 6
    histogram[0]     of all six     of A C D F: B and E were subtracted
    histogram[1]     empty          of B E, once child 1 is taken from `stack`

`scores` and `sweep` hold the search for one node's test, and `branches` to `side_of_key` the
division of its rows. Were E's value missing, E would be in both lists, with a share of its weight
in `rows.weight`, and also in `missing`.
"""

import math
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats
from pcc_bench.jit.vectors import HAS_AVX512, LANES
from pcc_bench.tree.columns import Columns
from pcc_bench.tree.columns.bitmaps import empty_bitmaps
from pcc_bench.tree.columns.features import Features, many_valued
from pcc_bench.tree.columns.layout import NOMINAL_PAIR, SORTED, Layout
from pcc_bench.tree.columns.team import offsets
from pcc_bench.tree.nodes import NODE
from pcc_bench.tree.rules import KernelOptions

MOST_HISTOGRAMS = 32  # there is one for each class, so a tree of more classes has none

Score = tuple[float, float]  # a column's gain and split information

# Where a node's rows are in a RowList.
_SPAN = np.dtype(
    [
        ("start", np.int64),
        ("end", np.int64),
        ("is_whole", np.int64),  # every row has weight 1, and the list's weights are not kept up
        ("largest", np.int64),  # the child whose rows come first
        ("known", np.float64),  # weight of the rows that have a value in the parent's test
        ("share", np.float64),  # of each row that has none
        ("missing_start", np.int64),  # the rows with no value in its own test
        ("missing_end", np.int64),
    ]
)
# What is known of a node's classes. From `n_new` on, the fields are for prune.py.
_TALLY = np.dtype(
    [
        ("majority", np.int64),
        ("runner_up", np.float64),  # no other class weighs more than this
        ("held_start", np.int64),  # its classes in `held`, if they are needed
        ("held_end", np.int64),
        ("n_new", np.int32),  # rows at the end of its span that its children have yet to get
        ("n_tried", np.int32),  # rows that a trial has sent to this leaf; 0 between trials
        ("tried_weight", np.float64),
        ("tried_errors", np.float64),  # their weight outside `majority`
        ("last_tried", np.int32),
        ("is_due", np.bool_),  # to be pruned
        ("is_cut_off", np.bool_),
    ],
    align=True,
)
# The child that a row goes to if it is not among the marks of the node's column; 0 if unknown.
_SHORTCUT = np.dtype([("child", np.int64), ("first_bit", np.int64), ("mask", np.int64)])
# The leaf that a row reached from node `start - serial`, and the row tried in its leaf before it.
_WAY = np.dtype([("start", np.int64), ("leaf", np.int64), ("tried_before", np.int64)])
_STATE = np.dtype(
    [
        ("builder", np.int64),  # the addresses of compiled parts
        ("counted_scorer", np.int64),
        ("other_scorer", np.int64),
        ("n_inputs", np.int64),
        ("n_held", np.int64),
        ("has_fractions", np.int64),  # growing has split a row of this tree
        ("serial", np.int64),  # rises from tree to tree, so that `ways` needs no emptying
    ]
)


class NoRoomError(Exception):
    """A tree outgrew its workspace. The argument is the field of Room that is too small."""


class Room(NamedTuple):
    """Sizes that nothing bounds usefully, in multiples of what the root needs."""

    nodes: int = 2
    rows: int = 16
    keys: int = 2
    classes: int = 8
    entries: int = 4

    def after(self, error: NoRoomError) -> "Room":
        (name,) = error.args
        return self._replace(**{name: 4 * getattr(self, name)})


class RowList(NamedTuple):
    key: Array  # twice the row, plus the last bit of its class
    weight: Floats


class Inputs(NamedTuple):
    """The labels that the next tree may test."""

    bitmaps: Array  # by label
    ones: Array  # by label
    n_in_row: Array
    in_row: Array  # in_row[:n_in_row[r], r] are the slots of the labels that are 1 in row r


class Levels(NamedTuple):
    """A node hands its level down to its largest child; the others use the next level.

    Level −1 is above the root, and has every column and entry.
    """

    histogram: Array  # by level, class and slot; the last slot in use is for all rows
    live: Array  # the columns that can still split, left to right
    n_live: Array
    entries: Array  # in place of histograms: the numbers of the entries within each level's node
    first_entry: Array  # by level, then live column


class ColumnScores(NamedTuple):
    """Of a node's live columns."""

    gain: Floats
    split_info: Floats
    midpoint: Floats  # of the best cut, by column
    cut_before: Array  # instead, for a SORTED column: the key after that cut
    places: Array  # among the live columns, of those that are scored one at a time


class Sweep(NamedTuple):
    """Scratch for the cuts of one numeric column. The first three are for a counted node."""

    tables: Array  # the information of parting the rows, the positives and the negatives
    estimates: Array  # of each cut's gain
    positives: Array  # left of each cut
    totals: Array  # of the node, by class and in units
    row_amounts: Array  # each row's weight, in units
    by_class: Array  # the scorers name the rows of these three
    steps: Array
    bits: Floats


class Workspace(NamedTuple):
    # The fold, and this tree's classes and inputs.
    features: Features
    layout: Layout
    options: KernelOptions
    n_classes: int
    has_histograms: bool
    units: float  # scorers hold a weight of 1 as this many units, so their sums are exact
    all_rows_slot: int
    state: Array  # one record
    y: Array
    y_bitmap: Array
    inputs: Inputs

    # By column: the features, then the labels.
    kind: Array
    has_missing: Array
    is_averaged: Array  # 0 for a many-valued column; first in a tree without inputs, then with
    has_many_valued: bool

    # By node.
    nodes: Array
    node_errors: Floats
    spans: Array
    trial_spans: Array  # of the rows that raising a subtree would add to each node
    tallies: Array
    shortcuts: Array
    stack: Array  # of the walk over the whole tree
    pending: Array  # of a walk within that one

    # The rows of the nodes, and their classes.
    rows: RowList
    missing: RowList
    spare: RowList
    held: RowList  # its keys are classes
    class_sums: Floats  # zero between uses
    present: Array  # the classes that have a sum
    row_sums: Floats  # zero between uses
    row_sets: Array  # two bitmaps, empty between uses
    ways: Array
    branches: Array  # of the rows of the node that is being divided
    branch_sums: Floats  # by branch: the known weight, and the share
    branch_cursor: Array
    sides: Array  # for each vector of keys: the lanes that go to the front, and to the back
    side_of_key: Array  # the same for one lane, by a key's row and class; empty if not in use

    # The search for a test.
    keys: Array  # like `layout.sorted.keys`, but in the places of `rows`
    levels: Levels
    scores: ColumnScores
    sweep: Sweep


def new_workspace(
    columns: Columns, options: KernelOptions, n_classes: int, n_labels: int, room: Room
) -> Workspace:
    """Memory that is never touched costs nothing, so the sizes are generous."""
    features, layout = columns
    n_rows, weight = features.matrix.n_rows, float(features.weights.sum())
    n_columns, n_branches = len(layout.kind) + n_labels, int(features.n_values.max(initial=2)) + 1
    n_slots = len(layout.slots.root) + layout.slots.per_column * n_labels
    if not layout.has_missing.any():  # then no row is ever listed twice
        room = room._replace(rows=1, keys=1)
    if n_classes > MOST_HISTOGRAMS and not layout.is_binary:  # a deep tree, with many empty leaves
        room = room._replace(nodes=2 * room.nodes)
    n_listed, n_keys = room.rows * n_rows + 2 * LANES, room.keys * n_rows + 2 * LANES
    n_nodes, n_steps = room.nodes * n_rows + 8, n_rows + n_classes + 4 * LANES
    # With AVX-512 a bitmap is quicker, and so it is when the table would outgrow the cache.
    has_table = not HAS_AVX512 and layout.sorted.row_offset == 0

    def by_column(of_features: Array, of_labels: object) -> Array:
        values = np.full(n_columns + LANES, of_labels, of_features.dtype)
        values[: len(of_features)] = of_features
        return values

    def row_list(size: int) -> RowList:
        return RowList(np.empty(size, np.uint32), np.empty(size))

    without_inputs = by_column(features.many_valued, False)[:n_columns]
    with_inputs = many_valued(by_column(features.n_values, 2)[:n_columns], features.weights)
    is_many_valued = np.array([without_inputs, with_inputs], np.uint32)
    return Workspace(
        features,
        layout,
        options,
        n_classes,
        has_histograms=n_classes <= MOST_HISTOGRAMS,
        units=2.0 ** (60 - math.frexp(max(weight, 1.0))[1]),
        all_rows_slot=n_slots,
        state=np.zeros(1, _STATE),
        y=np.zeros(32 * (n_rows // 32 + 1), np.uint32),
        y_bitmap=empty_bitmaps(1, n_rows)[0],
        inputs=Inputs(
            empty_bitmaps(n_labels, n_rows),
            np.zeros(n_labels, np.int64),
            np.zeros(n_rows, np.uint32),
            np.empty((n_labels, n_rows), np.uint32),
        ),
        kind=by_column(layout.kind, NOMINAL_PAIR),
        has_missing=by_column(layout.has_missing, False),
        is_averaged=1 - is_many_valued,
        has_many_valued=bool(is_many_valued.any()),
        nodes=np.empty(n_nodes, NODE),
        node_errors=np.empty(n_nodes),
        spans=np.empty(n_nodes, _SPAN),
        trial_spans=np.empty(n_nodes, _SPAN),
        tallies=np.empty(n_nodes, _TALLY),
        shortcuts=np.empty(n_nodes, _SHORTCUT),
        stack=np.empty((n_nodes, 4), np.int64),
        pending=np.empty(n_nodes + 1, np.int64),
        rows=row_list(n_listed),
        missing=row_list(n_listed),
        spare=row_list(n_listed),
        held=row_list(n_listed + room.classes * n_rows),
        class_sums=np.zeros(n_classes + 1),
        present=np.empty(n_listed + n_classes, np.uint32),
        row_sums=np.zeros(n_rows),
        row_sets=empty_bitmaps(2, n_rows),
        ways=np.zeros(n_rows, _WAY),
        branches=np.empty(n_listed, np.uint32),
        branch_sums=np.empty((2, n_branches)),
        branch_cursor=np.empty(n_branches, np.int64),
        sides=np.empty(n_listed // LANES + 1, np.uint32),
        side_of_key=np.zeros(layout.sorted.row_mask + 1 if has_table else 0, np.uint16),
        keys=np.empty((len(layout.sorted.keys), n_keys), np.uint32),
        levels=_new_levels(columns, n_classes, n_columns, n_slots, room),
        scores=ColumnScores(
            np.empty(n_columns + LANES),
            np.empty(n_columns + LANES),
            by_column(layout.midpoint, 0),
            np.empty(n_columns, np.int64),
            np.empty(n_columns + LANES, np.uint32),
        ),
        sweep=Sweep(
            tables=np.zeros((3, n_steps), np.float32),
            estimates=np.empty(n_steps, np.float32),
            positives=np.empty(n_steps, np.uint32),
            totals=np.zeros(n_classes, np.int64),
            row_amounts=np.zeros(n_rows, np.int64),
            by_class=np.zeros((5, n_classes), np.int64),
            steps=np.zeros((5, n_steps), np.int64),
            bits=np.empty((5, n_steps)),
        ),
    )


def _new_levels(
    columns: Columns, n_classes: int, n_columns: int, n_slots: int, room: Room
) -> Levels:
    """A node on the next level has at most half the weight."""
    n_levels = int(columns.features.weights.sum()).bit_length() + 2
    live, n_live = np.empty((n_levels, n_columns + LANES), np.uint32), np.empty(n_levels, np.int64)
    live[-1], n_live[-1] = np.arange(n_columns + LANES), n_columns
    if n_classes <= MOST_HISTOGRAMS:
        histogram = np.zeros((n_levels - 1, n_classes, n_slots + 1 + LANES), np.int64)
        return Levels(histogram, live, n_live, np.empty(0, np.uint32), np.empty((0, 0), np.int64))
    sizes, is_listed = np.diff(columns.features.entries.start), columns.layout.kind < SORTED
    first_entry = np.empty((n_levels, n_columns + 1), np.int64)
    first_entry[-1] = offsets(sizes * is_listed)
    entries = np.empty(room.entries * first_entry[-1, -1], np.uint32)
    entries[: first_entry[-1, -1]] = np.flatnonzero(is_listed.repeat(sizes))
    return Levels(np.empty((0, 0, 0), np.int64), live, n_live, entries, first_entry)
