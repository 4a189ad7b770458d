"""Adjust the p-values of all pairs of k methods, given in the order of `itertools.combinations`."""

from functools import cache
from itertools import combinations
from math import comb

import numpy as np

from pcc_bench.arrays import Array, Floats
from pcc_bench.errors import InputError

# The procedure visits every partition of the methods: 115,975 for ten, 4.2 million for twelve.
BERGMANN_HOMMEL_MAX_METHODS = 10


def holm(p: Floats) -> Floats:
    return _step_down(p, list(range(len(p), 0, -1)))


def shaffer(p: Floats, k: int) -> Floats:
    """Shaffer's static procedure: Holm's, counting only hypotheses that can be true together."""
    return _step_down(p, shaffer_multipliers(k))


def shaffer_multipliers(k: int) -> list[int]:
    """For each step, the most pairs that can still be equal once the earlier ones differ."""
    # Bit t of possible[n] is set if exactly t pairs among n methods can be equal.
    possible = [1]
    for n in range(1, k + 1):
        counts = 0
        for group in range(1, n + 1):
            counts |= possible[n - group] << comb(group, 2)
        possible.append(counts)
    return [(possible[k] & ((2 << left) - 1)).bit_length() - 1 for left in range(comb(k, 2), 0, -1)]


def bergmann_hommel(p: Floats, k: int) -> Floats:
    """For each pair, the largest Bonferroni bound of any exhaustive set that holds it."""
    if k > BERGMANN_HOMMEL_MAX_METHODS:
        raise InputError(
            f"bergmann-hommel takes at most {BERGMANN_HOMMEL_MAX_METHODS} methods and there are "
            f"{k}; use --posthoc shaffer, which is nearly as powerful."
        )
    holds_pair = _exhaustive_sets(k)
    smallest = np.ones(holds_pair.shape[1])
    for pair in np.argsort(-p):
        smallest[holds_pair[pair]] = p[pair]
    bounds = holds_pair.sum(axis=0) * smallest
    return _monotone(p, np.array([bounds[sets].max() for sets in holds_pair]))


@cache
def _exhaustive_sets(k: int) -> Array:
    """Pairs × partitions of the methods: does the partition put the pair in one group?"""
    partitions: list[tuple[int, ...]] = [(0,)]
    for _ in range(k - 1):
        partitions = [(*known, group) for known in partitions for group in range(max(known) + 2)]
    group_of = np.array(partitions, dtype=np.int8).T
    return np.array([group_of[a] == group_of[b] for a, b in combinations(range(k), 2)])


def _step_down(p: Floats, multipliers: list[int]) -> Floats:
    scaled = np.empty_like(p)
    scaled[np.argsort(p)] = np.sort(p) * multipliers
    return _monotone(p, scaled)


def _monotone(p: Floats, adjusted: Floats) -> Floats:
    """No pair ends below one whose raw p-value is as small or smaller, and none above 1."""
    order = np.argsort(p)
    running = np.maximum.accumulate(adjusted[order])
    return np.minimum(running[np.searchsorted(p[order], p, side="right") - 1], 1.0)
