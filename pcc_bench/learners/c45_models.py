"""The trees of a fitted chain."""

from dataclasses import dataclass, replace

import numpy as np

from pcc_bench.arrays import Array, Floats, Ints, Matrix, Prediction, require, writable
from pcc_bench.chain.model import LabelInputs, LabelModels
from pcc_bench.tree.matrix import FeatureMatrix
from pcc_bench.tree.model import Tree, check_nodes, information_gains
from pcc_bench.tree.predict import predict_chain, predict_label


@dataclass(frozen=True, eq=False)
class ChainTrees(LabelModels):
    """A tree for each label: `nodes[spans[label, 0]:spans[label, 1]]`.

    Its columns are the features, and then all labels by their numbers.
    """

    nodes: Array
    spans: Array
    laplace: bool = False

    def ready(self, X: Matrix) -> FeatureMatrix:
        return FeatureMatrix.of(X)

    def answer(self, ready: FeatureMatrix, label: int, inputs: Ints, given: Array) -> Prediction:
        nodes = writable(self.nodes[slice(*self.spans[label])])
        used = np.unique(nodes["column"][nodes["column"] >= ready.n_features]) - ready.n_features
        labels, scores = np.empty(given.shape[1], np.uint8), np.empty(given.shape[1])
        predict_label(nodes, float(self.laplace), ready, used, given, labels, scores)
        return Prediction(labels, scores)

    def greedy(self, X: Matrix, wiring: LabelInputs) -> Prediction:
        shape = X.shape[0], len(self.spans)
        labels, scores = np.empty(shape, np.uint8), np.empty(shape)
        nodes, spans, order = map(writable, (self.nodes, self.spans, wiring.order))
        predict_chain(nodes, spans, float(self.laplace), order, self.ready(X), labels, scores)
        return Prediction(labels, scores)

    def model(self, label: int, inputs: Ints, n_features: int) -> Tree:
        places = np.zeros(len(self.spans), np.int64)
        places[inputs] = np.arange(len(inputs))
        nodes = renumbered(self.nodes[slice(*self.spans[label])], n_features, places)
        return replace(Tree.of_two_classes(nodes), laplace=self.laplace)

    def reliance(self, label: int, inputs: Ints, n_features: int) -> Floats:
        return information_gains(self.model(label, inputs, n_features), n_features + len(inputs))

    def check_sizes(self, n_features: int, n_labels: int) -> None:
        check_nodes(self.nodes, self.spans)
        require(len(self.spans) == n_labels, "trees")
        require(self.nodes["column"].max() < n_features + n_labels, "columns")


def renumbered(nodes: Array, n_features: int, numbers: Ints) -> Array:
    """A copy in which the i-th column after the features is the `numbers[i]`-th."""
    nodes = nodes.copy()
    tests = np.flatnonzero(nodes["column"] >= n_features)
    nodes["column"][tests] = n_features + numbers[nodes["column"][tests] - n_features]
    return nodes
