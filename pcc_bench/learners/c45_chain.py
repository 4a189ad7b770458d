"""Build a chain's labels with C4.5."""

import functools
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Bits, Matrix
from pcc_bench.chain.intrinsics import wall_time
from pcc_bench.chain.model import LabelInputs
from pcc_bench.chain.plan import Plan
from pcc_bench.chain.state import (
    BuildState,
    Watch,
    begin,
    finish,
    inputs_are_ready,
    new_cursor,
    ready_positions,
)
from pcc_bench.chain.workers import train_chain
from pcc_bench.jit import inner, kernel
from pcc_bench.jit.references import by_reference
from pcc_bench.learners.c45_models import ChainTrees
from pcc_bench.tree.building.histograms import add_input
from pcc_bench.tree.building.workspace import NoRoomError, Room, Workspace, new_workspace
from pcc_bench.tree.columns import Columns, prepare_columns
from pcc_bench.tree.fit import (
    add_scorers,
    build_tree,
    builder_compiling_beside,
    ready_workspace,
)
from pcc_bench.tree.nodes import NODE
from pcc_bench.tree.rules import KernelOptions, Options

_SLICE_S = 0.1  # a kernel returns this often, so that Python can notice a signal

# Labels, their trees' sizes and the bytes of the nodes: plain values pickle far faster than arrays.
Trees = tuple[list[int], list[int], bytes]


class TreeBlock(NamedTuple):
    """Some trees, laid end to end."""

    labels: Array
    sizes: Array
    nodes: Array
    filled: Array  # how many trees and nodes there are

    @classmethod
    def empty(cls, n_trees: int, space: Workspace) -> "TreeBlock":
        labels, sizes = np.empty((2, n_trees), np.int64)
        return cls(labels, sizes, np.empty(4 * len(space.nodes), NODE), np.zeros(2, np.int64))

    def unload(self) -> Trees:
        """Copy the trees out, so that the block can be filled again."""
        (n_trees, n_nodes), self.filled[:] = self.filled.tolist(), 0
        nodes = self.nodes[:n_nodes].tobytes()
        return self.labels[:n_trees].tolist(), self.sizes[:n_trees].tolist(), nodes


class TreeBuilder(NamedTuple):
    columns: Columns
    targets: Bits  # by label, then row
    options: KernelOptions
    laplace: bool = False
    is_compiled: bool = True

    @property
    def n_features(self) -> int:
        return self.columns.features.matrix.n_features

    def warm_up(self) -> None:
        warm_up_chain(self.columns.layout.has_weights or self.columns.layout.has_missing.any())

    def work(self, state: BuildState, published: Bits, worker: int, watch: Watch) -> list[Trees]:
        cursor, room, pieces = new_cursor(worker), Room(), []
        while True:
            space = ready_workspace(self.columns, self.options, 2, len(self.targets), room)
            block = TreeBlock.empty(len(self.targets), space)
            try:
                for _ in ready_positions(state, cursor, watch):
                    _fill_block(space, self.targets, published, state, cursor, block)
                    pieces.append(block.unload())
                return pieces
            except NoRoomError as error:
                pieces.append(block.unload())
                room = room.after(error)

    def assemble(self, pieces: Sequence[Trees]) -> ChainTrees:
        labels, sizes, nodes = zip(*pieces, strict=True)
        size, spans = np.array([*chain(*sizes)]), np.empty((len(self.targets), 2), np.int64)
        end = size.cumsum()
        spans[[*chain(*labels)]] = np.column_stack([end - size, end])
        return ChainTrees(np.frombuffer(bytearray().join(nodes), NODE), spans, self.laplace)


@functools.cache
def warm_up_chain(has_fractions: bool) -> None:
    """Compile or load the kernels of a chain, by building a tiny one."""
    X, targets = np.eye(2), np.eye(2, dtype=np.uint8)
    with builder_compiling_beside():
        columns = prepare_columns(X, np.zeros(2, int), np.full(2, 0.5) if has_fractions else None)
        builder = TreeBuilder(columns, targets, KernelOptions.of(Options()))
        _compile_all_but_building(builder, X)
    train_chain(builder, Plan((0, 1))).predict(X)


def _compile_all_but_building(builder: TreeBuilder, X: Matrix) -> None:
    """A chain of no labels calls the other kernels, and builds no tree."""
    space, targets = (
        new_workspace(builder.columns, builder.options, 2, 0, Room()),
        builder.targets[:0],
    )
    add_scorers(space)
    block = TreeBlock.empty(0, space)
    _fill_block(space, targets, targets, BuildState.empty(0), new_cursor(0), block)
    no_labels = LabelInputs(block.labels, block.labels, 1)
    ChainTrees(block.nodes, np.empty((0, 2), np.int64)).greedy(X, no_labels)


@kernel
def _fill_block(
    space: Workspace,
    targets: Bits,
    published: Bits,
    state: BuildState,
    cursor: Array,
    block: TreeBlock,
) -> None:
    _build_trees(by_reference(space), targets, published, state, cursor, block)


@inner
def _build_trees(
    space: Workspace,
    targets: Bits,
    published: Bits,
    state: BuildState,
    cursor: Array,
    block: TreeBlock,
) -> None:
    """Build tree after tree without Python, until the block is full or the time is up."""
    own, deadline = cursor[0], wall_time() + _SLICE_S
    while own.position < len(targets) and inputs_are_ready(state, cursor):
        begin(state, cursor)
        for position in state.sequence[space.state[0].n_inputs : own.n_inputs]:
            add_input(space, state.log[position].label, published[state.log[position].label])
        label, n_trees, n_nodes = state.log[own.position].label, block.filled[0], block.filled[1]
        predictions = published[label][: 0 if state.rules[0].on_truth else targets.shape[1]]
        size = build_tree(space, targets[label], block.nodes[n_nodes:], predictions)
        finish(state, cursor)
        block.labels[n_trees], block.sizes[n_trees] = label, size
        block.filled[0], block.filled[1] = n_trees + 1, n_nodes + size
        if n_nodes + size + len(space.nodes) > len(block.nodes) or wall_time() > deadline:
            break
