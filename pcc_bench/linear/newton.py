"""Newton's method for a block of labels, which share every pass over the rows.

Each label minimises  Σ row weight × loss + ½ Σ penalty × weight².  The intercept has no
penalty. It is solved for exactly, which centres the columns on their curvature-weighted means.
"""

from collections.abc import Sequence
from threading import Event

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.linear.design import Loss, Operand, multiply
from pcc_bench.linear.kernels import WIDTH, add_scaled, aligned, centre, conjugate_step, dots

_MOST_STEPS, _MOST_ROUNDS, _MOST_TRIALS = 100, 250, 30
_DIAGONAL = 0.1  # the share of the loss's diagonal in the preconditioner
_FLAT = 0.2  # a line search cuts the slope to this share
_FAR = 8.0  # and goes at most so many steps' length
_SURE = 30.0  # beyond this margin float32 would underflow, which is slow
# The squared hinge is 0 beyond this margin. It is in units of log odds, with the log loss's slope
# at 0, so that `expit` of a margin is about right as a probability under either loss.
_HINGE = 4.0


def losses_of(margins: Array, loss: Loss) -> Array:
    """`margins` are positive on the side of the truth."""
    if loss == "logistic":
        return np.asarray(np.logaddexp(0, -margins))
    return np.asarray(np.maximum(_HINGE - margins, 0) ** 2 / (4 * _HINGE))


