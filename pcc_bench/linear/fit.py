"""Fit labels in blocks, and choose C."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Array, Floats, Ints
from pcc_bench.linear.design import Design, Loss, Operand
from pcc_bench.linear.kernels import WIDTH
from pcc_bench.linear.newton import LabelBlock, losses_of
from pcc_bench.linear.weights import Weights

T = TypeVar("T")

_TOLERANCES = {"logistic": 1e-4, "squared_hinge": 1e-2}
_INPUT_C = 10.0
_LARGE = 2_000_000  # weights; a model of sparse rows with more drops the negligible ones
_NEGLIGIBLE = 0.01
_FOLDS = 5
_WALK = 0.1 * 3.0 ** np.arange(10)


def solve(
    design: Design,
    Y: Array,
    *,
    C: float,
    row_weights: Array | None = None,
    inputs: Array | None = None,
    allowed: Array | None = None,
    threads: int = 1,
    input_C: float = _INPUT_C,
    tolerance: float | None = None,
    loss: Loss | None = None,
) -> Weights:
    """A logistic regression for each 0/1 column of Y."""
    X, q, loss = design.X, Y.shape[1], loss or design.loss
    m = 0 if inputs is None else inputs.shape[1]
    parts = [X, Operand(inputs)] if m else [X]
    allowed = np.ones((m, q), bool) if allowed is None else allowed
    penalty = np.repeat(np.float32([1 / C, 1 / input_C]), [X.count, m])
    shift = np.concatenate([part.shift for part in parts])
    prune = not X.is_dense and X.count * max(q, WIDTH) > _LARGE

    def fit(labels: Ints) -> Weights:
        free = np.vstack([np.ones((X.count, len(labels)), bool), allowed[:, labels]])
        block = LabelBlock(parts, Y[:, labels], _weights(design, row_weights, labels), free, loss)
        block.minimise(penalty, tolerance or _TOLERANCES[loss])
        weights = block.weights[:, : len(labels)]
        intercept = block.intercept[: len(labels)] - shift @ weights
        whole = Weights(weights[: X.count], weights[X.count :], intercept)
        return _pruned(whole, X) if prune else whole

    order = np.argsort(
        (Y == 1).sum(axis=0), kind="stable"
    )  # like labels need like numbers of steps
    joined = Weights.join(_map(fit, _blocks(order), threads))
    back = np.argsort(order)
    features = joined.features[:, back] if prune else joined.features.take(back, axis=1)
    return Weights(features, joined.inputs.take(back, axis=1), joined.intercept[back])


def _pruned(weights: Weights, X: Operand) -> Weights:
    """Without the weights that hardly move a margin. The intercept takes their mean effect."""
    ones = np.ones(X.rows.shape[0], np.float32)
    typical = np.sqrt(X.squares @ ones / np.maximum(np.diff(X.columns.indptr), 1))
    kept = weights.features * (np.abs(weights.features) * typical[:, None] > _NEGLIGIBLE)
    lost = (X.columns @ ones / len(ones)) @ (weights.features - kept)
    return Weights(sparse.csc_matrix(kept), weights.inputs.copy(), weights.intercept + lost)


def choose_C(
    design: Design,
    Y: Array,
    *,
    row_weights: Array | None = None,
    held_out: Ints | None = None,
    seed: int = 0,
    threads: int = 1,
    loss: Loss | None = None,
) -> float:
    """Raise C, each fit starting from the last, until the loss of held-out rows rises."""
    labels, held, shares = _trials(Y, held_out, np.random.default_rng(seed))
    weights, signs = _weights(design, row_weights, labels), np.where(Y[:, labels], 1, -1)
    free, loss = np.ones((design.X.count, 1), bool), loss or design.loss
    blocks = [
        (LabelBlock([design.X], Y[:, labels[at]], (weights * ~held)[:, at], free, loss), at)
        for at in _blocks(np.arange(len(labels)))
    ]
    judged = weights * held * shares

    def held_out_loss(C: float, trial: tuple[LabelBlock, Ints]) -> float:
        block, at = trial
        block.minimise(np.full(design.X.count, 1 / C, np.float32), 0.03)
        margins = block.margins[:, : len(at)] * signs[:, at]
        return float((losses_of(margins, loss) * judged[:, at]).sum())

    losses: list[float] = []
    for C in _WALK:
        losses.append(sum(_map(partial(held_out_loss, C), blocks, threads)))
        if len(losses) > 2 and losses[-1] >= losses[-2]:
            break
    best = int(np.argmin(losses))
    if not 0 < best < len(losses) - 1:
        return float(_WALK[best])
    before, lowest, after = losses[best - 1 : best + 2]  # the foot of the parabola through these
    return float(_WALK[best] * 3 ** ((before - after) / (before - 2 * lowest + after) / 2))


def _trials(
    Y: Array, held_out: Ints | None, rng: np.random.Generator
) -> tuple[Ints, Array, Floats]:
    """For each trial its label, the rows that it holds out, and how many labels it stands for."""
    n, q = Y.shape
    folds = rng.permutation(n) % _FOLDS
    count = min(2 * WIDTH, q * (_FOLDS if held_out is None else 1))
    if q <= count:
        labels = np.arange(count) % q
        shares, fold = 1 / np.bincount(labels)[labels], (np.arange(count) // q + labels) % _FOLDS
    else:  # frequent labels make most of the loss, so they are the likelier to be tried
        sizes = np.sqrt((Y == 1).sum(axis=0) + 1e-9)
        order = np.argsort(sizes, kind="stable")
        marks = (np.arange(count) + 0.5) / count * sizes.sum()
        labels = order[np.searchsorted(np.cumsum(sizes[order]), marks)]
        shares, fold = 1 / sizes[labels], np.arange(count) % _FOLDS
    if held_out is None:
        return labels, folds[:, None] == fold, shares
    return labels, np.isin(np.arange(n), held_out)[:, None], shares


def _weights(design: Design, row_weights: Array | None, labels: Ints) -> Array:
    weights = np.tile(design.weights.astype(np.float32)[:, None], len(labels))
    return weights if row_weights is None else weights * row_weights[:, labels]


def _blocks(labels: Ints) -> list[Ints]:
    return np.array_split(labels, -(-len(labels) // WIDTH))


def _map(work: Callable[[T], object], items: Sequence[T], threads: int) -> list:
    if threads == 1 or len(items) == 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))


def warm_up() -> None:
    """Compile the kernels, or load them."""
    solve(Design.of(np.eye(8)), np.eye(8)[:, :2], C=1.0)
