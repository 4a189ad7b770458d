"""The fast path as its callers see it."""

from contextlib import AbstractContextManager

import numpy as np

from pcc_bench.arrays import Array, Bits, Ints
from pcc_bench.jit import inline, kernel
from pcc_bench.jit.parts import CompiledPart, call_part
from pcc_bench.jit.references import by_reference
from pcc_bench.tree.columns import prepare_columns
from pcc_bench.tree.fast.build import build
from pcc_bench.tree.fast.counted.columns import score_counted
from pcc_bench.tree.fast.layout import Layout
from pcc_bench.tree.fast.weighted.columns import score_weighted
from pcc_bench.tree.fast.workspace import NoRoomError, Room, Workspace, new_workspace
from pcc_bench.tree.features import Features
from pcc_bench.tree.model import Tree
from pcc_bench.tree.options import KernelOptions, Options

_BUILDER = CompiledPart(build, "the C4.5 tree")
_COUNTED_SCORER = CompiledPart(score_counted, "the C4.5 tree")
_WEIGHTED_SCORER = CompiledPart(score_weighted, "C4.5 for missing values, weights and more classes")


def ready_workspace(
    features: Features,
    layout: Layout,
    options: KernelOptions,
    n_classes: int,
    n_labels: int,
    room: Room,
) -> Workspace:
    """A new workspace, with the compiled parts that its trees need."""
    space = new_workspace(features, layout, options, n_classes, n_labels, room)
    space.state["builder"] = _BUILDER.address(space, space.y, space.nodes, space.y)
    add_scorers(space)
    return space


def add_scorers(space: Workspace) -> None:
    space.state["counted_scorer"] = _COUNTED_SCORER.address(space, 0, 0)
    if space.n_classes != 2 or space.layout.has_weights or space.layout.has_gaps.any():
        space.state["weighted_scorer"] = _WEIGHTED_SCORER.address(space, 0, 0)


def builder_compiling_beside() -> AbstractContextManager[None]:
    """It is half of all the code. A fold with no column has its types, and needs few kernels."""
    columns = prepare_columns(np.empty((1, 0)), np.empty(0, int))
    space = new_workspace(*columns, KernelOptions.of(Options()), 2, 0, Room())
    return _BUILDER.compiling_beside(space, space.y, space.nodes, space.y)


@inline
def build_tree(space: Workspace, y: Bits, out: Array, predictions: Bits) -> int:
    """See `build`. It raises NoRoomError if the workspace proves too small."""
    size: int = call_part(space.state[0].builder, (space, y, out, predictions))
    return size


def fit_fast(
    features: Features, layout: Layout, y: Ints, n_classes: int, options: KernelOptions
) -> Tree:
    room = Room()
    while True:
        space = ready_workspace(features, layout, options, n_classes, 0, room)
        nodes = np.empty_like(space.nodes)
        try:
            size = _build_one(space, y.astype(np.uint8), nodes)
        except NoRoomError as error:
            room = room.after(error)
        else:
            return Tree.of(nodes[:size].copy(), space.class_weights[space.trial_stack[:size]])


@kernel
def _build_one(space: Workspace, y: Bits, out: Array) -> int:
    return build_tree(by_reference(space), y, out, y[:0])
