"""scikit-learn's compiled code checks no bound, so its arrays are checked as a file is opened."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Array, are_below, require


def check_bounds(value: Any) -> None:
    """Raise a ValueError if any part of `value` would be read past its end."""
    for owner, part in _parts(value, None, set()):
        name = type(part).__name__ if type(part).__module__.startswith("sklearn.") else ""
        n_features = getattr(owner, "n_features_in_", 0)
        if name == "Tree":
            nodes = part.__getstate__()["nodes"]
            links = nodes["left_child"], nodes["right_child"], nodes["feature"]
            _check_tree(*links, nodes["left_child"] != -1, n_features)
        elif name == "TreePredictor":
            nodes = part.nodes
            links = nodes["left"], nodes["right"], nodes["feature_idx"]
            _check_tree(*links, nodes["is_leaf"] == 0, n_features)
            sets = part.raw_left_cat_bitsets
            used = nodes["bitset_idx"][nodes["is_categorical"] != 0]
            require(sets.shape[1:] == (8,) and are_below(used, len(sets)), "categories")
        elif name in ("KDTree", "BallTree"):
            _check_neighbours(*part.get_arrays())
        elif name and hasattr(part, "_n_support"):
            _check_svm(part)
        elif sparse.issparse(part) and hasattr(part, "check_format"):
            part.check_format(full_check=True)


def _check_tree(left: Array, right: Array, columns: Array, is_test: Array, n_features: int) -> None:
    left, right, columns = left[is_test], right[is_test], columns[is_test]
    require(len(is_test) and (np.minimum(left, right) > np.flatnonzero(is_test)).all(), "nodes")
    require(are_below(np.append(left, right), len(is_test)), "nodes")
    require(are_below(columns, n_features), "columns")


def _check_neighbours(rows: Array, order: Array, nodes: Array, bounds: Array) -> None:
    """Node i has the children 2i + 1 and 2i + 2, and a stretch of `order`."""
    require(are_below(order, len(rows)), "rows")
    require(are_below(np.append(nodes["idx_start"], nodes["idx_end"]), len(order) + 1), "rows")
    last_children = 2 * np.flatnonzero(nodes["is_leaf"] == 0) + 2
    require(len(nodes) and are_below(last_children, len(nodes)), "nodes")
    require(bounds.shape[1:] == (len(nodes), rows.shape[1]), "nodes")


def _check_svm(svm: Any) -> None:
    counts, n_vectors = svm._n_support, len(svm.support_)
    pairs = math.comb(len(counts), 2)
    if svm._impl.endswith("svc"):
        require(are_below(counts, n_vectors + 1) and counts.sum() == n_vectors, "classes")
    require(pairs and svm._dual_coef_.size == (len(counts) - 1) * n_vectors, "coefficients")
    require(len(svm._intercept_) == pairs, "classes")
    require(len(svm._probA) == len(svm._probB) in (0, pairs), "classes")
    require(are_below(svm.support_, svm.shape_fit_[0]), "rows")
    keeps_rows = svm.kernel != "precomputed" and not callable(svm.kernel)
    require(not keeps_rows or svm.support_vectors_.shape[0] == n_vectors, "vectors")


def _parts(value: Any, owner: Any, seen: set[int]) -> Iterator[tuple[Any, Any]]:
    """All that can be reached, each with the nearest estimator that holds it."""
    if isinstance(value, str | int | float | type) or id(value) in seen:
        return
    seen.add(id(value))
    yield owner, value
    owner = value if "n_features_in_" in getattr(value, "__dict__", ()) else owner
    if isinstance(value, np.ndarray):
        inner: Any = value.flat if value.dtype == object else ()
    elif isinstance(value, dict | list | tuple):
        inner = value.values() if isinstance(value, dict) else value
    else:
        inner = getattr(value, "__dict__", {}).values()
    for part in inner:
        yield from _parts(part, owner, seen)
