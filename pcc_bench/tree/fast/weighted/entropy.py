"""x·log2(x) for a vector of weights, which no table could hold."""

import math

import numpy as np

from pcc_bench.jit import inline
from pcc_bench.jit.lanes import as_floats, filled, reinterpret
from pcc_bench.jit.vectors import Vector, where
from pcc_bench.tree.rules import EPSILON

_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
# log2(m) = 2·atanh(s) / ln 2, with s = (m − 1) / (m + 1). Nine terms give 15 digits for |s| < 0.18.
_SERIES = tuple(2 / (math.log(2) * (2 * k + 1)) for k in reversed(range(9)))


@inline
def h(weights: Vector) -> Vector:
    """0 for a weight under EPSILON, as in J48."""
    bits = reinterpret(weights, np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = reinterpret(bits - (exponent << 52), np.float64)  # from √½ to √2
    s, series = (mantissa - 1.0) / (mantissa + 1.0), filled(_SERIES[0])
    for k in range(1, len(_SERIES)):
        series = series * (s * s) + _SERIES[k]
    return where(weights >= EPSILON, weights * (as_floats(exponent) + s * series), 0.0)


@inline
def h_of_one(weight: float) -> float:
    return weight * math.log2(weight) if weight >= EPSILON else 0.0
