"""C4.5 as a learner."""

import functools
from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

import pcc_bench
from pcc_bench.arrays import Array, Ints, has_missing_values
from pcc_bench.chain.workers import Threads
from pcc_bench.features.encoder import Form
from pcc_bench.features.own_rows import join_columns
from pcc_bench.learners.base import Estimator, Learner, Learnt, Lesson
from pcc_bench.learners.c45_chain import TreeBuilder, warm_up_chain
from pcc_bench.learners.c45_models import ChainTrees, renumbered
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.tree.building.workspace import MOST_HISTOGRAMS
from pcc_bench.tree.columns import Columns, prepare_columns
from pcc_bench.tree.columns.team import ALONE, Team, offsets
from pcc_bench.tree.fit import fit_tree
from pcc_bench.tree.matrix import FeatureMatrix
from pcc_bench.tree.model import Tree
from pcc_bench.tree.rules import KernelOptions, Options
from pcc_bench.validation import Checked, Real, Whole


class C45Learner(Checked, Learner):
    """The fields are J48's -U (`prune: false`), -C, -M, -S (`subtree_raising: false`) and -A."""

    form: ClassVar[Form] = Form("codes")

    prune: bool = True
    confidence: Annotated[Real, Field(gt=0, le=0.5)] = 0.25
    min_leaf: Annotated[Whole, Field(ge=1, le=10**9)] = 2
    subtree_raising: bool = True
    laplace: bool = False

    @property
    def params(self) -> dict[str, Any]:
        """Job ids rest on these, so a later option counts only when it is set."""
        return self.options._asdict() | self.model_dump(exclude_defaults=True)

    @property
    def options(self) -> Options:
        return Options(self.prune, self.confidence, self.min_leaf, self.subtree_raising)

    def prepare(self, data: TrainingSet, threads: Threads | None = None) -> None:
        sorted_columns(data, Team(threads.size, threads.started()) if threads else ALONE)
        self.chain_builder(data)

    def chain_builder(self, data: TrainingSet) -> TreeBuilder:
        def new_builder() -> TreeBuilder:
            options = KernelOptions.of(self.options)
            return TreeBuilder(sorted_columns(data), data.targets, options, self.laplace)

        warm_up_chain(False)  # it compiles on two cores, where a first build would use one
        return data.memo.get((self.options, self.laplace), new_builder)

    def fit_label(self, data: TrainingSet, lesson: Lesson) -> Learnt:
        y, rows, inputs, values = lesson
        if isinstance(rows, slice) and not len(inputs):
            columns = sorted_columns(data)
        else:
            X = join_columns(data.X[rows], values[inputs][:, rows].T)
            weights = None if data.weights is None else data.weights[rows]
            columns = prepare_columns(X, np.append(data.n_values, [2] * len(inputs)), weights)
        tree = fit_tree(columns, y[rows].astype(np.int64), 2, self.options)
        nodes = renumbered(tree.nodes, data.X.shape[1], inputs)

        def predict() -> Array:
            matrix = data.feature_memo.get("matrix", lambda: FeatureMatrix.of(data.X))
            return self.gather(data, [nodes]).answer(matrix, 0, inputs, values).labels

        return Learnt(nodes, predict)

    def gather(self, data: TrainingSet, by_label: list[Array]) -> ChainTrees:
        starts = offsets(np.array([len(nodes) for nodes in by_label]))
        spans = np.column_stack([starts[:-1], starts[1:]])
        return ChainTrees(np.concatenate(by_label), spans, self.laplace)

    def fit_classifier(self, data: TrainingSet, classes: Ints, n_classes: int) -> Tree:
        tree = fit_tree(sorted_columns(data), classes, n_classes, self.options)
        return replace(tree, laplace=True) if self.laplace else tree

    def as_estimator(self) -> Estimator:
        return pcc_bench.C45Classifier(**self.params)

    def warm_up(self, data: TrainingSet, *, most_classes: int = 0) -> None:
        has_fractions = data.weights is not None or has_missing_values(data.X)
        warm_up_chain(has_fractions or most_classes > 2)
        if most_classes:
            _warm_up_single_tree(2)
        if most_classes > MOST_HISTOGRAMS:
            _warm_up_single_tree(MOST_HISTOGRAMS + 1)


def sorted_columns(data: TrainingSet, team: Team = ALONE) -> Columns:
    return data.feature_memo.get(
        "columns", lambda: prepare_columns(data.X, data.n_values, data.weights, team)
    )


@functools.cache
def _warm_up_single_tree(n_classes: int) -> None:
    X, y = np.eye(2), np.arange(2)
    fit_tree(prepare_columns(X, np.zeros(2, int)), y, n_classes, Options()).predict_proba(X)
