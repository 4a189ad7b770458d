"""How a worker claims, begins and finishes labels.

Worker w starts with position w. Whoever finishes r-th goes on to position n_workers + r, so one
atomic addition both publishes and claims, and there is no lock for a dying worker to hold.
"""

import time
from collections.abc import Callable, Iterator

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.chain.intrinsics import cpu_time, fetch_add, load, wall_time
from pcc_bench.chain.state import UNKNOWN, BuildState
from pcc_bench.chain.virtual import place
from pcc_bench.jit import inline, kernel

_CURSOR = np.dtype([("worker", np.int64), ("position", np.int64), ("n_inputs", np.int64)])
_SPIN_S = 30e-6  # a wait that outlasts this is worth a sleep
_SLEEP_S = 100e-6


def new_cursor(worker: int) -> Array:
    """Which worker this is, the position that it is at, and how many inputs it has seen."""
    return np.array([(worker, worker, 0)], _CURSOR)


def ready_positions(
    state: BuildState, cursor: Array, watch: Callable[[], None] = lambda: None
) -> Iterator[int]:
    """Yield the cursor's position whenever its inputs are there, until no work is left."""
    while (position := int(cursor["position"][0])) < len(state.log):
        if state.rules["is_stopped"][0]:
            return
        if inputs_are_ready(state, cursor):
            yield position
        else:
            watch()
            time.sleep(_SLEEP_S)


@kernel
def inputs_are_ready(state: BuildState, cursor: Array) -> bool:
    """If so, they are the positions `state.sequence[:cursor.n_inputs]`."""
    own, deadline = cursor[0], wall_time() + _SPIN_S
    while own.n_inputs <= own.position - state.rules[0].k:
        if _is_available(state, own.n_inputs):
            own.n_inputs += 1
        elif wall_time() > deadline:
            return False
    return True


@inline
def _is_available(state: BuildState, index: int) -> bool:
    position = load(state.sequence, index)
    return bool(position != UNKNOWN and load(state.is_published, position))


@kernel
def begin(state: BuildState, cursor: Array) -> None:
    rules, entry = state.rules[0], state.log[cursor[0].position]
    if not rules.is_virtual:
        entry.worker, entry.start = cursor[0].worker, wall_time() - rules.origin
    entry.cpu_s = -cpu_time()


@kernel
def finish(state: BuildState, cursor: Array) -> None:
    """Publish the cursor's label, whose predictions must be written, and claim the next."""
    rules, position = state.rules[0], cursor[0].position
    entry = state.log[position]
    entry.cpu_s += cpu_time()
    fetch_add(state.is_published, position, 1)
    if rules.is_virtual:
        place(state, position)
        cursor[0].position += 1
        return
    entry.end = wall_time() - rules.origin
    entry.finish_rank = fetch_add(state.n_finished, 0, 1)
    if rules.is_live:
        fetch_add(state.sequence, entry.finish_rank, position - UNKNOWN)
    cursor[0].position = rules.n_workers + entry.finish_rank
