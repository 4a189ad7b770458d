"""C4.5 as a learner."""

import functools
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field

from pcc_bench.arrays import Ints, has_missing_values
from pcc_bench.chain.workers import Threads
from pcc_bench.learners.base import Form
from pcc_bench.learners.c45_chain import TreeBuilder, warm_up_chain
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.tree.columns import prepare_columns
from pcc_bench.tree.fit import MOST_FAST_CLASSES, fit_tree
from pcc_bench.tree.model import Tree
from pcc_bench.tree.options import KernelOptions, Options
from pcc_bench.tree.team import ALONE, Team
from pcc_bench.validation import Checked, Real, Whole


class C45Learner(Checked):
    """The fields are J48's -U (`prune: false`), -C, -M and -S (`subtree_raising: false`)."""

    form: ClassVar[Form] = "as stored"

    prune: bool = True
    confidence: Annotated[Real, Field(gt=0, le=0.5)] = 0.25
    min_leaf: Annotated[Whole, Field(ge=1, le=10**9)] = 2
    subtree_raising: bool = True

    @property
    def options(self) -> Options:
        return Options(**vars(self))

    def gives_probabilities(self) -> bool:
        return True

    def selects_columns(self) -> bool:
        return False

    def seeded(self, seed: int) -> Self:
        return self

    def prepare(self, data: TrainingSet, threads: Threads | None = None) -> None:
        data.prepare_columns(Team(threads.size, threads.started()) if threads else ALONE)
        self.chain_builder(data)

    def chain_builder(self, data: TrainingSet) -> TreeBuilder:
        warm_up_chain(False)  # it compiles on two cores, where a first build would use one
        return data.memo.get(
            self.options,
            lambda: TreeBuilder(data.columns, data.targets, KernelOptions.of(self.options)),
        )

    def fit_classifier(self, data: TrainingSet, classes: Ints, n_classes: int) -> Tree:
        return fit_tree(data.columns, classes, n_classes, self.options)

    def warm_up(self, data: TrainingSet, *, most_classes: int = 0) -> None:
        has_fractions = data.weights is not None or has_missing_values(data.X)
        warm_up_chain(has_fractions or most_classes > 2)
        if most_classes:
            _warm_up_single_tree(2)
        if most_classes > MOST_FAST_CLASSES:
            _warm_up_single_tree(MOST_FAST_CLASSES + 1)

    def stand_in(self) -> Self:
        return self


@functools.cache
def _warm_up_single_tree(n_classes: int) -> None:
    X, y = np.eye(2), np.arange(2)
    fit_tree(prepare_columns(X, np.zeros(2, int)), y, n_classes, Options()).predict_proba(X)
