"""Score every live column of a node, and choose one."""

import math

from pcc_bench.arrays import Array
from pcc_bench.jit import inline, inner
from pcc_bench.jit.lanes import count_ones, filled, first_lanes, gather, load, lowest_one, total
from pcc_bench.jit.parts import call_part
from pcc_bench.jit.vectors import LANES, where
from pcc_bench.tree.fast.histograms import is_counted
from pcc_bench.tree.fast.layout import SORTED
from pcc_bench.tree.fast.node_keys import neighbours
from pcc_bench.tree.fast.workspace import Workspace
from pcc_bench.tree.rules import EPSILON, GAIN_SLACK, UNUSABLE, midpoint


@inner
def best_column(space: Workspace, index: int, level: int) -> int:
    """The column of best gain ratio among those of at least average gain, or -1."""
    state, counted = space.state[0], is_counted(space, space.spans[index])
    scorer = state.counted_scorer if counted else state.weighted_scorer
    n_live = call_part(scorer, (space, index, level))
    live, scores = space.levels.live[level, :n_live], space.scores
    least_gain = _mean_gain(space, live) - GAIN_SLACK * space.nodes[index].weight
    chosen, ratio_to_beat = -1, EPSILON
    for i in range(0, len(live), LANES):
        gains, split_infos = load(scores.gain, i), load(scores.split_info, i)
        contenders = (gains >= least_gain) & (gains >= split_infos * ratio_to_beat)
        contenders &= (split_infos >= EPSILON) & first_lanes(len(live) - i)
        while contenders:
            at = i + lowest_one(contenders)
            gain, split_info = scores.gain[at], scores.split_info[at]
            if gain >= ratio_to_beat * split_info:
                chosen, ratio_to_beat = live[at], gain / split_info + EPSILON
            contenders &= contenders - 1
    return chosen


@inline
def best_midpoint(space: Workspace, column: int) -> float:
    """Scoring leaves that of a SORTED column out, since it would have to read two values."""
    if space.kind[column] != SORTED:
        return float(space.scores.midpoint[column])
    place = space.layout.sorted.place[column]
    return midpoint(*neighbours(space, place, space.scores.cut_before[column]))


@inline
def _mean_gain(space: Workspace, live: Array) -> float:
    """Of the usable columns that are not many-valued; infinite if there are none."""
    is_averaged, sums, count = space.is_averaged[min(space.state[0].n_inputs, 1)], filled(0.0), 0
    for i in range(0, len(live), LANES):
        gains = load(space.scores.gain, i)
        averaged = (gains > UNUSABLE) & first_lanes(len(live) - i)
        if space.has_many_valued:
            averaged = gather(is_averaged, load(live, i), averaged) != 0
        sums += where(averaged, gains, 0.0)
        count += count_ones(averaged)
    return total(sums) / count if count else math.inf
