"""The solver's compiled loops. Arrays are float32, with a column for each label of a block."""

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.jit import kernel
from pcc_bench.jit.lanes import filled, load, store
from pcc_bench.jit.vectors import LANES

WIDTH = 2 * LANES  # the labels of a block
_TINY = np.float32(1e-20)


def aligned(n_rows: int, width: int) -> Array:
    """Zeros that start on a cache line, so that a row spans as few lines as it can."""
    spare = np.zeros(n_rows * width + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + n_rows * width].reshape(n_rows, width)


@kernel
def sparse_product(starts: Array, columns: Array, values: Array, block: Array, out: Array) -> None:
    """out = a CSR matrix @ block. Even and odd cells are summed apart, so as not to wait."""
    for row in range(len(starts) - 1):
        left = right = odd_left = odd_right = filled(np.float32(0))
        cell, end = np.uint64(starts[row]), np.uint64(starts[row + 1])
        one = np.uint64(1)  # an unsigned index needs no check for wrapping around
        while cell + one < end:
            even, odd = columns[cell] * WIDTH, columns[cell + one] * WIDTH
            left += load(block, even) * values[cell]
            right += load(block, even + LANES) * values[cell]
            odd_left += load(block, odd) * values[cell + one]
            odd_right += load(block, odd + LANES) * values[cell + one]
            cell += one + one
        if cell < end:
            left += load(block, columns[cell] * WIDTH) * values[cell]
            right += load(block, columns[cell] * WIDTH + LANES) * values[cell]
        store(out, row * WIDTH, left + odd_left)
        store(out, row * WIDTH + LANES, right + odd_right)


@kernel
def dots(a: Array, b: Array) -> Array:
    """The dot product of each column of `a` with the same column of `b`."""
    sums = np.zeros(a.shape[1], np.float32)
    for i in range(a.shape[0]):
        for k in range(a.shape[1]):
            sums[k] += a[i, k] * b[i, k]
    return sums


@kernel
def add_scaled(a: Array, factors: Array, b: Array, out: Array) -> None:
    """out = a + factors * b. numpy is slow to broadcast over rows this short."""
    for i in range(a.shape[0]):
        for k in range(a.shape[1]):
            out[i, k] = a[i, k] + factors[k] * b[i, k]


@kernel
def centre(margins: Array, means: Array, curvature: Array, out: Array) -> None:
    """out = curvature * (margins - means)"""
    for i in range(margins.shape[0]):
        for k in range(margins.shape[1]):
            out[i, k] = curvature[i, k] * (margins[i, k] - means[k])


@kernel
def conjugate_step(
    step: Array,
    residual: Array,
    direction: Array,
    bent: Array,
    penalty: Array,
    inverse: Array,
    size: Array,
) -> tuple[Array, Array]:
    """One round of preconditioned conjugate gradients, in place.

    `bent` is the loss's Hessian times `direction`, `inverse` the preconditioner, and `size` is
    residual · inverse · residual. Returns the length of the move, and the new size.
    """
    n, width = step.shape
    length, new_size = np.zeros(width, np.float32), np.zeros(width, np.float32)
    for i in range(n):
        strength = penalty[i]
        for k in range(width):
            bent[i, k] += strength * direction[i, k]
            length[k] += bent[i, k] * direction[i, k]
    for k in range(width):
        length[k] = size[k] / length[k] if length[k] > _TINY else 0
    for i in range(n):
        for k in range(width):
            residual[i, k] -= length[k] * bent[i, k]
            new_size[k] += residual[i, k] * residual[i, k] * inverse[i, k]
    for k in range(width):
        size[k] = new_size[k] / size[k] if length[k] else 0
    for i in range(n):
        for k in range(width):
            step[i, k] += length[k] * direction[i, k]
            direction[i, k] = inverse[i, k] * residual[i, k] + size[k] * direction[i, k]
    return length, new_size
