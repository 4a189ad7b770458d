"""EBR, ECC, EPCC and ERC: chains on samples of the rows, and their vote."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Literal, NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Ints, Matrix, Prediction
from pcc_bench.chain.plan import Plan
from pcc_bench.chain.workers import Threads, VirtualClock, Workers
from pcc_bench.errors import InputError
from pcc_bench.learners.base import Learner
from pcc_bench.learners.spec import LearnerSpec
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Fitted, Predictor, Share, Size, Threshold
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
    members: list[Predictor]
    hard: bool
    threshold: float | None  # None: the targets are numeric

    def predict(self, X: Matrix) -> Prediction:
        predictions = (member.predict(X) for member in self.members)
        votes = (each.labels.astype(float) if self.hard else each.scores for each in predictions)
        scores = np.asarray(sum(votes)) / len(self.members)
        if self.threshold is None:
            return Prediction(scores, scores)
        return Prediction.of(scores, self.threshold)


@dataclass(frozen=True, eq=False)
class OnColumns:
    model: Predictor
    columns: Ints

    def predict(self, X: Matrix) -> Prediction:
        return self.model.predict(X[:, self.columns])


class EnsembleMethod(MethodOfParts):
    uses_prepared_fold = False

    members: Size = 10
    sample_share: Share = 1.0
    replacement: bool = True
    voting: Voting = "soft"
    threshold: Threshold = 0.5

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        draws = self.draw_members(len(data.Y), data.Y.shape[1], build.seed)
        parts = self.build_parts(partial(self.fit_member, data, learner, build), draws, build)
        return replace(parts, model=Ensemble(parts.model, self.voting == "hard", self.threshold))

    def fit_member(self, data: TrainingSet, learner: Learner, build: Build, draw: Draw) -> Fitted:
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


class _OfChains(EnsembleMethod):
    takes_unknown = True

    feature_share: Share = 1.0
    undersample: bool = False

    def check_learner(self, spec: LearnerSpec) -> None:
        if self.feature_share < 1 and spec.build().form.coding == "frame":
            raise InputError("feature_share would take away columns that the learner picks itself.")

    def plan(self, sample: TrainingSet, draw: Draw, build: Build) -> Plan:
        raise NotImplementedError

    def member_workers(self, build: Build) -> AbstractContextManager[Workers | None]:
        return nullcontext()

    def fit_member(self, data: TrainingSet, learner: Learner, build: Build, draw: Draw) -> Fitted:
        """A member prepares its own sample, on one worker, and that is part of its time."""
        started, sample, columns = cpu_clock(), data.take(draw.rows), None
        if sample.groups is None and self.replacement:
            sample.groups = draw.rows  # a row's copies stay in one inner fold
        if self.feature_share < 1:
            columns = _some_columns(data, self.feature_share, _generator(draw, build))
            sample = replace(sample, X=sample.X[:, columns], n_values=sample.n_values[columns])
        plan = self.plan(sample, draw, build)
        if self.undersample:
            plan = replace(plan, rows=_balanced_rows(sample, _generator(draw, build)))
        learner.prepare(sample)
        prepare_s = cpu_clock() - started
        with self.member_workers(build) as workers:
            fitted = fit_plan(sample, learner, plan, workers, getattr(self, "beam", 1))
        model = fitted.model if columns is None else OnColumns(fitted.model, columns)
        return replace(fitted, model=model, ideal_s=prepare_s + fitted.ideal_s)


class EBRMethod(_OfChains):
    title = "EBR"

    def plan(self, sample: TrainingSet, draw: Draw, build: Build) -> Plan:
        return Plan.independent(len(draw.order))


class ECCMethod(Chained, _OfChains):
    title = "ECC"

    @property
    def name(self) -> str:
        return super().name.replace("ECC", "ECCRU") if self.undersample else super().name

    def plan(self, sample: TrainingSet, draw: Draw, build: Build) -> Plan:
        return self.chained(sample, Plan(draw.order, 1, "window", seed=build.seed))


class EPCCMethod(Scheduled, _OfChains):
    """A parallel one builds k members at once, each on k workers."""

    title = "EPCC"

    def plan(self, sample: TrainingSet, draw: Draw, build: Build) -> Plan:
        own = slice(draw.number * len(draw.order), (draw.number + 1) * len(draw.order))
        replay = None if build.finish_order is None else tuple(build.finish_order[own])
        plan = Plan(draw.order, build.k, self.schedule, finish_order=replay, seed=build.seed)
        return self.chained(sample, plan)

    def parts_at_once(self, build: Build) -> int:
        return max(1, super().parts_at_once(build) // build.k)

    def member_workers(self, build: Build) -> AbstractContextManager[Workers | None]:
        if build.workers is None or self.parts_at_once(build) == 1:
            return nullcontext(build.workers)
        return VirtualClock(build.k) if build.workers.backend == "virtual" else Threads(build.k)


class ERCMethod(Chained, MethodOfParts):
    """ECC on numeric targets, without its vote (Spyromitros-Xioufis et al. 2016)."""

    title = "ERC"
    uses_prepared_fold = False

    members: Size = 10
    sample_share: Share = 1.0
    replacement: bool = True
    feature_share: Share = 1.0

    def check_learner(self, spec: LearnerSpec) -> None:
        ECCMethod(**self.options).check_learner(spec)

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        fitted = ECCMethod(**self.options).fit(data, learner, build)
        return replace(fitted, model=replace(fitted.model, threshold=None))


def _generator(draw: Draw, build: Build) -> np.random.RandomState:
    """Not that of the samples and orders, which these options must not change."""
    return np.random.RandomState([build.seed, 2, draw.number])


def _some_columns(data: TrainingSet, share: float, generator: np.random.RandomState) -> Ints:
    width = data.X.shape[1]
    return np.sort(generator.permutation(width)[: max(1, round(share * width))])


def _balanced_rows(data: TrainingSet, generator: np.random.RandomState) -> Array:
    """For each label, the rows of its rarer class and as many of the other (Liu and Tsoumakas)."""
    chosen = np.ones(data.targets.shape, bool) if data.known is None else data.known.T.copy()
    for own, y in zip(chosen, data.targets, strict=True):
        rare, common = sorted((np.flatnonzero(own & (y == value)) for value in (0, 1)), key=len)
        if len(rare):
            own[generator.permutation(common)[len(rare) :]] = False
    return chosen
