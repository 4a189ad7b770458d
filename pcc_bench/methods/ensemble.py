"""EBR, ECC and EPCC: chains on samples of the rows, and their vote."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Annotated, Literal, NamedTuple

import numpy as np

from pcc_bench.arrays import Ints, Matrix
from pcc_bench.chain.model import Prediction
from pcc_bench.chain.plan import Plan
from pcc_bench.chain.workers import Threads, VirtualClock, Workers
from pcc_bench.learners.base import Learner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Fitted, Model, Share, Size, Threshold
from pcc_bench.methods.chains import Chained, Scheduled, fit_plan
from pcc_bench.methods.parts import MethodOfParts
from pcc_bench.system.clocks import cpu_clock
from pcc_bench.validation import ANY_CASE

Voting = Annotated[Literal["soft", "hard"], ANY_CASE]


class Draw(NamedTuple):
    """All that is random about one member."""

    number: int
    rows: Ints
    order: tuple[int, ...]


@dataclass(frozen=True)
class Ensemble:
    members: list[Model]
    hard: bool
    threshold: float

    def predict(self, X: Matrix) -> Prediction:
        predictions = (member.predict(X) for member in self.members)
        votes = (each.labels.astype(float) if self.hard else each.scores for each in predictions)
        scores = np.asarray(sum(votes)) / len(self.members)
        return Prediction((scores >= self.threshold).astype(np.uint8), scores)


class EnsembleMethod(MethodOfParts):
    uses_prepared_fold = False

    members: Size = 10
    sample_share: Share = 1.0
    replacement: bool = True
    voting: Voting = "soft"
    threshold: Threshold = 0.5

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        return self.build_parts(
            lambda draw: self.fit_member(data, learner, draw, build),
            self.draw_members(len(data.Y), data.Y.shape[1], build.seed),
            lambda members: Ensemble(members, self.voting == "hard", self.threshold),
            build,
        )

    def fit_member(self, data: TrainingSet, learner: Learner, draw: Draw, build: Build) -> Fitted:
        raise NotImplementedError

    def draw_members(self, n_rows: int, n_labels: int, seed: int) -> list[Draw]:
        """An order is drawn even for BR, so that a seed gives every ensemble the same samples."""
        generator, rows = np.random.RandomState(seed), np.arange(n_rows)
        size, draws = max(1, round(self.sample_share * n_rows)), []
        for number in range(self.members):
            rows = generator.permutation(rows)
            sample = generator.choice(rows, size) if self.replacement else rows[:size]
            draws.append(Draw(number, sample, tuple(generator.permutation(n_labels).tolist())))
        return draws


class EBRMethod(EnsembleMethod):
    title = "EBR"

    def fit_member(self, data: TrainingSet, learner: Learner, draw: Draw, build: Build) -> Fitted:
        return _fit_chain(data, learner, draw, Plan.independent(len(draw.order)), None)


class ECCMethod(Chained, EnsembleMethod):
    title = "ECC"

    def fit_member(self, data: TrainingSet, learner: Learner, draw: Draw, build: Build) -> Fitted:
        return _fit_chain(data, learner, draw, Plan(draw.order, 1, "window", self.chain_on), None)


class EPCCMethod(Scheduled, EnsembleMethod):
    """A parallel one builds k members at once, each on k workers."""

    title = "EPCC"

    def fit_member(self, data: TrainingSet, learner: Learner, draw: Draw, build: Build) -> Fitted:
        replay = _finish_order_of(draw, build)
        plan = Plan(draw.order, build.k, self.schedule, self.chain_on, replay)
        with self._workers_of_one_member(build) as workers:
            return _fit_chain(data, learner, draw, plan, workers)

    def parts_at_once(self, build: Build) -> int:
        return max(1, super().parts_at_once(build) // build.k)

    def _workers_of_one_member(self, build: Build) -> AbstractContextManager[Workers | None]:
        if build.workers is None or self.parts_at_once(build) == 1:
            return nullcontext(build.workers)
        return VirtualClock(build.k) if build.workers.backend == "virtual" else Threads(build.k)


def _fit_chain(
    data: TrainingSet, learner: Learner, draw: Draw, plan: Plan, workers: Workers | None
) -> Fitted:
    """A member prepares its own sample, on one worker, and that is part of its time."""
    started = cpu_clock()
    sample = data.take(draw.rows)
    learner.prepare(sample)
    prepare_s = cpu_clock() - started
    fitted = fit_plan(sample, learner, plan, workers)
    return replace(fitted, ideal_s=prepare_s + fitted.ideal_s)


def _finish_order_of(draw: Draw, build: Build) -> tuple[int, ...] | None:
    if build.finish_order is None:
        return None
    n_labels = len(draw.order)
    return tuple(build.finish_order[draw.number * n_labels : (draw.number + 1) * n_labels])
