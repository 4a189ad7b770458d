"""Schedule labels, whose CPU times are known, on workers that have no overhead."""

from pcc_bench.chain.state import UNKNOWN, BuildState
from pcc_bench.jit import inner, kernel


@inner
def place(state: BuildState, position: int) -> None:
    """Put the next position on the clock, then finish whatever must end before another starts."""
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
    """Schedule a finished build again, from its CPU times. This overwrites the state."""
    state.n_finished[0], makespan = 0, 0.0
    for position in range(len(state.log)):
        place(state, position)
        makespan = max(makespan, state.log[position].end)
    return makespan
