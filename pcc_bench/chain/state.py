"""The state that the workers of one build share, and how each claims and finishes labels.

Worker w starts with position w. Whoever finishes r-th goes on to position n_workers + r, so one
atomic addition both publishes and claims, and there is no lock for a dying worker to hold.
"""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.chain.intrinsics import cpu_time, fetch_add, load, wall_time
from pcc_bench.chain.plan import BuildLog, Plan
from pcc_bench.jit import inline, inner, kernel
from pcc_bench.system.clocks import wall_clock

Watch = Callable[[], None]  # is called whenever a worker has to wait for another

UNKNOWN = -1
_RULES = np.dtype(
    [
        ("k", np.int64),
        ("n_workers", np.int64),
        ("origin", np.float64),  # when the build began
        ("is_live", np.bool_),  # labels enter the sequence as they finish
        ("on_truth", np.bool_),
        ("is_virtual", np.bool_),
        ("is_stopped", np.bool_),
    ],
    align=True,
)
_ENTRY = np.dtype(
    [
        ("label", np.int64),
        ("worker", np.int64),
        ("start", np.float64),
        ("end", np.float64),
        ("cpu_s", np.float64),
        ("finish_rank", np.int64),
        ("inputs_end", np.float64),  # when its last input ended, on a virtual clock
    ]
)
_CURSOR = np.dtype([("worker", np.int64), ("position", np.int64), ("n_inputs", np.int64)])
_SPIN_S = 30e-6  # a wait that outlasts this is worth a sleep
_SLEEP_S = 100e-6


class BuildState(NamedTuple):
    rules: Array  # one record
    log: Array  # by position
    sequence: Array  # position i gets the first i − k + 1 positions of this as inputs
    is_published: Array  # by position
    n_finished: Array  # one number
    running: Array  # the position of each virtual worker

    @classmethod
    def empty(cls, n_labels: int) -> "BuildState":
        sequence, is_published, running = (np.empty(n_labels, np.int64) for _ in range(3))
        rules, log = np.zeros(1, _RULES), np.zeros(n_labels, _ENTRY)
        return cls(rules, log, sequence, is_published, np.zeros(1, np.int64), running)

    def reset(self, plan: Plan, n_workers: int, is_virtual: bool) -> None:
        sequence, on_truth = plan.input_sequence(), plan.chain_on == "truth"
        self.log["label"] = plan.order
        self.sequence[:] = UNKNOWN if sequence is None else sequence
        self.is_published[:] = on_truth
        self.n_finished[0] = 0
        k, now = min(plan.k, len(self.log)), wall_clock()
        self.rules[0] = k, n_workers, now, sequence is None, on_truth, is_virtual, False

    def stop(self) -> None:
        """Have every worker give up after its current label."""
        self.rules["is_stopped"] = True

    def take_log(self) -> BuildLog:
        """The record of a finished build. This overwrites the state."""
        fields = "label", "worker", "start", "end", "cpu_s", "finish_rank"
        recorded = {name: self.log[name].copy() for name in fields}
        return BuildLog(**recorded, ideal_s=ideal_makespan(self))


def new_cursor(worker: int) -> Array:
    """Which worker this is, the position that it is at, and how many inputs it has seen."""
    return np.array([(worker, worker, 0)], _CURSOR)


def ready_positions(state: BuildState, cursor: Array, watch: Watch = lambda: None) -> Iterator[int]:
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
        _place(state, position)
        cursor[0].position += 1
        return
    entry.end = wall_time() - rules.origin
    entry.finish_rank = fetch_add(state.n_finished, 0, 1)
    if rules.is_live:
        fetch_add(state.sequence, entry.finish_rank, position - UNKNOWN)
    cursor[0].position = rules.n_workers + entry.finish_rank


@inner
def _place(state: BuildState, position: int) -> None:
    """Put a position on the virtual clock, then finish whatever must end before another starts."""
    rules, entry = state.rules[0], state.log[position]
    if position < rules.n_workers:
        entry.worker, entry.start = position, 0.0
    entry.inputs_end = 0.0
    if position >= rules.k and not rules.on_truth:
        newest_input = state.log[state.sequence[position - rules.k]]
        entry.inputs_end = max(state.log[position - 1].inputs_end, newest_input.end)
    entry.start = max(entry.start, entry.inputs_end)
    entry.end = entry.start + entry.cpu_s
    state.running[entry.worker] = position
    if position + 1 == len(state.log):
        for _ in range(rules.n_workers):
            _finish_earliest(state)
    elif position + 1 >= rules.n_workers:
        freed, following = state.log[_finish_earliest(state)], state.log[position + 1]
        following.worker, following.start = freed.worker, freed.end


@inner
def _finish_earliest(state: BuildState) -> int:
    earliest = UNKNOWN
    for position in state.running[: state.rules[0].n_workers]:
        if position != UNKNOWN and (
            earliest == UNKNOWN or state.log[position].end < state.log[earliest].end
        ):
            earliest = position
    entry = state.log[earliest]
    entry.finish_rank, state.running[entry.worker] = state.n_finished[0], UNKNOWN
    state.n_finished[0] += 1
    if state.rules[0].is_live:
        state.sequence[entry.finish_rank] = earliest
    return earliest


@kernel
def ideal_makespan(state: BuildState) -> float:
    """Schedule a finished build again from its CPU times, on workers that have no overhead."""
    state.n_finished[0], makespan = 0, 0.0
    for position in range(len(state.log)):
        _place(state, position)
        makespan = max(makespan, state.log[position].end)
    return makespan
