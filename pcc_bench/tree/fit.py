"""Fit a single tree, or ready a workspace in which a kernel builds many."""

from contextlib import AbstractContextManager

import numpy as np

from pcc_bench.arrays import Array, Bits, Ints
from pcc_bench.jit import inline, kernel
from pcc_bench.jit.parts import CompiledPart, call_part
from pcc_bench.jit.references import by_reference
from pcc_bench.tree.building.build import build
from pcc_bench.tree.building.workspace import (
    MOST_HISTOGRAMS,
    NoRoomError,
    Room,
    Workspace,
    new_workspace,
)
from pcc_bench.tree.columns import Columns, prepare_columns
from pcc_bench.tree.model import Tree
from pcc_bench.tree.predict import ClassWeights
from pcc_bench.tree.rules import KernelOptions, Options
from pcc_bench.tree.scoring.counted import score_counted
from pcc_bench.tree.scoring.many_classes import score_many_classes
from pcc_bench.tree.scoring.weighted import score_weighted

_BUILDER = CompiledPart(build, "the C4.5 tree")
_COUNTED = CompiledPart(score_counted, "the C4.5 tree")
_WEIGHTED = CompiledPart(score_weighted, "C4.5 for missing values, weights and more classes")
_MANY_CLASSES = CompiledPart(score_many_classes, "C4.5 for many classes")
_NO_PREDICTIONS = np.empty(0, np.uint8)
_MOST_LISTED_AT_FIRST = 1 << 24


def fit_tree(columns: Columns, y: Ints, n_classes: int, options: Options) -> Tree:
    """`y` holds a class from 0 to `n_classes` - 1 for each prepared row."""
    if y.shape != (columns.features.matrix.n_rows,) or not 0 <= y.min() <= y.max() < n_classes:
        raise ValueError(f"y must give each row a class from 0 to {n_classes - 1}.")
    room = first_room(columns, n_classes)
    while True:
        space = ready_workspace(columns, KernelOptions.of(options), n_classes, 0, room)
        nodes = np.empty_like(space.nodes)
        try:
            size = _build_one(space, y.astype(np.uint32), nodes, _NO_PREDICTIONS)
        except NoRoomError as error:
            room = room.after(error)
        else:
            return _tree_of(space, nodes[:size].copy())


def first_room(columns: Columns, n_classes: int) -> Room:
    """Many classes make a deep tree, and its pruner lists the missing values at every test.

    It would find the room too small only near its end, when starting again costs the most.
    """
    room, matrix, entries = Room(), columns.features.matrix, columns.features.entries
    n_missing = int((entries.start[1:] - entries.summary["known_end"]).sum())
    if n_classes <= MOST_HISTOGRAMS or not n_missing:
        return room
    percent_missing = 100 * n_missing / (matrix.n_rows * matrix.n_features)
    n_listed = min(room.rows * (1 + percent_missing) * matrix.n_rows, _MOST_LISTED_AT_FIRST)
    return room._replace(rows=max(room.rows, int(n_listed / matrix.n_rows)))


@kernel
def _build_one(space: Workspace, y: Array, out: Array, predictions: Bits) -> int:
    return build_tree(by_reference(space), y, out, predictions)


def _tree_of(space: Workspace, nodes: Array) -> Tree:
    if space.n_classes == 2:
        return Tree.of_two_classes(nodes)
    places, held = space.pending[: len(nodes)], slice(space.state["n_held"][0])
    start, end = space.tallies["held_start"][places], space.tallies["held_end"][places]
    labels, weights = space.held.key[held].astype(np.int64), space.held.weight[held].copy()
    return Tree(nodes, ClassWeights(start, end, labels, weights), space.n_classes)


@inline
def build_tree(space: Workspace, y: Array, out: Array, predictions: Bits) -> int:
    """See `build`. It raises NoRoomError if the workspace proves too small."""
    for row in range(len(y)):
        space.y[row] = y[row]
    size: int = call_part(space.state[0].builder, (space, out, predictions))
    return size


def ready_workspace(
    columns: Columns, options: KernelOptions, n_classes: int, n_labels: int, room: Room
) -> Workspace:
    """A new workspace, with the compiled parts that its trees need."""
    space = new_workspace(columns, options, n_classes, n_labels, room)
    space.state["builder"] = _BUILDER.address(space, space.nodes, _NO_PREDICTIONS)
    add_scorers(space)
    return space


def add_scorers(space: Workspace) -> None:
    space.state["counted_scorer"] = _COUNTED.address(space, 0, 0, 0)
    if space.n_classes != 2 or space.layout.has_weights or space.layout.has_missing.any():
        scorer = _WEIGHTED if space.has_histograms else _MANY_CLASSES
        space.state["other_scorer"] = scorer.address(space, 0, 0, 0)


def builder_compiling_beside() -> AbstractContextManager[None]:
    """It is half of all the code. A fold with no column has its types, and needs few kernels."""
    columns = prepare_columns(np.empty((1, 0)), np.empty(0, int))
    space = new_workspace(columns, KernelOptions.of(Options()), 2, 0, Room())
    return _BUILDER.compiling_beside(space, space.nodes, _NO_PREDICTIONS)
