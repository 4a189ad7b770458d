"""C4.5 as a learner."""

import functools
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field

from pcc_bench.arrays import Ints, has_missing_values
from pcc_bench.learners.base import Form
from pcc_bench.learners.c45_chain import TreeBuilder, warm_up_chain
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.tree.columns import prepare_columns
from pcc_bench.tree.fit import fit_tree
from pcc_bench.tree.model import Tree
from pcc_bench.tree.options import Options, Settings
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

    def seeded(self, seed: int) -> Self:
        return self

    def prepare(self, data: TrainingSet) -> None:
        self.chain_builder(data)

    def chain_builder(self, data: TrainingSet) -> TreeBuilder:
        return data.memo.get(
            self.options, lambda: TreeBuilder(data.columns, data.targets, Settings.of(self.options))
        )

    def fit_classifier(self, data: TrainingSet, classes: Ints, n_classes: int) -> Tree:
        return fit_tree(data.columns, classes, n_classes, self.options)

    def warm_up(self, data: TrainingSet, *, many_classes: bool = False) -> None:
        # A sample of a fold with missing values may have none.
        for missing_values in {False, has_missing_values(data.X)}:
            warm_up_chain(missing_values)
        if many_classes:
            _warm_up_single_trees()

    def stand_in(self) -> Self:
        return self


@functools.cache
def _warm_up_single_trees() -> None:
    X = np.eye(3)
    for n_classes in (2, 3):
        columns = prepare_columns(X, np.zeros(3, int))
        fit_tree(columns, np.arange(3) % n_classes, n_classes, Options()).predict_proba(X)
