"""One fold of a dataset, in the form that a learner takes."""

import time
from dataclasses import replace

from pcc_bench.arrays import Ints
from pcc_bench.chain.workers import Threads
from pcc_bench.data.dataset import Dataset
from pcc_bench.features.encoder import Form
from pcc_bench.learners.base import Learner
from pcc_bench.learners.training_set import TrainingSet


class FoldData:
    def __init__(self, dataset: Dataset, test_rows: Ints, form: Form) -> None:
        rows, start = TrainingSet.of_dataset(dataset, test_rows), time.perf_counter()
        encoder, self._train = rows.encoded(form)
        self.words_s = time.perf_counter() - start if dataset.texts else 0.0
        self._prepared: dict[type, TrainingSet] = {}
        self._prepare_s: dict[tuple[type, int], float] = {}
        self.test_X = encoder.transform(dataset.table[test_rows])
        self.test_Y, self.train_means = dataset.Y[test_rows], rows.means

    def unprepared(self) -> TrainingSet:
        """A new set each time, so that no job gains from what another did to it."""
        return replace(self._train)

    def prepared(self, learner: Learner, threads: Threads) -> tuple[TrainingSet, float]:
        """The set that all jobs share, and the seconds that so many threads take to prepare it."""
        if (key := (type(learner), threads.size)) not in self._prepare_s:
            threads.started()
            train, start = self.unprepared(), time.perf_counter()
            learner.prepare(train, threads)
            self._prepare_s[key] = self.words_s + time.perf_counter() - start
            self._prepared.setdefault(type(learner), train)
        return self._prepared[type(learner)], self._prepare_s[key]
