"""The options of C4.5."""

from statistics import NormalDist
from struct import pack, unpack
from typing import NamedTuple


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
        if not 0 < options.confidence <= 0.5:
            raise ValueError(f"confidence is {options.confidence}; it must lie in (0, 0.5].")
        if options.min_leaf < 1:
            raise ValueError(f"min_leaf is {options.min_leaf}; it must be at least 1.")
        (confidence,) = unpack("f", pack("f", options.confidence))  # J48 keeps it as a float32
        z = NormalDist().inv_cdf(1 - confidence)
        raising = bool(options.subtree_raising)
        return cls(bool(options.prune), confidence, z, int(options.min_leaf), raising)
