"""What a chain's build is to do, and the record of what it did."""

import threading
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pcc_bench.arrays import Array, Floats

# Making a generator takes as long as a small chain's trees; seeding one again takes no time.
_GENERATOR, _GENERATOR_LOCK = np.random.RandomState(0), threading.Lock()


@dataclass(frozen=True, eq=False)
class Plan:
    """Position i of `order` gets max(0, i − k + 1) label inputs: k = 1 is CC, and k ≥ q is BR.

    They are the first labels to finish (`eager`), the first of the order (`window`), or the
    first of `finish_order`, which replays an eager build.
    """

    order: tuple[int, ...]
    k: int = 1
    schedule: Literal["eager", "window"] = "eager"
    chain_on: Literal["predictions", "truth", "folds"] = "predictions"
    finish_order: tuple[int, ...] | None = None
    parents: Array | None = None  # by label, then label: which of its inputs each one keeps
    rows: Array | None = None  # by label, then row: which rows each one learns from
    seed: int = 0  # of the inner folds

    def __post_init__(self) -> None:
        if self.k < 1:
            raise ValueError(f"k is {self.k}; it must be at least 1.")
        if self.schedule not in ("eager", "window"):
            raise ValueError(f"schedule is {self.schedule!r}; it must be 'eager' or 'window'.")
        if self.chain_on not in ("predictions", "truth", "folds"):
            raise ValueError(f"chain_on is {self.chain_on!r}; give predictions, truth or folds.")
        if sorted(self.order) != list(range(len(self.order))):
            raise ValueError(f"order must hold each label from 0 to {len(self.order) - 1} once.")
        if self.finish_order is not None and sorted(self.finish_order) != sorted(self.order):
            raise ValueError("finish_order must hold each label once.")

    @classmethod
    def independent(cls, n_labels: int) -> "Plan":
        """BR's: no label has inputs."""
        return cls(tuple(range(n_labels)), n_labels, "window")

    @property
    def is_plain(self) -> bool:
        """Whether every label learns from all rows, and from all the inputs that it can get."""
        return self.parents is None and self.rows is None and self.chain_on != "folds"

    def allowed(self) -> Array:
        """By label, then label: the inputs of each one under the `window` schedule."""
        positions = np.argsort(self.order)
        allowed: Array = positions[None, :] <= positions[:, None] - self.k
        return allowed if self.parents is None else allowed & self.parents

    def input_sequence(self) -> Array | None:
        """The positions in the order that they become inputs, unless timing decides that."""
        positions = np.arange(len(self.order))
        if self.schedule == "window" or self.k == 1:
            return positions
        if self.finish_order is None:
            return None
        sequence = np.argsort(self.order)[list(self.finish_order)]
        if (sequence >= positions + self.k).any():
            raise ValueError(f"finish_order cannot come from this order on {self.k} workers.")
        return sequence


def seeded_order(n_labels: int, seed: int) -> tuple[int, ...]:
    """numpy promises that this generator, unlike its default one, gives the same for ever."""
    with _GENERATOR_LOCK:
        _GENERATOR.seed(seed)
        return tuple(_GENERATOR.permutation(n_labels).tolist())


@dataclass(frozen=True, eq=False)
class BuildLog:
    """By chain position. Times are seconds from the start of the build, on the workers' clock."""

    label: Array
    worker: Array
    start: Floats
    end: Floats
    cpu_s: Floats
    finish_rank: Array
    ideal_s: float  # the makespan of `cpu_s` on as many ideal workers

    @property
    def finish_order(self) -> tuple[int, ...]:
        return tuple(self.label[np.argsort(self.finish_rank)].tolist())
