"""Fit a single tree."""

import numpy as np

from pcc_bench.arrays import Ints
from pcc_bench.tree.columns import Columns
from pcc_bench.tree.fast.fit import fit_fast
from pcc_bench.tree.fast.layout import Layout
from pcc_bench.tree.fast.prune import prune_grown
from pcc_bench.tree.features import Features
from pcc_bench.tree.model import Tree
from pcc_bench.tree.options import KernelOptions, Options
from pcc_bench.tree.plain.fit import finish_plain, grow_plain
from pcc_bench.tree.plain.sample import Problem

# The fast path's time and memory grow with the classes, and the plain path's do not.
MOST_FAST_CLASSES = 32


def fit_tree(columns: Columns, y: Ints, n_classes: int, options: Options) -> Tree:
    """`y` holds a class from 0 to `n_classes` - 1 for each prepared row."""
    if y.shape != (columns.features.matrix.n_rows,) or not 0 <= y.min() <= y.max() < n_classes:
        raise ValueError(f"y must give each row a class from 0 to {n_classes - 1}.")
    fit = _fit_many_classes if n_classes > MOST_FAST_CLASSES else fit_fast
    return fit(*columns, y, n_classes, KernelOptions.of(options))


def _fit_many_classes(
    features: Features, layout: Layout, y: Ints, n_classes: int, options: KernelOptions
) -> Tree:
    """The plain path grows the tree, and prunes it only if the fast path cannot."""
    problem = Problem(features, y.astype(np.uint32), np.zeros(n_classes))
    nodes = grow_plain(problem, options)
    if options.prune and not layout.has_gaps[nodes["column"][nodes["n_branches"] > 0]].any():
        prune_grown(features, layout, problem.y, nodes, options)
        options = options._replace(prune=False)
    return finish_plain(problem, nodes, options)
