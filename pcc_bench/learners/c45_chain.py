"""Build a chain's labels with C4.5."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Bits, Matrix
from pcc_bench.chain.cursor import begin, finish, inputs_are_ready, new_cursor, ready_positions
from pcc_bench.chain.intrinsics import wall_time
from pcc_bench.chain.model import LabelInputs, Prediction
from pcc_bench.chain.plan import Plan
from pcc_bench.chain.state import BuildState
from pcc_bench.chain.trainer import train_chain
from pcc_bench.jit import kernel
from pcc_bench.tree.columns import Columns, Features, prepare_columns
from pcc_bench.tree.fast.fit import build_tree, training_predictions
from pcc_bench.tree.fast.grow import NO_ROOM
from pcc_bench.tree.fast.layout import Layout
from pcc_bench.tree.fast.workspace import Workspace, add_input
from pcc_bench.tree.general.fit import fit_general
from pcc_bench.tree.model import Tree
from pcc_bench.tree.nodes import NODE
from pcc_bench.tree.options import Options, Settings
from pcc_bench.tree.predict import predict_chain, predict_given_inputs
from pcc_bench.tree.table import Table

_SLICE_S = 0.1  # a kernel returns this often, so that Python can notice a signal


class TreeBlock(NamedTuple):
    """Some trees, laid end to end."""

    labels: Array
    sizes: Array
    nodes: Array

    @classmethod
    def empty(cls, n_trees: int, space: Workspace) -> "TreeBlock":
        labels, sizes = np.empty((2, n_trees), np.int64)
        return cls(labels, sizes, np.empty(4 * len(space.nodes), NODE))

    def head(self, n_trees: int, n_nodes: int) -> "TreeBlock":
        """A copy, so that the block can be filled again."""
        nodes = self.nodes[:n_nodes].view(np.uint8).copy().view(NODE)  # as bytes: quick
        return TreeBlock(self.labels[:n_trees].copy(), self.sizes[:n_trees].copy(), nodes)


@dataclass(frozen=True, eq=False)
class ChainTrees:
    """A tree for each label: `nodes[spans[label, 0]:spans[label, 1]]`."""

    nodes: Array
    spans: Array

    def model(self, label: int) -> Tree:
        return Tree.of_two_classes(self.nodes[slice(*self.spans[label])])

    tree = model

    def predict(self, X: Matrix, label_inputs: LabelInputs) -> Prediction:
        shape = X.shape[0], len(self.spans)
        labels, scores = np.empty(shape, np.uint8), np.empty(shape)
        nodes, spans, order = (
            np.require(a, None, "W") for a in (self.nodes, self.spans, label_inputs.order)
        )
        predict_chain(nodes, spans, order, Table.of(X), labels, scores)
        return Prediction(labels, scores)


class TreeBuilder(NamedTuple):
    columns: Columns
    targets: Bits  # by label, then row
    settings: Settings

    @property
    def n_features(self) -> int:
        return self.columns.features.table.n_features

    def warm_up(self) -> None:
        warm_up_chain(self.columns.layout is None)

    def work(self, state: BuildState, published: Bits, worker: int) -> list[TreeBlock]:
        features, layout = self.columns
        if layout is None:
            cursor = new_cursor(worker)
            return [
                self._build_one(state, cursor, published) for _ in ready_positions(state, cursor)
            ]
        return self._build_many(features, layout, state, new_cursor(worker), published)

    def assemble(self, blocks: Sequence[TreeBlock]) -> ChainTrees:
        labels, sizes, _ = zip(*blocks, strict=True)
        size, spans = np.concatenate(sizes), np.empty((len(self.targets), 2), np.int64)
        end = size.cumsum()
        spans[np.concatenate(labels)] = np.column_stack([end - size, end])
        nodes = np.concatenate([block.nodes.view(np.uint8) for block in blocks])  # as bytes: quick
        return ChainTrees(nodes.view(NODE), spans)

    def _build_many(
        self, features: Features, layout: Layout, state: BuildState, cursor: Array, published: Bits
    ) -> list[TreeBlock]:
        space, blocks = Workspace.create(layout, published), []
        out = TreeBlock.empty(len(self.targets), space)
        for _ in ready_positions(state, cursor):
            n_trees, n_nodes, needs_room = _fill_block(
                features, layout, space, self.targets, self.settings, state, cursor, out
            )
            blocks.append(out.head(n_trees, n_nodes))
            if needs_room:
                space = space.with_room(4 * len(space.nodes))
                out = TreeBlock.empty(len(self.targets), space)
        return blocks

    def _build_one(self, state: BuildState, cursor: Array, published: Bits) -> TreeBlock:
        features, labels = self.columns.features, state.log["label"]
        begin(state, cursor)
        label, inputs = (
            labels[cursor["position"][0]],
            labels[state.sequence[: cursor["n_inputs"][0]]],
        )
        tree = fit_general(features, self.targets[label], 2, self.settings, published, inputs)
        if not state.rules["on_truth"][0]:
            predict_given_inputs(tree.nodes, features.table, published, published[label])
        finish(state, cursor)
        return TreeBlock(np.array([label]), np.array([tree.n_nodes]), tree.nodes)


@functools.cache
def warm_up_chain(missing_values: bool) -> None:
    """Compile or load the kernels of a chain, by building a tiny one."""
    X, targets = np.array([[np.nan if missing_values else 0.0], [1.0]]), np.eye(2, dtype=np.uint8)
    builder = TreeBuilder(prepare_columns(X, np.zeros(1, int)), targets, Settings.of(Options()))
    train_chain(builder, Plan((0, 1))).predict(X)


@kernel
def _fill_block(
    features: Features,
    layout: Layout,
    space: Workspace,
    targets: Bits,
    settings: Settings,
    state: BuildState,
    cursor: Array,
    out: TreeBlock,
) -> tuple[int, int, bool]:
    """Build tree after tree without Python. Return the trees, the nodes, and if room ran out."""
    own, deadline, n_trees, n_nodes = cursor[0], wall_time() + _SLICE_S, 0, 0
    while own.position < len(targets) and inputs_are_ready(state, cursor):
        begin(state, cursor)
        for position in state.sequence[space.inputs.n_added[0] : own.n_inputs]:
            add_input(space.inputs, state.log[position].label)
        label = state.log[own.position].label
        size = build_tree(features, layout, space, targets[label], settings, out.nodes[n_nodes:])
        if size == NO_ROOM:
            return n_trees, n_nodes, True
        if not state.rules[0].on_truth:
            training_predictions(space, space.inputs.values[label])
        finish(state, cursor)
        out.labels[n_trees], out.sizes[n_trees] = label, size
        n_trees, n_nodes = n_trees + 1, n_nodes + size
        if n_nodes + len(space.nodes) > len(out.nodes) or wall_time() > deadline:
            break
    return n_trees, n_nodes, False
