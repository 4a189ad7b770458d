"""Beam search for a chain's most probable label set.

A row has a fixed number of slots, each with the values of the labels so far and their joint
probability, its mass. For the next label every slot keeps its likelier value, and the best of the
other values take the places of the lightest slots. So most slots stay as they are:

    slot  mass   P(1)    keeps      other
    A     0.6    0.4     0: 0.36    1: 0.24   takes B's place
    B     0.2    0.9     1: 0.18    0: 0.02

Nothing is dropped before the last label if there are 2^(q − 1) slots, so that search is exact.
"""

from typing import NamedTuple, Self

import numpy as np

from pcc_bench.arrays import Array, Bits, Floats
from pcc_bench.jit import allocating, inner, kernel


class Step(NamedTuple):
    """By slot: the slot that it continues, the label's value, and the mass of its other value."""

    source: Array
    value: Bits
    other: Floats


class Beam(NamedTuple):
    """The slots of many rows."""

    mass: Floats  # by row, then slot
    values: Bits  # by label, then row and slot
    scores: Floats  # by row, then label

    @classmethod
    def start(cls, n_rows: int, n_labels: int, width: int) -> Self:
        mass = np.tile(np.eye(1, width), (n_rows, 1))
        return cls(mass, np.zeros((n_labels, mass.size), np.uint8), np.empty((n_rows, n_labels)))

    def extend(self, label: int, probabilities: Floats) -> None:
        _extend(self, int(label), np.array(probabilities, float).reshape(self.mass.shape))

    def best(self) -> Bits:
        n_rows, width = self.mass.shape
        return np.asarray(self.values.T[width * np.arange(n_rows) + self.mass.argmax(axis=1)])


@allocating
def new_step(width: int) -> Step:
    return Step(np.empty(width, np.int64), np.empty(width, np.uint8), np.empty(width))


@inner
def advance(mass: Floats, probabilities: Floats, step: Step) -> float:
    """Fill `step` and update `mass`. Returns the label's score: its probability over all slots."""
    total, score = 0.0, 0.0
    for slot in range(len(mass)):
        total += mass[slot]
    for slot in range(len(mass)):
        share, p = mass[slot] / total, probabilities[slot]
        score += share * p
        step.source[slot], step.value[slot] = slot, p >= 0.5
        mass[slot], step.other[slot] = share * max(p, 1 - p), share * min(p, 1 - p)
    while True:
        best, lightest = 0, 0
        for slot in range(1, len(mass)):
            best = slot if step.other[slot] > step.other[best] else best
            lightest = slot if mass[slot] < mass[lightest] else lightest
        if not step.other[best] > mass[lightest]:
            return min(score, 1.0)
        mass[lightest], step.other[best] = step.other[best], 0.0
        step.source[lightest], step.value[lightest] = best, probabilities[best] < 0.5


@kernel
def _extend(beam: Beam, label: int, probabilities: Floats) -> None:
    n_rows, width = beam.mass.shape
    step = new_step(width)
    for row in range(n_rows):
        beam.scores[row, label] = advance(beam.mass[row], probabilities[row], step)
        for slot in range(width):
            case, source = row * width + slot, row * width + step.source[slot]
            for earlier in range(len(beam.values) if source != case else 0):
                beam.values[earlier, case] = beam.values[earlier, source]
            beam.values[label, case] = step.value[slot]
