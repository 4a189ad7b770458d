"""Sort a column's values, and its rows with them. Missing values go last."""

import math

import numpy as np

from pcc_bench.arrays import Array, Floats
from pcc_bench.jit import inner

_MOVES_PER_ENTRY = 2  # insertion sort gives up after this many
_LOW_HALF = 2**32 - 1
_MAGNITUDE, _INFINITY = 2**63 - 1, 0x7FF << 52  # among the bits of a float64


def sort_scratch(longest: int) -> tuple[Array, Array]:
    return np.empty((2, longest), np.int64), np.empty((4, 256), np.uint32)


@inner
def try_to_sort(rows: Array, values: Floats, bits: Array, codes: Array, counts: Array) -> bool:
    """`bits` is `values` viewed as int64. It fails where many values share their first digits."""
    if _insertion_sort(rows, values):
        return True
    size = len(rows)
    _encode(bits, codes[0, :size])
    order, spare = codes[0, :size], codes[1, :size]
    _sort_by_high_half(order, spare, counts)
    for i in range(size):
        source = np.uint64(order[i] & _LOW_HALF)
        order[i], spare[i] = rows[source], bits[source]
    for i in range(size):
        rows[i], bits[i] = order[i], spare[i]
    return _insertion_sort(rows, values)


@inner
def _encode(bits: Array, codes: Array) -> None:
    """A code's high half rises with the value, over the column's range. The rest is an index."""
    low, high = _INFINITY, -_INFINITY
    for i in range(len(bits)):
        size = (bits[i] & _MAGNITUDE) >> 1
        codes[i] = -size if bits[i] < 0 else size
        if size <= _INFINITY >> 1:
            low, high = min(low, codes[i]), max(high, codes[i])
    shift = 0
    while (high - low) >> shift >= _LOW_HALF:
        shift += 1
    for i in range(len(bits)):
        is_known = abs(codes[i]) <= _INFINITY >> 1
        codes[i] = ((codes[i] - low) >> shift if is_known else _LOW_HALF) << 32 | i


@inner
def _sort_by_high_half(codes: Array, spare: Array, counts: Array) -> None:
    """A radix sort, a byte at a time."""
    for byte in range(4):
        counts[byte][:] = 0
    for code in codes:
        for byte in range(4):
            counts[byte, code >> 32 + 8 * byte & 255] += 1
    for byte in range(4):
        cursor, before = counts[byte], 0
        for digit in range(256):
            cursor[digit], before = before, before + cursor[digit]
        for code in codes:
            digit = code >> 32 + 8 * byte & 255
            spare[cursor[digit]] = code
            cursor[digit] += 1
        codes, spare = spare, codes


@inner
def _insertion_sort(rows: Array, values: Floats) -> bool:
    """Return False as soon as it proves too slow."""
    n_moves = 0
    for i in range(1, len(values)):
        row, value, at = rows[i], values[i], i
        if values[i - 1] <= value or math.isnan(value):
            continue
        while at > 0 and not values[at - 1] <= value:
            rows[at], values[at] = rows[at - 1], values[at - 1]
            at -= 1
        rows[at], values[at] = row, value
        n_moves += i - at
        if n_moves > _MOVES_PER_ENTRY * i + 100:
            return False
    return True
