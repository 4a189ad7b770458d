"""The datasets of a benchmark, and the training fold that is timed on each."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from pcc_bench.chain.model import Chain
from pcc_bench.chain.plan import Plan
from pcc_bench.chain.workers import Workers, train_chain
from pcc_bench.data.dataset import Dataset, Source
from pcc_bench.data.folds import make_folds
from pcc_bench.data.pinned import paper_names
from pcc_bench.data.source import known_name, load, pending_downloads
from pcc_bench.errors import InputError
from pcc_bench.learners.c45 import C45Learner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build
from pcc_bench.methods.catalog import method_class

STAND_INS = ("generated-eukaryote-shape", "generated-mediamill-shape")


@dataclass(frozen=True)
class Settings:
    datasets: tuple[str, ...]
    effort: float
    full: bool

    @classmethod
    def choose(cls, only: Sequence[str], stand_ins: bool, effort: float, full: bool) -> "Settings":
        """Unless some are named, the paper's datasets that are at hand. Nothing is downloaded."""
        names = [known_name(name) for name in only] or [*paper_names(), *STAND_INS * stand_ins]
        if absent := [name for name in names if pending_downloads(Source(name))]:
            print(f"Left out, as not at hand (see `pcc datasets fetch`): {', '.join(absent)}.\n")
        if absent == names:
            raise InputError("there is no dataset to run on.")
        return cls(tuple(name for name in names if name not in absent), effort, full)

    @property
    def real_datasets(self) -> list[str]:
        return [name for name in self.datasets if name not in STAND_INS]


@dataclass(frozen=True)
class Case:
    """The training rows of the first of five folds."""

    name: str
    title: str
    fold: TrainingSet

    @classmethod
    def of(cls, dataset: Dataset) -> "Case":
        (rows, _), *_ = make_folds(dataset, n_folds=5, seed=0)
        fold = TrainingSet(dataset.X[rows], dataset.Y[rows], dataset.n_values)
        C45Learner().warm_up(fold)
        mark = " (stand-in)" if dataset.name in STAND_INS else ""
        return cls(dataset.name, dataset.name + mark, fold)

    @property
    def n_labels(self) -> int:
        return int(self.fold.Y.shape[1])

    def unprepared(self) -> TrainingSet:
        """The fold anew, so that a build on it pays for sorting and coding."""
        return TrainingSet(self.fold.X, self.fold.Y, self.fold.n_values)


def cases(settings: Settings, among: Sequence[str] | None = None) -> Iterator[Case]:
    for name in settings.datasets:
        if among is None or name in among:
            click.echo(f"  {name}", err=True)
            yield Case.of(load(Source(name)))


def fit_chain(
    data: TrainingSet, learner: C45Learner, plan: Plan, workers: Workers | None = None
) -> Chain:
    return train_chain(learner.chain_builder(data), plan, workers)


def method_fit(kind: str, data: TrainingSet, **options: Any) -> Callable[[], object]:
    """A fit of the method with C4.5 and these options of it, which pays for preparing the fold."""
    method, learner = method_class(kind).checked({}), C45Learner(**options)
    method.warm_up(replace(data), learner, 1)
    return lambda: method.fit(replace(data), learner, Build())


def table_path(table: str, file: str) -> Path:
    """One of a table's files, as published."""
    return Path(os.environ.get("PCC_TABLES_DIR", "tables"), table, file)
