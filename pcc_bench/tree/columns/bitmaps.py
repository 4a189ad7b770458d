"""Sets of rows, as a bit for each row in 32-bit words."""

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.jit import inline, inner
from pcc_bench.jit.lanes import gather, load, pick
from pcc_bench.jit.vectors import LANES, Vector, first_lanes, where

_FEW_VECTORS = 6  # picking from each of so few is quicker than a gather


def empty_bitmaps(count: int, n_rows: int) -> Array:
    return np.zeros((count, n_rows // 32 + 1 + LANES), np.uint32)


@inline
def set_bit(bitmap: Array, row: int) -> None:
    bitmap[np.uint64(row >> 5)] |= 1 << (row & 31)


@inline
def has_bit(bitmap: Array, row: int) -> bool:
    return bool(bitmap[np.uint64(row >> 5)] >> (row & 31) & 1)


@inline
def have_bits(bitmap: Array, rows: Vector, lanes: int) -> int:
    """Which of these lanes hold a row of the set."""
    n_words, places = len(bitmap) - LANES, rows >> 5
    if n_words > _FEW_VECTORS * LANES:
        words = gather(bitmap, places, lanes)
    else:
        words = pick(load(bitmap, 0), places)
        for first in range(LANES, n_words, LANES):
            words = where(places >= first, pick(load(bitmap, first), places), words)
    mask: int = (words >> (rows & 31)) & 1 != 0
    return mask & lanes


@inline
def listed_in(bitmap: Array, keys: Array, first: int) -> int:
    """`have_bits` for `keys[first:]`. A list's rows mostly rise, so one vector of words may do."""
    rows, lanes = load(keys, first) >> 1, first_lanes(len(keys) - first)
    first_word = keys[np.uint64(first)] >> 6
    places = (rows >> 5) - first_word
    if (places >= LANES) & lanes:
        return have_bits(bitmap, rows, lanes)
    mask: int = (pick(load(bitmap, first_word), places) >> (rows & 31)) & 1 != 0
    return mask & lanes


@inner
def set_rows(bitmap: Array, keys: Array) -> None:
    for key in keys:
        set_bit(bitmap, key >> 1)


@inner
def clear_rows(bitmap: Array, keys: Array) -> None:
    """Empty a set that holds no rows but these."""
    if len(keys) > len(bitmap) // 8:
        bitmap[:] = 0
        return
    for key in keys:
        bitmap[np.uint64(key >> 6)] = 0


@inner
def pack_bits(flags: Array, bitmap: Array) -> None:
    """Make the set of the rows whose flag is odd. `flags` is a whole number of words long."""
    for word in range(len(flags) // 32):
        bits = 0
        for lane in range(0, 32, LANES):
            bits |= (load(flags, 32 * word + lane) & 1 != 0) << lane
        bitmap[word] = bits
