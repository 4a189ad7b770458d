"""One race against another program: the sample of labels, the rounds, and the table."""

from collections.abc import Callable, Mapping, Sequence
from statistics import geometric_mean, median
from typing import NamedTuple

import numpy as np

from benchmarks.cases import Case, fit_chain
from benchmarks.tables import Target, duration, times
from benchmarks.timing import rounds, timed
from pcc_bench.chain.model import Chain
from pcc_bench.chain.plan import Plan
from pcc_bench.learners.c45 import C45Learner

Peer = Callable[[Sequence[int]], dict[int, float]]  # fits these labels; the seconds that each took
Sample = Mapping[int, float]  # each label, and how many labels it stands for

_BUDGET_S = 1.5
_SMALLEST_SAMPLE = 3
_MOST_ROUNDS = 5

METHOD = """
    One thread, on the training rows of one of five folds; medians of alternating rounds. Where
    fewer than all labels are timed, both sides' times are estimates of the whole from the same
    sample: the commonest label, counted once, and labels evenly spaced in the order of frequency,
    each counted for its share of the rest. Our time includes pruning, training predictions and, in
    full, preparation and all other work outside the trees. The last column is our measured time
    for all labels, which shows how good the sample is.
"""


class Race(NamedTuple):
    case: Case
    sample: Sample
    rounds: int
    theirs_s: float
    ours_s: float
    ours_whole_s: float
    chain: Chain

    @property
    def ratio(self) -> float:
        return self.theirs_s / self.ours_s

    def row(self, peer_name: str, **notes: object) -> dict[str, object]:
        return {
            "Dataset": self.case.title,
            "Labels timed": f"{len(self.sample)} of {self.case.n_labels}",
            "Rounds": self.rounds,
            **notes,
            peer_name: duration(self.theirs_s),
            "Ours": duration(self.ours_s),
            "Ratio": times(self.ratio),
            "Ours, all labels": duration(self.ours_whole_s),
        }


def commonest_label(case: Case) -> int:
    return _by_frequency(case)[0]


def race(case: Case, plan: Plan, peer: Peer, effort: float) -> Race:
    """The peer's time for the commonest label sizes the sample, and counts in the first round."""
    theirs, ours, whole = [], [], []
    for number in rounds(_BUDGET_S * effort, _MOST_ROUNDS):
        seconds = peer([commonest_label(case)])
        if number == 0:
            # The commonest label tends to cost about twice the average.
            sample = _sample(case, int(2 * _BUDGET_S * effort / sum(seconds.values())))
        seconds |= peer([label for label in sample if label not in seconds])
        theirs.append(_weighted(seconds, sample))
        for _ in rounds(0.2 * effort, _MOST_ROUNDS):
            whole_s, chain = timed(lambda: fit_chain(case.unprepared(), C45Learner(), plan))
            log = chain.log
            assert log
            seconds = dict(zip(log.label.tolist(), (log.end - log.start).tolist(), strict=True))
            ours.append(_weighted(seconds, sample) + whole_s - sum(seconds.values()))
            whole.append(whole_s)
    return Race(case, sample, len(theirs), median(theirs), median(ours), median(whole), chain)


def speed_targets(what: str, races: Sequence[Race], mean: float, each: float) -> list[Target]:
    found, worst = geometric_mean(r.ratio for r in races), min(races, key=lambda r: r.ratio)
    lowest = f"{times(worst.ratio)} on {worst.case.title}"
    return [
        Target(f"{what}, geometric mean of {len(races)}", f"{mean}×", times(found), found >= mean),
        Target(f"{what}, lowest", f"{each}×", lowest, worst.ratio >= each),
    ]


def _by_frequency(case: Case) -> list[int]:
    return list(np.argsort(-case.fold.Y.sum(axis=0, dtype=int), kind="stable").tolist())


def _sample(case: Case, size: int) -> Sample:
    """The commonest label has the largest tree and is our hardest, so it is never left out."""
    commonest, *rest = _by_frequency(case)
    count = min(max(size, _SMALLEST_SAMPLE) - 1, len(rest))
    spaced = (rest[int((i + 0.5) * len(rest) / count)] for i in range(count))
    return {commonest: 1.0} | {label: len(rest) / count for label in spaced}


def _weighted(seconds: Mapping[int, float], sample: Sample) -> float:
    return sum(seconds[label] * weight for label, weight in sample.items())
