"""What a method may ask of a learner. Nothing outside this folder knows which kind it has.

A label's model is its rows and its inputs. A `Plan` chooses both, and `LabelBuilder` carries that
out for any learner. C4.5 and the linear learner each have a faster way for their usual plans.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np

from pcc_bench.arrays import Array, Ints
from pcc_bench.chain.model import Chain, LabelModels
from pcc_bench.chain.plan import Plan
from pcc_bench.chain.state import (
    BuildState,
    Watch,
    begin,
    finish,
    ideal_makespan,
    new_cursor,
    ready_positions,
)
from pcc_bench.chain.workers import Builder, Threads, Workers, train_chain
from pcc_bench.data.folds import Fold
from pcc_bench.features.encoder import Form
from pcc_bench.learners.training_set import TrainingSet

Estimator: TypeAlias = Any  # scikit-learn ships no type information
Classifier: TypeAlias = Any  # has `predict`, and perhaps `predict_proba` or `decision_function`

CHAIN_FOLDS = 3


class Lesson(NamedTuple):
    """What one label's model learns from."""

    y: Array
    rows: Ints | slice
    inputs: Ints
    values: Array  # of all labels, by label and then row; only those of the inputs are ready


class Learnt(NamedTuple):
    model: Any
    predict: Callable[[], Array]  # for all the training rows


class Learner:
    """This base class takes the table as it is, for a method that brings its own learners."""

    form: ClassVar[Form] = Form("table")
    gives_probabilities: ClassVar[bool] = True

    def seeded(self, seed: int) -> Self:
        """A copy in which all that is random, and was left open, follows from the seed."""
        return self

    def check_columns(self, names: Sequence[str], in_file: Sequence[str]) -> None:
        """Raise an InputError if it would mistake the columns that it gets for the file's."""

    def prepare(self, data: TrainingSet, threads: Threads | None = None) -> None:
        """Do now the work that all models of these rows share, which the first would do."""

    def chain_builder(self, data: TrainingSet) -> Builder:
        """For a plain plan. The same object for the same data, so that a pool loads it once."""
        return data.memo.get((LabelBuilder, self), lambda: LabelBuilder.of(self, data))

    def fit_chain(self, data: TrainingSet, plan: Plan, workers: Workers | None = None) -> Chain:
        if data.known is None and plan.is_plain:
            return train_chain(self.chain_builder(data), plan, workers)
        builder = replace(LabelBuilder.of(self, data), plan=plan)
        # A label that is unknown in some rows passes its prediction on there, so others wait.
        waits = plan.chain_on != "truth" or data.known is not None
        schedule = replace(plan, chain_on="predictions") if waits else plan
        chain = train_chain(builder, schedule, workers)
        return replace(chain, label_inputs=chain.label_inputs._replace(parents=plan.parents))

    def fit_label(self, data: TrainingSet, lesson: Lesson) -> Learnt:
        raise NotImplementedError

    def gather(self, data: TrainingSet, by_label: list[Any]) -> LabelModels:
        """The models of `fit_label` as those of a chain."""
        raise NotImplementedError

    def fit_classifier(self, data: TrainingSet, classes: Ints, n_classes: int) -> Classifier:
        """Learn a class from 0 to `n_classes` − 1 for each row."""
        raise NotImplementedError

    def as_estimator(self) -> Estimator:
        """The learner as scikit-learn's tools take one."""
        raise NotImplementedError

    def warm_up(self, data: TrainingSet, *, most_classes: int = 0) -> None:
        """Compile or load what fitting on this data needs, so that no clock sees it.

        `most_classes` bounds the classes in calls to `fit_classifier`; 0 if there are none.
        """

    def stand_in(self) -> "Learner":
        """A learner that runs the same code of ours, and takes no time on a few rows."""
        return self


@dataclass(frozen=True, eq=False)
class LabelBuilder:
    """Fits a chain's labels one by one. It is pickled for worker processes."""

    learner: Learner
    data: TrainingSet
    targets: Array
    plan: Plan | None = None  # None: all rows, and all inputs
    is_compiled = False

    @classmethod
    def of(cls, learner: Learner, data: TrainingSet) -> Self:
        learner.prepare(data)
        return cls(learner, data.with_labels(data.Y), data.targets)

    @property
    def n_features(self) -> int:
        return int(self.data.X.shape[1])

    def warm_up(self) -> None:
        """The kernels of the cursor, by a build that fits nothing."""
        state, cursor = BuildState.empty(1), new_cursor(0)
        state.reset(Plan((0,)), 1, False)
        for _ in ready_positions(state, cursor):
            begin(state, cursor)
            finish(state, cursor)
        ideal_makespan(state)
        self.learner.warm_up(self.data)

    def work(
        self, state: BuildState, published: Array, worker: int, watch: Watch
    ) -> list[tuple[int, Any]]:
        cursor, order, built = new_cursor(worker), state.log["label"], []
        is_awaited = not state.rules["on_truth"][0] and state.rules["k"][0] < len(order)
        for position in ready_positions(state, cursor, watch):
            begin(state, cursor)
            label = int(order[position])
            inputs = order[np.sort(state.sequence[: cursor["n_inputs"][0]])]
            lesson = self._lesson(label, inputs, published)
            learnt = self.learner.fit_label(self.data, lesson)
            if is_awaited:
                published[label] = self._passed_on(label, lesson, learnt)
            built.append((label, learnt.model))
            finish(state, cursor)
        return built

    def assemble(self, built: Sequence[tuple[int, Any]]) -> LabelModels:
        models = dict(built)
        return self.learner.gather(self.data, [models[label] for label in range(len(models))])

    def _lesson(self, label: int, inputs: Ints, published: Array) -> Lesson:
        plan, known = self.plan, self.data.known
        if plan and plan.parents is not None:
            inputs = inputs[plan.parents[label, inputs]]
        chosen = None if known is None else known[:, label]
        if plan and plan.rows is not None:
            chosen = plan.rows[label]
        if chosen is None or chosen.all() or not chosen.any():  # with none, it learns a no
            return Lesson(self.targets[label], slice(None), inputs, published)
        return Lesson(self.targets[label], np.flatnonzero(chosen), inputs, published)

    def _passed_on(self, label: int, lesson: Lesson, learnt: Learnt) -> Array:
        """The values that later labels learn from."""
        values, plan, known = learnt.predict(), self.plan, self.data.known
        if plan and plan.chain_on == "truth" and known is not None:
            return np.where(known[:, label], lesson.y, values)
        if plan and plan.chain_on == "folds":
            own = np.arange(len(values))[lesson.rows]
            for train, test in self.data.memo.get("folds", self._folds):
                if len(rows := np.intersect1d(train, own, assume_unique=True)):
                    part = self.learner.fit_label(self.data, lesson._replace(rows=rows))
                    values[test] = part.predict()[test]
        return values

    def _folds(self) -> list[Fold]:
        return self.data.random_folds(CHAIN_FOLDS, self.plan.seed if self.plan else 0)
