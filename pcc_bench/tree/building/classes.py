"""Weigh the classes of some rows.

There may be thousands of classes and only a few rows, so those that have a sum are listed in
`space.present`. Each function that adds to the sums returns the new length of that list.
"""

import numpy as np

from pcc_bench.arrays import Array, Record
from pcc_bench.jit import inline, inner
from pcc_bench.tree.building.workspace import NoRoomError, Workspace


@inline
def add_class(space: Workspace, n_present: int, label: int, weight: float) -> int:
    before = space.class_sums[np.uint64(label)]
    space.present[np.uint64(n_present)], space.class_sums[np.uint64(label)] = label, before + weight
    return n_present + (1 if before == 0 else 0)


@inner
def add_span(space: Workspace, span: Record, n_present: int) -> int:
    """This also notices when the span's rows are all whole."""
    keys, weights = space.rows.key[span.start : span.end], space.rows.weight[span.start :]
    if span.is_whole and space.n_classes == 2:
        positives = 0
        for i in range(len(keys)):
            positives += keys[i] & 1
        n_present = add_class(space, n_present, 0, float(len(keys) - positives))
        return add_class(space, n_present, 1, float(positives))
    is_whole = True
    for i in range(len(keys)):
        weight = 1.0 if span.is_whole else weights[i]
        n_present = add_class(space, n_present, space.y[np.uint64(keys[i] >> 1)], weight)
        is_whole &= weight == 1
    span.is_whole = is_whole
    return n_present


@inner
def add_unsplit(space: Workspace, keys: Array) -> int:
    """Rows that have the weights that the fold gives them."""
    n_present, weights = 0, space.features.weights
    for key in keys:
        n_present = add_class(space, n_present, space.y[key >> 1], weights[key >> 1])
    return n_present


@inner
def take_sums(space: Workspace, n_present: int) -> tuple[float, float, int, float]:
    """Their total, its part outside the heaviest class, that class, and the next one's weight."""
    total, heaviest, majority, runner_up = 0.0, 0.0, 0, 0.0
    for label in space.present[:n_present]:
        weight, space.class_sums[label] = space.class_sums[label], 0.0
        majority = label if weight > heaviest else majority
        total, runner_up = total + weight, max(runner_up, min(weight, heaviest))
        heaviest = max(heaviest, weight)
    return total, total - heaviest, majority, runner_up


@inner
def weigh(space: Workspace, index: int, watched: int) -> float:
    """Count a node's classes from its rows, and return the weight of the class `watched`."""
    node, tally = space.nodes[index], space.tallies[index]
    n_present = add_span(space, space.spans[index], 0)
    weight, node.positives = space.class_sums[watched], space.class_sums[1]
    node.weight, node.errors, tally.majority, tally.runner_up = take_sums(space, n_present)
    return float(weight)


@inner
def hold_sums(space: Workspace, index: int, n_present: int) -> None:
    """Move the sums to the end of `space.held`, as the classes of a node."""
    held, state, tally = space.held, space.state[0], space.tallies[index]
    if state.n_held + n_present > len(held.key):
        raise NoRoomError("classes")
    tally.held_start = state.n_held
    for label in space.present[:n_present]:
        held.key[state.n_held], held.weight[state.n_held] = label, space.class_sums[label]
        space.class_sums[label] = 0
        state.n_held += 1
    tally.held_end = state.n_held
