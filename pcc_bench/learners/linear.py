"""The linear learner: a regularised linear model for each label, solved in blocks of labels."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import PrivateAttr

import pcc_bench
from pcc_bench.arrays import Array, Ints
from pcc_bench.chain.model import Chain, LabelInputs
from pcc_bench.chain.plan import Plan
from pcc_bench.chain.workers import Threads, VirtualClock, Workers
from pcc_bench.errors import InputError
from pcc_bench.features.encoder import WEIGHTED, Form
from pcc_bench.learners.base import Estimator, Learner, Learnt, Lesson
from pcc_bench.learners.linear_models import LinearClasses, LinearModels
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.linear import fit as solver
from pcc_bench.linear.design import Design
from pcc_bench.linear.weights import Weights
from pcc_bench.validation import Checked, number_or

_HELD_OUT = 5  # one part in so many


class LinearLearner(Checked, Learner):
    form: ClassVar[Form] = Form("tf-idf", "sparse")

    C: Annotated[Any, number_or("auto")] = "auto"
    scale: bool = True
    _seed: int = PrivateAttr(0)

    @property
    def params(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)

    def seeded(self, seed: int) -> Self:
        copy = self.model_copy()
        copy._seed = seed
        return copy

    def prepare(self, data: TrainingSet, threads: Threads | None = None) -> None:
        self._design(data)

    def fit_chain(self, data: TrainingSet, plan: Plan, workers: Workers | None = None) -> Chain:
        n_labels, design = data.Y.shape[1], self._design(data)
        threads = 1 if workers is None or isinstance(workers, VirtualClock) else workers.size
        rows = data.known if plan.rows is None else plan.rows.T
        C = self._chosen_C(data, data.Y, rows, threads)
        has_inputs = plan.k < n_labels
        is_ready = plan.chain_on == "truth" and data.known is None and plan.schedule == "window"
        if has_inputs and not is_ready:
            return Learner.fit_chain(self.model_copy(update={"C": C}), data, plan, workers)
        inputs, allowed = (data.Y, plan.allowed().T) if has_inputs else (None, None)
        weights = solver.solve(
            design, data.Y, C=C, row_weights=rows, inputs=inputs, allowed=allowed, threads=threads
        )
        wiring = LabelInputs(np.array(plan.order), np.arange(n_labels), plan.k, plan.parents)
        return Chain(LinearModels(design.scaling, weights), wiring, data.X.shape[1])

    def fit_label(self, data: TrainingSet, lesson: Lesson) -> Learnt:
        (y, rows, inputs, values), design = lesson, self._design(data)
        chosen, given = np.zeros((len(y), 1), bool), values[inputs].T
        chosen[rows] = True
        own = solver.solve(design, y[:, None], C=float(self.C), row_weights=chosen, inputs=given)
        by_number = np.zeros((len(values), 1), np.float32)
        by_number[inputs] = own.inputs

        def predict() -> Array:
            key = self.scale, "rows"
            scaled = data.feature_memo.get(key, lambda: design.scaling.apply(data.X))
            return np.ravel(own.margins(scaled) + given @ own.inputs >= 0)

        return Learnt(replace(own, inputs=by_number), predict)

    def gather(self, data: TrainingSet, by_label: list[Weights]) -> LinearModels:
        return LinearModels(self._design(data).scaling, Weights.join(by_label))

    def fit_classifier(self, data: TrainingSet, classes: Ints, n_classes: int) -> LinearClasses:
        """Each class against the rest; of two, just the second."""
        design = self._design(data)
        Y = (classes[:, None] == np.arange(n_classes == 2, n_classes)).astype(np.uint8)
        C = self._chosen_C(data, Y, None, 1)
        return LinearClasses(design.scaling, solver.solve(design, Y, C=C), n_classes, C)

    def as_estimator(self) -> Estimator:
        return pcc_bench.LinearClassifier(**self.params)

    def warm_up(self, data: TrainingSet, *, most_classes: int = 0) -> None:
        solver.warm_up()

    def _design(self, data: TrainingSet) -> Design:
        as_is = data.n_values == WEIGHTED
        return data.feature_memo.get(
            (Design, self.scale),
            lambda: Design.of(data.X, data.weights, scale=self.scale, as_is=as_is),
        )

    def _chosen_C(self, data: TrainingSet, Y: Array, rows: Array | None, threads: int) -> float:
        if self.C != "auto":
            return float(self.C)
        held_out = None
        if data.groups is not None:
            with suppress(InputError):  # a single group
                held_out = data.random_folds(_HELD_OUT, self._seed)[0][1]
        design, seed = self._design(data), self._seed
        return solver.choose_C(
            design, Y, row_weights=rows, held_out=held_out, seed=seed, threads=threads
        )
