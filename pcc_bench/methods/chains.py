"""BR, CC and PCC: one chain trainer under three plans. On numeric targets: ST, RC and PRC."""

from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import model_validator

from pcc_bench.chain.plan import Plan
from pcc_bench.chain.workers import Threads, Workers
from pcc_bench.errors import InputError
from pcc_bench.learners.base import Learner
from pcc_bench.learners.spec import LearnerSpec
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Fitted, Method, ParallelMethod, Size
from pcc_bench.methods.orders import Order, check_length, most_telling, numbered, order_of
from pcc_bench.system.clocks import cpu_clock, wall_clock
from pcc_bench.validation import ANY_CASE

ChainOn = Annotated[Literal["predictions", "truth", "folds"], ANY_CASE]
Schedule = Annotated[Literal["eager", "window"], ANY_CASE]


class BRMethod(ParallelMethod):
    title = "BR"
    takes_unknown = True

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        return fit_plan(data, learner, Plan.independent(data.Y.shape[1]), build.workers)


class Chained(Method):
    """A method whose labels learn from earlier ones."""

    takes_unknown = True

    chain_on: ChainOn = "predictions"
    parents: Size | None = None
    beam: Size = 1

    @property
    def name(self) -> str:
        return self.title if self.chain_on == "predictions" else f"{self.title}-{self.chain_on}"

    def check_learner(self, spec: LearnerSpec) -> None:
        if self.beam > 1 and spec.task == "regression":
            raise InputError('a "beam" searches among label sets; regression has none.')
        if self.beam > 1 and not spec.build().gives_probabilities:
            raise InputError("a beam needs a learner that gives probabilities, such as linear.")
        super().check_learner(spec)

    def chained(self, data: TrainingSet, plan: Plan) -> Plan:
        """The plan under these options."""
        parents = None if self.parents is None else most_telling(data, plan, self.parents)
        return replace(plan, chain_on=self.chain_on, parents=parents)


class Scheduled(Chained):
    """A method whose chains are each built on k workers."""

    schedule: Schedule = "window"

    def workers_wanted(self, k: int) -> int:
        return k * super().workers_wanted(k)

    def depends_on_timing(self, k: int) -> bool:
        return k > 1 and self.schedule == "eager"

    def repeatable(self) -> Self:
        return self.model_copy(update={"schedule": "window"})


class _Ordered(Chained):
    order: Order = "random"

    def check_label_count(self, n_labels: int) -> None:
        check_length(self.order, n_labels)

    def check_label_names(self, names: tuple[str, ...]) -> None:
        if isinstance(self.order, list):
            numbered(self.order, names, len(names))

    def _fit(self, data: TrainingSet, learner: Learner, plan: Plan, build: Build) -> Fitted:
        fitted = fit_plan(data, learner, self.chained(data, plan), build.workers, self.beam)
        is_given = self.order in ("random", "columns") or isinstance(self.order, list)
        return fitted if is_given else replace(fitted, chosen={"order": list(plan.order)})


class CCMethod(_Ordered, ParallelMethod):
    title = "CC"

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        plan = Plan(order_of(self.order, data, build.seed), 1, "window", seed=build.seed)
        return self._fit(data, learner, plan, build)

    @model_validator(mode="after")
    def _only_truth_is_parallel(self) -> Self:
        if self.parallel and self.chain_on != "truth":
            raise InputError(
                "a chain on predictions is sequential, so it cannot use several workers; "
                'set chain_on to "truth", or use PCC.'
            )
        return self


class PCCMethod(_Ordered, Scheduled):
    title = "PCC"

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        replay = None if build.finish_order is None else tuple(build.finish_order)
        order = order_of(self.order, data, build.seed)
        plan = Plan(order, build.k, self.schedule, finish_order=replay, seed=build.seed)
        return self._fit(data, learner, plan, build)


class STMethod(BRMethod):
    title = "ST"


class RCMethod(CCMethod):
    title = "RC"


class PRCMethod(PCCMethod):
    title = "PRC"


def fit_plan(
    data: TrainingSet, learner: Learner, plan: Plan, workers: Workers | None = None, beam: int = 1
) -> Fitted:
    clock = wall_clock if isinstance(workers, Threads) else cpu_clock
    started, chain = clock(), learner.fit_chain(data, plan, workers)
    chain = chain if beam == 1 else replace(chain, beam=beam)
    if chain.log is None:  # its labels were solved together, and have no times to project from
        return Fitted(chain, clock() - started)
    return Fitted(chain, chain.log.ideal_s, (chain.log,))
