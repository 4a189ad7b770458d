"""The array types used throughout."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bits: TypeAlias = NDArray[np.uint8]
Record: TypeAlias = Any  # one element of a structured array; a view, so it can be assigned to

# A float64 ndarray or a scipy CSR matrix; scipy ships no type information.
Matrix: TypeAlias = Any


class Prediction(NamedTuple):
    """By row, then label in the dataset's order."""

    labels: Array
    scores: Floats

    @classmethod
    def of(cls, scores: Floats, threshold: float | Floats = 0.5) -> Self:
        return cls((scores >= threshold).astype(np.uint8), scores)

    @classmethod
    def joined(cls, blocks: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))


def blocks(X: Matrix, n_rows: int) -> Iterator[Matrix]:
    """So many rows at a time, but at least one."""
    step = max(1, n_rows)
    return (X[start : start + step] for start in range(0, X.shape[0], step))


def dense(X: Matrix) -> Array:
    return np.asarray(X.toarray() if hasattr(X, "toarray") else X)


def writable(array: Array) -> Array:
    """As a kernel takes it, which an array from a file or another process may not be."""
    return np.require(array, None, ["C", "W"])


def has_missing_values(X: Matrix) -> bool:
    return bool(np.isnan(X if isinstance(X, np.ndarray) else X.data).any())


def require(holds: object, what: str) -> None:
    """For a stored model's arrays, which kernels index without checking any bound."""
    if not holds:
        raise ValueError(f"its {what} do not fit together")


def are_below(indices: Array, limit: int) -> bool:
    return indices.dtype.kind in "iu" and bool(((indices >= 0) & (indices < limit)).all())
