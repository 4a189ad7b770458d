"""A fitted tree."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pcc_bench.arrays import Array, Floats, Matrix, are_below, require
from pcc_bench.tree.matrix import FeatureMatrix
from pcc_bench.tree.nodes import NODE
from pcc_bench.tree.predict import ClassWeights, predict_classes
from pcc_bench.tree.rules import EPSILON

Categories = Sequence[Sequence[object] | None]


@dataclass(frozen=True, eq=False)
class Tree:
    """In a chain's tree, the columns after the features are the labels, by label index."""

    nodes: Array
    class_weights: ClassWeights
    n_classes: int
    laplace: bool = False

    @classmethod
    def of_two_classes(cls, nodes: Array) -> "Tree":
        start, labels = 2 * np.arange(len(nodes)), np.arange(2 * len(nodes)) % 2
        weights = np.column_stack([nodes["weight"] - nodes["positives"], nodes["positives"]])
        return cls(nodes, ClassWeights(start, start + 2, labels, weights.ravel()), 2)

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
        added, matrix = float(self.laplace), FeatureMatrix.of(X)
        predict_classes(self.nodes, self.class_weights, added, matrix, probabilities, best)
        return best

    def check(self) -> None:
        check_nodes(self.nodes, np.array([[0, self.n_nodes]]))
        start, end, label, weight = self.class_weights
        require(len(start) == len(end) == self.n_nodes and len(label) == len(weight), "leaves")
        require(self.n_classes > 0 and are_below(label, self.n_classes), "classes")
        require(are_below(np.append(start, end), len(label) + 1), "leaves")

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

    def path(self, values: Floats, names: Sequence[str], categories: Categories) -> Iterator[str]:
        """The tests that a row passes. After a missing value, all branches have a say."""
        index = 0
        while (node := self.nodes[index])["n_branches"]:
            value, threshold = values[node["column"]], node["threshold"]
            if np.isnan(value) or (np.isnan(threshold) and not 0 <= value < node["n_branches"]):
                yield f"{names[node['column']]} is missing"
                return
            branch = int(value if np.isnan(threshold) else value - threshold >= EPSILON)
            yield self._test_text(index, branch, names, categories)
            index = int(node["first_child"]) + branch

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
        labels, weights = self.class_weights.label[held], self.class_weights.weight[held]
        name = class_names[labels[weights == weights.max()].min()]
        return f": {name} ({weight}/{errors})" if errors else f": {name} ({weight})"


def check_nodes(nodes: Array, spans: Array) -> None:
    """Each span must be a tree: its nodes have one parent each, which comes before them."""
    require(nodes.dtype == NODE and nodes.ndim == 1, "nodes")
    require(spans.shape[1:] == (2,) and are_below(spans, len(nodes) + 1), "spans")
    for start, end in spans.tolist():
        places = np.flatnonzero(nodes["n_branches"][start:end])
        tests = nodes[start:end][places]
        first, n_branches = tests["first_child"], tests["n_branches"].astype(np.int64)
        is_test = (tests["column"] >= 0) & (np.isnan(tests["threshold"]) | (n_branches == 2))
        is_inside = (places < first) & (n_branches > 0) & (first <= end - start - n_branches)
        are_apart = np.sort(first)[1:] >= (first + n_branches)[first.argsort()][:-1]
        require(start < end and (is_test & is_inside).all() and are_apart.all(), "nodes")


def information_gains(tree: Tree, n_columns: int) -> Floats:
    """By column, the entropy of the training rows' classes that its tests remove, in bits a row."""
    starts, ends, classes, weights = (part.tolist() for part in tree.class_weights)
    tests = tree.nodes[["column", "first_child", "n_branches"]].tolist()
    gains, pending = np.zeros(n_columns), dict[int, Counter[int]]()
    for index in reversed(range(tree.n_nodes)):  # a node comes before its children
        column, first_child, n_branches = tests[index]
        held = Counter[int]()
        if n_branches == 0:
            span = slice(starts[index], ends[index])
            held.update(dict(zip(classes[span], weights[span], strict=True)))
        else:
            children = [pending.pop(first_child + branch) for branch in range(n_branches)]
            for child in children:
                held.update(child)
            gains[column] += max(0, _bits(held) - sum(map(_bits, children)))
        pending[index] = held
    return gains / pending[0].total()


def _bits(by_class: Counter[int]) -> float:
    total = by_class.total()
    return sum(weight * math.log2(total / weight) for weight in by_class.values() if weight > 0)
