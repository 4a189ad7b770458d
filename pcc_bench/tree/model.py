"""A fitted tree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pcc_bench.arrays import Array, Floats, Matrix
from pcc_bench.old_names import renaming
from pcc_bench.tree.matrix import FeatureMatrix
from pcc_bench.tree.predict import ClassWeights, predict_classes
from pcc_bench.tree.rules import EPSILON

Categories = Sequence[Sequence[object] | None]


@dataclass(frozen=True, eq=False)
class Tree:
    """In a chain's tree, the columns after the features are the labels, by label index."""

    nodes: Array
    class_weights: ClassWeights
    n_classes: int

    __setstate__ = renaming(answers="class_weights")

    @classmethod
    def of(cls, nodes: Array, weights: Floats) -> "Tree":
        """`weights` is by node, then class."""
        n_nodes, n_classes = weights.shape
        start = n_classes * np.arange(n_nodes)
        labels = np.arange(weights.size) % n_classes
        return cls(
            nodes, ClassWeights(start, start + n_classes, labels, weights.ravel()), n_classes
        )

    @classmethod
    def of_two_classes(cls, nodes: Array) -> "Tree":
        positives = nodes["positives"]
        return cls.of(nodes, np.column_stack([nodes["weight"] - positives, positives]))

    @property
    def n_nodes(self) -> int:
        return len(self.nodes)

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.nodes["n_branches"] == 0))

    def predict_proba(self, X: Matrix) -> Floats:
        probabilities = np.empty((X.shape[0], self.n_classes))
        self._predict(X, probabilities)
        return probabilities

    def predict(self, X: Matrix) -> Array:
        """The most probable class; of several, the first."""
        return self._predict(X, np.empty((1, self.n_classes)))

    def _predict(self, X: Matrix, probabilities: Floats) -> Array:
        if (column := self.nodes["column"].max()) >= X.shape[1]:
            raise ValueError(f"the tree tests column {column}, but X has only {X.shape[1]}.")
        best = np.empty(X.shape[0], np.int64)
        predict_classes(self.nodes, self.class_weights, FeatureMatrix.of(X), probabilities, best)
        return best

    def to_text(
        self, feature_names: Sequence[str], categories: Categories, class_names: Sequence[object]
    ) -> str:
        """A line for each branch. A leaf shows its class, its weight and its errors."""
        if self.n_nodes == 1:
            return self._leaf_text(0, 0, class_names)
        lines, pending = [], [(0, branch, 0) for branch in self._branches_backwards(0)]
        while pending:
            parent, branch, depth = pending.pop()
            child = int(self.nodes[parent]["first_child"]) + branch
            line = "|   " * depth + self._test_text(parent, branch, feature_names, categories)
            below = [(child, branch, depth + 1) for branch in self._branches_backwards(child)]
            lines.append(line if below else line + self._leaf_text(child, parent, class_names))
            pending += below
        return "\n".join(lines)

    def _branches_backwards(self, index: int) -> range:
        return range(self.nodes[index]["n_branches"])[::-1]

    def _test_text(self, index: int, branch: int, names: Sequence[str], values: Categories) -> str:
        column, threshold = self.nodes[index]["column"], self.nodes[index]["threshold"]
        if not np.isnan(threshold):
            return f"{names[column]} {'>' if branch else '<='} {threshold:.12g}"
        declared = values[column]
        return f"{names[column]} = {branch if declared is None else declared[branch]}"

    def _leaf_text(self, index: int, parent: int, class_names: Sequence[object]) -> str:
        weight, errors = (round(float(self.nodes[index][key]), 2) for key in ("weight", "errors"))
        source = parent if self.nodes[index]["weight"] < EPSILON else index
        held = slice(self.class_weights.start[source], self.class_weights.end[source])
        name = class_names[self.class_weights.label[held][self.class_weights.weight[held].argmax()]]
        return f": {name} ({weight}/{errors})" if errors else f": {name} ({weight})"
