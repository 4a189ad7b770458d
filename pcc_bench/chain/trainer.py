"""The one trainer behind BR, CC and PCC."""

from pcc_bench.chain.assignment import Builder
from pcc_bench.chain.model import Chain, LabelInputs
from pcc_bench.chain.plan import BuildLog, Plan
from pcc_bench.chain.state import BuildState
from pcc_bench.chain.virtual import ideal_makespan
from pcc_bench.chain.workers import Threads, VirtualClock, Workers


def train_chain(builder: Builder, plan: Plan, workers: Workers | None = None) -> Chain:
    """Fit a model for each label; without `workers`, in the calling thread."""
    n_labels, workers = len(builder.targets), workers or Threads(1)
    if len(plan.order) != n_labels:
        raise ValueError(f"order has {len(plan.order)} labels, but the data has {n_labels}.")
    assignment, n_workers = workers.load(builder), min(workers.size, n_labels)
    state = assignment.state
    state.reset(plan, n_workers, isinstance(workers, VirtualClock))
    if plan.chain_on == "truth":
        assignment.published[:] = builder.targets
    models = builder.assemble(workers.run(assignment, n_workers))
    label_inputs = LabelInputs(state.log["label"].copy(), state.sequence.copy(), plan.k)
    return Chain(models, label_inputs, builder.n_features, _read_log(state))


def _read_log(state: BuildState) -> BuildLog:
    fields = "label", "worker", "start", "end", "cpu_s", "finish_rank"
    label, worker, start, end, cpu_s, finish_rank = (state.log[name].copy() for name in fields)
    return BuildLog(label, worker, start, end, cpu_s, finish_rank, ideal_makespan(state))