class LabelBlock:
    """Up to WIDTH labels and their weights so far. Arrays have a column for each label."""

    def __init__(
        self, parts: Sequence[Operand], Y: Array, row_weights: Array, free: Array, loss: Loss
    ) -> None:
        """`parts` stand side by side, and `free` says which of their columns a label may use."""
        (n, q), Y = Y.shape, Y == 1
        width = q if q == 1 or all(part.is_dense for part in parts) else WIDTH

        def padded(values: Array) -> Array:
            block = np.zeros((len(values), width), np.float32)
            block[:, :q] = values
            return block

        ends = np.cumsum([part.count for part in parts])
        self._parts = [(p, slice(e - p.count, e)) for p, e in zip(parts, ends, strict=True)]
        self._signs = padded(np.where(Y, np.float32(1), np.float32(-1)))
        row_weights = padded(row_weights)
        yes, no = dots(row_weights, padded(Y)), dots(row_weights, padded(~Y))
        varies = (yes > 0) & (no > 0)
        # A constant label has no optimum. It gets half a row of the other class, and no weights.
        odds = np.where(varies, yes / (no + ~varies), (yes + 0.5) / (no + 0.5 + (yes == 0)))
        self.intercept, self._loss = np.log(odds), loss
        if loss == "squared_hinge":
            self.intercept[varies] = _HINGE * np.tanh(self.intercept[varies] / 2)
        self._row_weights = row_weights * varies
        self._pulls = self._row_weights * self._signs
        self._free = padded(free)
        self.weights = np.zeros_like(self._free)
        self.margins = np.tile(self.intercept, (n, 1))
        self._ones = np.ones(n, np.float32)
        self._residuals, self._curvature, self._by_row = (aligned(n, width) for _ in range(3))
        self._direction = aligned(len(free), width)
        self._measure(self.margins)

    def minimise(self, penalty: Array, tolerance: float, stop: Event) -> None:
        """Go on until a step saves every label less than `tolerance` of its loss."""
        forcing = min(max(2 * tolerance**0.5, 0.02), 0.2)  # a rough optimum needs only rough steps
        for _ in range(_MOST_STEPS):
            shrunk = self.weights * penalty[:, None]  # the penalty's gradient
            step, rise, change = self._newton_step(penalty, shrunk, forcing, stop)
            length, saved = self._search(change, dots(shrunk, step), penalty @ step**2)
            add_scaled(self.weights, length, step, self.weights)
            self.intercept += length * rise
            loss = dots(self._residuals, self._signs) + dots(shrunk, self.weights) / 2  # at least
            if (saved <= tolerance * loss).all() or stop.is_set():
                return

    def _measure(self, margins: Array) -> None:
        """Set the loss's first derivative (negated) and its second, for each row."""
        bend, miss = np.multiply(margins, self._signs, out=self._curvature), self._residuals
        if self._loss == "logistic":
            odds = np.exp(np.clip(bend, -_SURE, _SURE, out=bend), out=bend)
            np.reciprocal(np.add(odds, 1, out=miss), out=miss)
            bend *= miss
            bend *= miss
        else:
            np.clip(np.subtract(_HINGE, bend, out=miss), 0, np.inf, out=miss)
            np.multiply(miss > 0, np.float32(0.5 / _HINGE), out=bend)
            miss *= 0.5 / _HINGE
        miss *= self._pulls
        bend *= self._row_weights

    def _newton_step(
        self, penalty: Array, shrunk: Array, forcing: float, stop: Event
    ) -> tuple[Array, Array, Array]:
        """The step of the weights, of the intercept and of the margins.

        Conjugate gradients run until the squared residual has fallen to the share `forcing`.
        """
        curvature, by_row, direction = self._curvature, self._by_row, self._direction
        total = self._ones @ curvature + np.float32(1e-12)
        rise = self._ones @ self._residuals / total
        add_scaled(self._residuals, -rise, curvature, by_row)
        residual = self._back("columns", by_row, np.empty_like(shrunk))
        residual -= shrunk
        inverse = self._back("squares", curvature, np.empty_like(shrunk))
        inverse *= _DIAGONAL
        inverse += penalty[:, None]
        np.divide(self._free, inverse, out=inverse)
        size = dots(np.multiply(inverse, residual, out=direction), residual)
        goal = forcing * size + 1e-12 * total
        step, bent = np.zeros_like(shrunk), np.empty_like(shrunk)
        change, moved = np.zeros_like(curvature), np.empty_like(curvature)
        for _ in range(_MOST_ROUNDS):
            if (size <= goal).all() or stop.is_set():
                break
            self._forward(direction, moved)
            means = dots(moved, curvature) / total
            centre(moved, means, curvature, by_row)
            self._back("columns", by_row, bent)
            length, size = conjugate_step(step, residual, direction, bent, penalty, inverse, size)
            add_scaled(change, length, moved, change)
            rise -= length * means
        change += rise
        return step, rise, change

    def _search(
        self, change: Array, penalty_slope: Array, penalty_bend: Array
    ) -> tuple[Array, Array]:
        """Move the margins to near the lowest loss along a step. Gives how far, and the saving."""
        first = penalty_slope - dots(self._residuals, change)
        length = (first < 0).astype(np.float32)
        low, high = np.zeros_like(length), np.full_like(length, _FAR)
        start, self.margins, squares = self.margins, np.empty_like(change), change**2
        for trial in range(_MOST_TRIALS + 1):
            add_scaled(start, length, change, self.margins)
            self._measure(self.margins)
            slope = penalty_slope + length * penalty_bend - dots(self._residuals, change)
            done = (np.abs(slope) <= -_FLAT * first) | (-first * length < 1e-6) | (low > _FAR / 2)
            if done.all() or trial == _MOST_TRIALS:
                break
            low, high = np.where(slope < 0, length, low), np.where(slope < 0, high, length)
            guess = length - slope / (dots(self._curvature, squares) + penalty_bend + 1e-20)
            guess = np.where((low < guess) & (guess < high), guess, (low + high) / 2)
            length = np.where(done, length, guess)
        return length, -first * length / 2

    def _forward(self, weights: Array, out: Array) -> None:
        (first, span), *others = self._parts
        multiply(first.rows, weights[span], out)
        for part, span in others:
            multiply(part.rows, weights[span], self._by_row)
            out += self._by_row

    def _back(self, form: str, by_row: Array, out: Array) -> Array:
        for part, span in self._parts:
            multiply(getattr(part, form), by_row, out[span])
        return out
