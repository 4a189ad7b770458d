"""One fold of a dataset, in the form that a learner takes."""

import time

import numpy as np

from pcc_bench.arrays import Ints
from pcc_bench.chain.workers import Threads
from pcc_bench.data.dataset import Dataset
from pcc_bench.learners.base import Form, Learner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.study.features import make_features


class FoldData:
    def __init__(self, dataset: Dataset, test_rows: Ints, form: Form) -> None:
        Y, rows = dataset.Y, np.setdiff1d(np.arange(len(dataset.Y)), test_rows)
        X, n_values, _, self.words_s = make_features(dataset, form, rows)
        self._train = X[rows], Y[rows], n_values
        self._groups = None if dataset.groups is None else dataset.groups[rows]
        self._prepared: TrainingSet | None = None
        self._prepare_s: dict[int, float] = {}
        self.test_X, self.test_Y = X[test_rows], Y[test_rows]
        self.train_means = Y[rows].mean(axis=0)

    def unprepared(self) -> TrainingSet:
        """A new set each time, so that no job gains from what another did to it."""
        return TrainingSet(*self._train, groups=self._groups)

    def prepared(self, learner: Learner, threads: Threads) -> tuple[TrainingSet, float]:
        """The set that all jobs share, and the seconds that so many threads take to prepare it."""
        if threads.size not in self._prepare_s:
            threads.started()
            train, start = self.unprepared(), time.perf_counter()
            learner.prepare(train, threads)
            self._prepare_s[threads.size] = self.words_s + time.perf_counter() - start
            self._prepared = self._prepared or train
        assert self._prepared
        return self._prepared, self._prepare_s[threads.size]
