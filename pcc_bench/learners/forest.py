"""A random forest for all labels: grown by scikit-learn, and kept as plain arrays.

A tree of scikit-learn's holds a number for each node and label. Here only the leaves hold any, and
only those that are not 0, which makes a model small, quick for one row, and free of that library.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from pcc_bench.arrays import (
    Array,
    Floats,
    Ints,
    Matrix,
    Prediction,
    are_below,
    blocks,
    dense,
    require,
    writable,
)
from pcc_bench.jit import kernel
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.tree.matrix import FeatureMatrix, load_row

_ROWS_AT_ONCE = 1 << 13
_TREES_AT_ONCE = 10


@dataclass(frozen=True, eq=False)
class LabelForest:
    roots: Ints
    links: Ints  # by node: its column, and its left and right children; a leaf's left is 0
    thresholds: Floats
    leaves: Matrix  # CSR, by node and then label
    medians: Floats  # by column, for missing values

    @classmethod
    def fit(cls, data: TrainingSet, n_trees: int, seed: int, params: dict[str, Any]) -> Self:
        """On 0/1 labels the variance is half the Gini index, so the regressor judges a split as
        the classifier does, in about half the time. An unknown label counts as its mean."""
        from sklearn.ensemble import RandomForestRegressor
        from sklearn.impute import SimpleImputer

        imputer = SimpleImputer(strategy="median", keep_empty_features=True)
        X = imputer.fit_transform(data.X)
        X = (X.tocsc() if sparse.issparse(X) else X).astype(np.float32)
        Y = data.Y.astype(float) if data.known is None else np.where(data.known, data.Y, data.means)
        generator, trees = np.random.RandomState(seed), []
        for start in range(0, n_trees, _TREES_AT_ONCE):
            size = min(_TREES_AT_ONCE, n_trees - start)
            forest = RandomForestRegressor(size, random_state=generator, **params)
            forest.fit(X, Y[:, 0] if Y.shape[1] == 1 else Y, data.weights)
            trees += [_arrays(each.tree_) for each in forest.estimators_]
        links, thresholds, leaves = zip(*trees, strict=True)
        roots = np.cumsum([0, *map(len, links[:-1])])
        parts = np.concatenate(links), np.concatenate(thresholds), sparse.vstack(leaves, "csr")
        return cls(roots, *parts, imputer.statistics_.astype(float))

    def predict(self, X: Matrix) -> Prediction:
        if X.shape[1] != len(self.medians):
            raise ValueError(f"X has {X.shape[1]} features; the forest had {len(self.medians)}.")
        sums = np.concatenate([self._sums(rows) for rows in blocks(X, _ROWS_AT_ONCE)])
        return Prediction.of(sums / len(self.roots))

    def check(self) -> None:
        n_nodes, (columns, left, right) = len(self.links), self.links.T
        require(self.thresholds.shape == self.leaves.shape[:1] == (n_nodes,), "nodes")
        require(are_below(self.roots, n_nodes) and self.roots[:1].tolist() == [0], "trees")
        sizes = np.diff(self.roots, append=n_nodes)
        starts, ends = self.roots.repeat(sizes), (self.roots + sizes).repeat(sizes)
        are_later = starts + np.minimum(left, right) > np.arange(n_nodes)
        are_within = np.maximum(left, right) < ends - starts
        require(((left == 0) | (are_later & are_within)).all(), "nodes")
        require(self.medians.ndim == 1 and are_below(columns, len(self.medians)), "columns")

    def _sums(self, X: Matrix) -> Floats:
        reached = np.empty((X.shape[0], len(self.roots)), np.int64)
        arrays = self.roots, self.links, self.thresholds, self.medians
        roots, links, thresholds, medians = map(writable, arrays)
        _find_leaves(roots, links, thresholds, medians, FeatureMatrix.of(X), reached)
        starts = np.arange(0, reached.size + 1, len(self.roots))
        entries = np.ones(reached.size), reached.ravel(), starts
        return dense(sparse.csr_matrix(entries, (len(reached), len(self.links))) @ self.leaves)


def _arrays(tree: Any) -> tuple[Ints, Floats, Matrix]:
    links = np.column_stack([tree.feature, tree.children_left, tree.children_right]).clip(0)
    leaves = sparse.csr_matrix(tree.value[:, :, 0] * (links[:, 1:2] == 0))
    return links.astype(np.int32), tree.threshold.copy(), leaves


@kernel
def _find_leaves(
    roots: Ints, links: Ints, thresholds: Floats, medians: Floats, X: FeatureMatrix, reached: Array
) -> None:
    values = np.zeros(X.n_features)
    for row in range(X.n_rows):
        load_row(X, row, values)
        for tree, root in enumerate(roots):
            node = root
            while links[node, 1]:
                column = links[node, 0]
                value = medians[column] if math.isnan(values[column]) else values[column]
                node = root + links[node, 1 if np.float32(value) <= thresholds[node] else 2]
            reached[row, tree] = node
