"""Fit labels in blocks, and choose C."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from threading import Event
from typing import TypeVar

import numpy as np

from pcc_bench.arrays import Array, Floats, Ints
from pcc_bench.linear.design import Design, Operand, compressed
from pcc_bench.linear.kernels import WIDTH
from pcc_bench.linear.newton import LabelBlock, losses_of
from pcc_bench.linear.weights import Weights

T = TypeVar("T")
R = TypeVar("R")

# The hinge is for text, where steps cost most and the last ones change no tag.
_TOLERANCES = {"logistic": 1e-4, "squared_hinge": 1e-2}
_INPUT_C = {"logistic": 10.0, "squared_hinge": 1.0}  # whatever C the features need
_WIDE, _LARGE = 10_000, 2_000_000  # columns and weights, beyond which a sparse model is pruned

_WALK = 0.1 * 3.0 ** np.arange(10)
_WALK_TOLERANCE = 0.03
_TRIALS, _FOLDS = 32, 5
_TOO_FEW, _USUAL_C = 10, 10.0  # fewer held-out cases of the rarer classes cannot choose


def solve(
    design: Design,
    Y: Array,
    *,
    C: float,
    row_weights: Array | None = None,
    inputs: Array | None = None,
    allowed: Array | None = None,
    threads: int = 1,
    tolerance: float | None = None,
) -> Weights:
    """A linear model for each 0/1 column of Y.

    `row_weights` (rows, labels) says how much each label learns from each row. `inputs` are more
    columns, the values of other labels, and `allowed` (inputs, labels) says who may use which.
    """
    X, q, loss = design.X, Y.shape[1], design.loss
    share = tolerance or _TOLERANCES[loss]
    m = 0 if inputs is None else inputs.shape[1]
    parts = [X, Operand(inputs)] if m else [X]
    allowed = np.ones((m, q), bool) if allowed is None else allowed
    penalty = np.repeat(np.array([1 / C, 1 / _INPUT_C[loss]], np.float32), [X.count, m])
    shift = np.concatenate([part.shift for part in parts])
    prune = not X.is_dense and (X.count > _WIDE or X.count * q > _LARGE)

    def fit(labels: Ints, stop: Event) -> Weights:
        free = np.vstack([np.ones((X.count, len(labels)), bool), allowed[:, labels]])
        block = LabelBlock(parts, Y[:, labels], _weights(design, row_weights, labels), free, loss)
        block.minimise(penalty, share, stop)
        weights = block.weights[:, : len(labels)]
        intercept = block.intercept[: len(labels)] - np.einsum("i,ij", shift, weights)
        whole = Weights(weights[: X.count], weights[X.count :].copy(), intercept)
        return _pruned(whole, X, share / 4) if prune else whole

    order = np.argsort((Y == 1).sum(axis=0), kind="stable")  # like labels need like effort
    joined, back = Weights.join(_map(fit, _blocks(order), threads)), np.argsort(order)
    features = joined.features[:, back] if prune else joined.features.take(back, 1)
    return Weights(features, joined.inputs.take(back, 1), joined.intercept[back])


def _pruned(weights: Weights, X: Operand, share: float) -> Weights:
    """Without each label's least weights, which together make `share` of its squared effects.

    The intercept takes over their mean effect.
    """
    features = np.ascontiguousarray(weights.features.T)
    effects = features**2 * X.mean_squares
    ranked = np.sort(effects)
    sums = np.cumsum(ranked, axis=1)
    least = ranked[np.arange(len(sums)), (sums < share * sums[:, -1:]).sum(axis=1)]
    kept = features * (effects >= least[:, None])
    intercept = weights.intercept + (features - kept) @ X.means
    return Weights(compressed(kept).T, weights.inputs, intercept)


def choose_C(
    design: Design,
    Y: Array,
    *,
    row_weights: Array | None = None,
    held_out: Ints | None = None,
    seed: int = 0,
    threads: int = 1,
) -> float:
    """Raise C, each fit starting from the last, until the loss of held-out rows rises.

    Without `held_out`, trials hold out different fifths of the rows. A trial is one more column of
    a block, with no weight on its held-out rows, so few labels are cross-validated at little cost.
    """
    labels, held, shares = _trials(Y, held_out, np.random.default_rng(seed))
    Y, weights, loss = Y[:, labels] == 1, _weights(design, row_weights, labels), design.loss
    learnt, judged = weights * ~held, weights * held * shares
    if np.minimum(*(np.count_nonzero(judged * side, 0) for side in (Y, ~Y))).sum() < _TOO_FEW:
        return _USUAL_C
    free = np.ones((design.X.count, 1), bool)
    blocks = [
        (LabelBlock([design.X], Y[:, at], learnt[:, at], free, loss), at)
        for at in _blocks(np.arange(len(labels)))
    ]

    def held_out_loss(C: float, trials: tuple[LabelBlock, Ints], stop: Event) -> float:
        block, at = trials
        block.minimise(np.full(design.X.count, 1 / C, np.float32), _WALK_TOLERANCE, stop)
        rows, columns = np.nonzero(judged[:, at])
        margins = block.margins[rows, columns] * np.where(Y[rows, at[columns]], 1, -1)
        return float(losses_of(margins, loss) @ judged[rows, at[columns]])

    walk, losses = _WALK / design.weights[design.weights > 0].mean(), []
    for C in walk:
        losses.append(sum(_map(partial(held_out_loss, C), blocks, threads)))
        if len(losses) > 2 and losses[-1] >= losses[-2]:
            break
    best = int(np.argmin(losses))
    if not 0 < best < len(losses) - 1:
        return float(walk[best])
    before, lowest, after = losses[best - 1 : best + 2]  # the foot of the parabola through these
    return float(walk[best] * 3 ** ((before - after) / (before - 2 * lowest + after) / 2))


def _trials(
    Y: Array, held_out: Ints | None, rng: np.random.Generator
) -> tuple[Ints, Array, Floats]:
    """For each trial its label, the rows that it holds out, and how many labels it stands for."""
    n, q = Y.shape
    count = min(_TRIALS, q * (_FOLDS if held_out is None else 1))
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
        return labels, (rng.permutation(n) % _FOLDS)[:, None] == fold, shares
    return labels, np.isin(np.arange(n), held_out)[:, None], shares


def _weights(design: Design, row_weights: Array | None, labels: Ints) -> Array:
    weights = np.tile(design.weights.astype(np.float32)[:, None], len(labels))
    return weights if row_weights is None else weights * row_weights[:, labels]


def _blocks(labels: Ints) -> list[Ints]:
    return np.array_split(labels, -(-len(labels) // WIDTH))


def _map(work: Callable[[T, Event], R], items: Sequence[T], threads: int) -> list[R]:
    """After Ctrl-C, the event tells the other threads to give up."""
    stop = Event()
    if threads == 1 or len(items) == 1:
        return [work(item, stop) for item in items]
    pool = ThreadPoolExecutor(threads)
    try:
        futures = [pool.submit(work, item, stop) for item in items]
        while wait(futures, timeout=0.2).not_done:  # Windows cannot interrupt an endless wait
            pass
        return [future.result() for future in futures]
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def warm_up() -> None:
    """Compile the kernels, or load them."""
    solve(Design.of(np.eye(8)), np.eye(8)[:, :2], C=1.0)
