"""The array types used throughout."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bits: TypeAlias = NDArray[np.uint8]
Record: TypeAlias = Any  # one element of a structured array; a view, so it can be assigned to

# A float64 ndarray or a scipy CSR matrix; scipy ships no type information.
Matrix: TypeAlias = Any


def dense(X: Matrix) -> Array:
    return np.asarray(X.toarray() if hasattr(X, "toarray") else X)


def has_missing_values(X: Matrix) -> bool:
    return bool(np.isnan(X if isinstance(X, np.ndarray) else X.data).any())


def require(holds: object, what: str) -> None:
    """For a stored model's arrays, which kernels index without checking any bound."""
    if not holds:
        raise ValueError(f"its {what} do not fit together")


def are_below(indices: Array, limit: int) -> bool:
    return indices.dtype.kind in "iu" and bool(((indices >= 0) & (indices < limit)).all())
