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

from pcc_bench.arrays import Array, Bits, Floats
from pcc_bench.jit.vectors import HAS_AVX512, LANES
from pcc_bench.tree.fast.bitmaps import empty_bitmaps
from pcc_bench.tree.fast.layout import NOMINAL_PAIR, Layout
from pcc_bench.tree.features import Features, many_valued
from pcc_bench.tree.nodes import NODE
from pcc_bench.tree.options import KernelOptions

# Where a node's rows are in a RowList, and what is known of them.
SPAN = np.dtype(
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
_TALLY = np.dtype(
    [
        ("majority", np.int64),
        ("runner_up", np.float64),  # no other class weighs more than this
        ("n_new", np.int64),  # rows at the end of its span that its children have yet to get
        ("n_tried", np.int64),  # rows that a trial has sent to this leaf; 0 between trials
        ("tried_weight", np.float64),
        ("tried_errors", np.float64),  # their weight outside `majority`
        ("last_tried", np.int64),  # `Tallies.links` leads from this row to the others
        ("is_due", np.bool_),  # to be pruned
        ("is_cut_off", np.bool_),
    ],
    align=True,
)
# The child that a row goes to if it is not among the marks of the node's column; 0 if unknown.
_SHORTCUT = np.dtype([("child", np.int64), ("first_bit", np.int64), ("mask", np.int64)])
_WAY = np.dtype([("start", np.int64), ("leaf", np.int64)])
_STATE = np.dtype(
    [
        ("builder", np.int64),  # the addresses of compiled parts
        ("counted_scorer", np.int64),
        ("weighted_scorer", np.int64),
        ("n_inputs", np.int64),
        ("has_fractions", np.int64),  # growing has split a row of this tree
    ]
)


class NoRoomError(Exception):
    """A tree outgrew its workspace. The argument is the field of Room that is too small."""


class Room(NamedTuple):
    """Sizes that nothing bounds usefully, in multiples of the rows."""

    nodes: int = 2
    rows: int = 16
    keys: int = 2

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
    """A node hands its level down to its largest child; the others use the next level."""

    histogram: Array  # by level, class and slot; the last slot in use is for all rows
    live: Array  # the columns that can still split, left to right
    n_live: Array


class ColumnScores(NamedTuple):
    """Of a node's live columns. Information is in bits, summed over the rows."""

    gain: Floats
    split_info: Floats
    midpoint: Floats  # of the best cut, by column
    cut_before: Array  # instead, for a SORTED column: the key after that cut
    places: Array  # among the live columns, of those that are scored one at a time


class Sweep(NamedTuple):
    """Scratch for the cuts of one numeric column."""

    tables: Array  # counted: the information of parting the rows, the positives and the negatives
    estimates: Array  # counted: of each cut's gain
    positives: Array  # counted: left of each cut
    present: Array  # weighted: the classes of the node
    by_class: Array  # weighted: the known weight, and the part of it left of the cut
    row_amounts: Array  # weighted: each row's weight, in units
    steps: Array  # weighted: see weighted/cuts.py
    bits: Floats  # weighted: see cuts.py and whole_rows.py there


class Tallies(NamedTuple):
    """What prune.py keeps."""

    by_node: Array
    shortcuts: Array  # by node too
    by_row: Array  # the leaf that it reached from node `start - serial`
    by_class: Floats  # zero between uses
    serial: Array  # one number, which rises from tree to tree, so that `by_row` needs no emptying
    links: Array
    stack: Array
    listed: Array

    @classmethod
    def of(cls, n_nodes: int, n_rows: int, n_classes: int) -> "Tallies":
        by_node, shortcuts = np.empty(n_nodes, _TALLY), np.empty(n_nodes, _SHORTCUT)
        by_row, by_class, serial = np.zeros(n_rows, _WAY), np.zeros(n_classes), np.zeros(1, int)
        links, stack, listed = (np.empty(n + 1, np.int64) for n in (n_rows, n_nodes, n_nodes))
        return cls(by_node, shortcuts, by_row, by_class, serial, links, stack, listed)


class Workspace(NamedTuple):
    # The fold, and this tree's classes and inputs.
    features: Features
    layout: Layout
    options: KernelOptions
    n_classes: int
    units: float  # histograms hold a weight of 1 as this many units, so their sums are exact
    all_rows_slot: int
    state: Array  # one record
    y: Bits
    y_bitmap: Array
    inputs: Inputs

    # The columns.
    columns: Array  # all of them: features, then labels
    kind: Array  # by column, like the next two
    has_gaps: Array
    is_averaged: Array  # 0 for a many-valued column; first in a tree without inputs, then with
    has_many_valued: bool

    # The tree.
    nodes: Array
    class_weights: Floats  # by node, with one row to spare
    node_errors: Floats
    spans: Array  # by node
    trial_spans: Array  # of the rows that raising a subtree would add to each node
    stack: Array
    trial_stack: Array
    lane_stack: Array
    tallies: Tallies

    # The rows of its nodes.
    rows: RowList
    missing: RowList
    spare: RowList
    branches: Array  # of the rows of the node that is being divided
    branch_sums: Floats  # by branch: the known weight, and the share
    branch_cursor: Array
    row_sums: Floats  # zero between uses
    row_sets: Array  # two bitmaps, empty between uses
    sides: Array  # for each vector of keys: the lanes that go to the front, and to the back
    side_of_key: Array  # the same for one lane, by a key's row and class; empty if not in use

    # The search for a test.
    keys: Array  # like `layout.sorted.keys`, but in the places of `rows`
    levels: Levels
    scores: ColumnScores
    sweep: Sweep


def new_workspace(
    features: Features,
    layout: Layout,
    options: KernelOptions,
    n_classes: int,
    n_labels: int,
    room: Room,
) -> Workspace:
    """Memory that is never touched costs nothing, so the sizes are generous."""
    n_rows, weight = features.matrix.n_rows, float(features.weights.sum())
    n_columns, n_levels = len(layout.kind) + n_labels, int(weight).bit_length() + 1
    n_slots = len(layout.slots.root) + layout.slots.per_column * n_labels
    n_nodes, n_listed = room.nodes * n_rows + 8, room.rows * n_rows + 2 * LANES
    n_keys = (room.keys if layout.slots.per_column > 1 else 1) * n_rows + 2 * LANES
    n_branches = int(features.n_values.max(initial=2)) + 1

    def by_column(of_features: Array, of_labels: object) -> Array:
        values = np.full(n_columns + LANES, of_labels, of_features.dtype)
        values[: len(of_features)] = of_features
        return values

    declared = by_column(features.n_values, 2)[:n_columns]
    flags = (
        by_column(features.many_valued, False)[:n_columns],
        many_valued(declared, features.weights),
    )
    rows, missing, spare = (
        RowList(np.empty(n_listed, np.uint32), np.empty(n_listed)) for _ in "123"
    )
    return Workspace(
        features=features,
        layout=layout,
        options=options,
        n_classes=n_classes,
        units=2.0 ** (60 - math.frexp(max(weight, 1.0))[1]),
        all_rows_slot=n_slots,
        state=np.zeros(1, _STATE),
        y=np.zeros(32 * (n_rows // 32 + 1), np.uint8),
        y_bitmap=empty_bitmaps(1, n_rows)[0],
        inputs=Inputs(
            empty_bitmaps(n_labels, n_rows),
            np.zeros(n_labels, np.int64),
            np.zeros(n_rows, np.uint32),
            np.empty((n_labels, n_rows), np.uint32),
        ),
        columns=np.arange(n_columns + LANES, dtype=np.uint32),
        kind=by_column(layout.kind, NOMINAL_PAIR),
        has_gaps=by_column(layout.has_gaps, False),
        is_averaged=1 - np.array(flags, np.uint32),
        has_many_valued=bool(np.any(flags)),
        nodes=np.empty(n_nodes, NODE),
        class_weights=np.empty((n_nodes + 1, n_classes)),
        node_errors=np.empty(n_nodes),
        spans=np.empty(n_nodes, SPAN),
        trial_spans=np.empty(n_nodes, SPAN),
        stack=np.empty((n_nodes, 4), np.int64),
        trial_stack=np.empty(n_nodes, np.int64),
        lane_stack=np.empty((n_nodes, 2), np.int64),
        tallies=Tallies.of(n_nodes, n_rows, n_classes),
        rows=rows,
        missing=missing,
        spare=spare,
        branches=np.empty(n_listed, np.uint32),
        branch_sums=np.empty((2, n_branches)),
        branch_cursor=np.empty(n_branches, np.int64),
        row_sums=np.zeros(n_rows),
        row_sets=empty_bitmaps(2, n_rows),
        sides=np.empty(n_listed // LANES + 1, np.uint32),
        side_of_key=np.zeros(layout.sorted.row_mask + 1 if _needs_table(layout) else 0, np.uint16),
        keys=np.empty((len(layout.sorted.keys), n_keys), np.uint32),
        levels=Levels(
            np.zeros((n_levels, n_classes, n_slots + 1 + LANES), np.int64),
            np.empty((n_levels, n_columns + LANES), np.uint32),
            np.zeros(n_levels, np.int64),
        ),
        scores=ColumnScores(
            np.empty(n_columns + LANES),
            np.empty(n_columns + LANES),
            by_column(layout.midpoint, 0),
            np.empty(n_columns, np.int64),
            np.empty(n_columns + LANES, np.uint32),
        ),
        sweep=_new_sweep(n_rows + n_classes + 4 * LANES, n_classes),
    )


def _needs_table(layout: Layout) -> bool:
    """With AVX-512 a bitmap is quicker, and so it is when the table would outgrow the cache."""
    return not HAS_AVX512 and layout.sorted.row_offset == 0


def _new_sweep(length: int, n_classes: int) -> Sweep:
    return Sweep(
        tables=np.zeros((3, length), np.float32),
        estimates=np.empty(length, np.float32),
        positives=np.empty(length, np.uint32),
        present=np.empty(n_classes, np.uint32),
        by_class=np.empty((3, n_classes), np.int64),
        row_amounts=np.empty(length, np.int64),
        steps=np.zeros((5, length), np.int64),
        bits=np.empty((5, length)),
    )
