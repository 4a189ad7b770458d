"""One fold of a dataset, in the form that a learner takes."""

import time

import numpy as np

from pcc_bench.arrays import Ints, Matrix, has_missing_values
from pcc_bench.data.dataset import Dataset, stored
from pcc_bench.learners.base import Form, Learner
from pcc_bench.learners.training_set import TrainingSet


class FoldData:
    def __init__(self, dataset: Dataset, test_rows: Ints, form: Form) -> None:
        X, Y = _features(dataset.X, form), dataset.Y
        rows = np.setdiff1d(np.arange(len(Y)), test_rows)
        self._train = X[rows], Y[rows], dataset.n_values
        self._groups = None if dataset.groups is None else dataset.groups[rows]
        self._prepared: tuple[TrainingSet, float] | None = None
        self.test_X, self.test_Y = X[test_rows], Y[test_rows]
        self.train_means = Y[rows].mean(axis=0)

    def unprepared(self) -> TrainingSet:
        """A new set each time, so that no job gains from what another did to it."""
        return TrainingSet(*self._train, groups=self._groups)

    def prepared(self, learner: Learner) -> tuple[TrainingSet, float]:
        """The set that all jobs share, and the seconds that it took to prepare."""
        if self._prepared is None:
            train, start = self.unprepared(), time.perf_counter()
            learner.prepare(train)
            self._prepared = train, time.perf_counter() - start
        return self._prepared


def _features(X: Matrix, form: Form) -> Matrix:
    """An estimator's result can depend on storage, so the content decides that, not the file."""
    if form == "as stored":
        return X
    # Few estimators take NaN in a sparse matrix.
    if form == "sparse with gaps" or (form == "sparse allowed" and not has_missing_values(X)):
        return stored(X)
    return X if isinstance(X, np.ndarray) else X.toarray()
