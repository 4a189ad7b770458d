"""BR, CC and PCC: one chain trainer under three plans."""

from typing import Annotated, Literal, Self

from pydantic import model_validator

from pcc_bench.chain.plan import Plan, seeded_order
from pcc_bench.chain.trainer import train_chain
from pcc_bench.chain.workers import Workers
from pcc_bench.errors import InputError
from pcc_bench.learners.base import Learner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Count, Fitted, Method, ParallelMethod
from pcc_bench.validation import ANY_CASE

ChainOn = Annotated[Literal["predictions", "truth"], ANY_CASE]
Schedule = Annotated[Literal["eager", "window"], ANY_CASE]


class BRMethod(ParallelMethod):
    title = "BR"

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        return fit_plan(data, learner, Plan.independent(data.Y.shape[1]), build.workers)


class Chained(Method):
    """A method whose labels learn from earlier ones."""

    chain_on: ChainOn = "predictions"

    @property
    def name(self) -> str:
        return f"{self.title}-truth" if self.chain_on == "truth" else self.title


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
    order: list[Count] | None = None  # None: drawn from the seed

    def check_label_count(self, n_labels: int) -> None:
        if self.order is not None and len(self.order) != n_labels:
            raise InputError(f"order lists {len(self.order)} labels, but the data has {n_labels}.")

    def _order_for(self, data: TrainingSet, seed: int) -> tuple[int, ...]:
        self.check_label_count(data.Y.shape[1])
        return tuple(self.order or seeded_order(data.Y.shape[1], seed))

    @model_validator(mode="after")
    def _order_is_a_permutation(self) -> Self:
        if self.order is not None and sorted(self.order) != list(range(max(len(self.order), 1))):
            raise InputError(
                f"order is {self.order}; it must hold each label's number once, counting from 0."
            )
        return self


class CCMethod(_Ordered, ParallelMethod):
    title = "CC"

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        plan = Plan(self._order_for(data, build.seed), 1, "window", self.chain_on)
        return fit_plan(data, learner, plan, build.workers)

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
        order = self._order_for(data, build.seed)
        plan = Plan(order, build.k, self.schedule, self.chain_on, replay)
        return fit_plan(data, learner, plan, build.workers)


def fit_plan(
    data: TrainingSet, learner: Learner, plan: Plan, workers: Workers | None = None
) -> Fitted:
    chain = train_chain(learner.chain_builder(data), plan, workers)
    return Fitted(chain, chain.log.ideal_s, (chain.log,))
