"""The options and the numerical rules of C4.5, with J48's tolerances."""

import math
from statistics import NormalDist
from struct import pack, unpack
from typing import NamedTuple

from pcc_bench.jit import inline, inner

EPSILON = 1e-6
MIN_GAP = 1e-5  # values closer than this have no cut between them
BRANCH_CAP = 25  # the minimum weight of a numeric branch grows with the node, up to this
GAIN_SLACK = 1e-3  # by how much a gain may fall short of the average, for each unit of weight
UNUSABLE = -1.0  # in place of a gain

KEEP, MAKE_LEAF, RAISE = range(3)


class Options(NamedTuple):
    """J48's -U (`prune=False`), -C, -M and -S (`subtree_raising=False`)."""

    prune: bool = True
    confidence: float = 0.25
    min_leaf: int = 2
    subtree_raising: bool = True


class KernelOptions(NamedTuple):
    """Options as kernels take them: of fixed types, and with the normal quantile worked out."""

    prune: bool
    confidence: float
    z: float
    min_leaf: int
    subtree_raising: bool

    @classmethod
    def of(cls, options: Options) -> "KernelOptions":
        (confidence,) = unpack("f", pack("f", options.confidence))  # J48 keeps it as a float32
        z = NormalDist().inv_cdf(1 - confidence)
        raising = bool(options.subtree_raising)
        return cls(bool(options.prune), confidence, z, int(options.min_leaf), raising)


@inline
def exceeds(a: float, b: float) -> bool:
    return a - b > EPSILON


@inline
def at_most(a: float, b: float) -> bool:
    return a - b < EPSILON


@inline
def has_gap(lower: float, upper: float) -> bool:
    return lower + MIN_GAP < upper


@inline
def midpoint(lower: float, upper: float) -> float:
    middle = (lower + upper) / 2
    return lower if middle == upper else middle


@inline
def snap_to_zero(bits: float) -> float:
    return 0.0 if abs(bits) < EPSILON else bits


@inline
def min_branch_weight(known: float, n_classes: int, min_leaf: int) -> float:
    """The least weight that a numeric cut must leave on each side."""
    share = 0.1 * known / n_classes
    return float(min_leaf) if at_most(share, min_leaf) else min(share, float(BRANCH_CAP))


@inline
def corrected_gain(gain: float, n_cuts: int, weight: float) -> float:
    """Charge a numeric column for the choice among its cuts (the MDL correction)."""
    if n_cuts == 0:
        return UNUSABLE
    gain -= math.log2(n_cuts)
    return UNUSABLE if gain < EPSILON * weight else gain


@inline
def cuts_that_cancel(gain: float) -> int:
    """A number of cuts whose MDL correction is sure to use up `gain`."""
    whole = min(int(gain), 40)
    return int((1 << whole) * (1 + min(gain - whole, 1.0))) + 1  # 2^x ≤ 1 + x on [0, 1]


@inner
def estimated_errors(weight: float, errors: float, options: KernelOptions) -> float:
    """The upper confidence limit of a leaf's errors."""
    if weight < EPSILON:
        return 0.0
    if errors >= 1:
        return errors + _error_margin(weight, errors, options.z)
    flawless: float = weight * (1 - options.confidence ** (1 / weight))
    if errors == 0:
        return flawless
    return errors + flawless + errors * (_error_margin(weight, 1.0, options.z) - flawless)


@inline
def _error_margin(n: float, errors: float, z: float) -> float:
    if errors + 0.5 >= n:
        return max(n - errors, 0.0)
    p = (errors + 0.5) / n
    spread = z * math.sqrt(p / n - p * p / n + z * z / (4 * n * n))
    return n * (p + z * z / (2 * n) + spread) / (1 + z * z / n) - errors


@inline
def pruning_verdict(as_leaf: float, as_tree: float, as_branch: float) -> int:
    """Decide from the estimated errors of a node as a leaf, as it is, and as its main branch."""
    if at_most(as_leaf, as_tree + 0.1) and at_most(as_leaf, as_branch + 0.1):
        return MAKE_LEAF
    return RAISE if at_most(as_branch, as_tree + 0.1) else KEEP
