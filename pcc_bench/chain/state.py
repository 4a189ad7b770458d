"""The state that the workers of one build share."""

from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.chain.plan import Plan
from pcc_bench.system.clocks import wall_clock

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
