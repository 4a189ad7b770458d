"""Information gain from integer counts."""

from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Floats
from pcc_bench.jit import inline
from pcc_bench.tree.fast.histograms import ONE_POSITIVE
from pcc_bench.tree.fast.workspace import Workspace
from pcc_bench.tree.rules import EPSILON, UNUSABLE, min_branch_weight


class Tally(NamedTuple):
    """The rows of a node that have a value in the column being scored."""

    n_log_n: Floats
    size: int
    positives: int
    information: float
    split_base: float  # the split information, before h of each branch's size is taken off
    min_branch: int  # of a numeric cut
    tolerance: float  # by which a gain must be better


@inline
def unpack(counts: int) -> tuple[int, int]:
    """The rows and the positives in a slot."""
    return counts & (ONE_POSITIVE - 1), counts >> 32


@inline
def h(n_log_n: Floats, count: int) -> float:
    return float(n_log_n[np.uint64(count)])  # unsigned, to spare numba's test for a negative index


@inline
def information(n_log_n: Floats, size: int, positives: int) -> float:
    return h(n_log_n, size) - h(n_log_n, positives) - h(n_log_n, size - positives)


@inline
def tally_of(space: Workspace, index: int, missing: int) -> Tally:
    """`missing` holds the packed counts of the rows to leave out."""
    node, n_log_n, (n_missing, lost) = space.nodes[index], space.features.n_log_n, unpack(missing)
    whole, size, positives = (
        int(node.weight),
        int(node.weight) - n_missing,
        int(node.positives) - lost,
    )
    return Tally(
        n_log_n,
        size,
        positives,
        information(n_log_n, size, positives),
        h(n_log_n, whole) - h(n_log_n, n_missing),
        int(min_branch_weight(size, 2, space.options.min_leaf) - EPSILON) + 1,
        EPSILON * whole,
    )


@inline
def gain_of(node: Tally, size: int, positives: int) -> float:
    """The gain of parting `size` rows, `positives` of them positive, from the rest."""
    part = information(node.n_log_n, size, positives)
    rest = information(node.n_log_n, node.size - size, node.positives - positives)
    return node.information - (part + rest)


@inline
def split_info_of(node: Tally, size: int) -> float:
    return node.split_base - (h(node.n_log_n, size) + h(node.n_log_n, node.size - size))


@inline
def corrected_gain(node: Tally, gain: float, n_cuts: int) -> float:
    """The rule of that name, with its logarithm from the table."""
    gain -= h(node.n_log_n, n_cuts) / max(n_cuts, 1)
    return gain if (n_cuts > 0) & (gain >= node.tolerance) else UNUSABLE
