"""ML-kNN: Bayes' rule on how many of a row's neighbours have a label (Zhang and Zhou 2007)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from pcc_bench.arrays import Array, Bits, Floats, Ints, Matrix, Prediction
from pcc_bench.errors import InputError
from pcc_bench.learners.base import Learner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Fitted, Method, Size, timed
from pcc_bench.methods.knn.distance import Distance
from pcc_bench.methods.knn.neighbours import nearest
from pcc_bench.validation import Real

MOST_ROWS = 1_000_000


@dataclass(frozen=True, eq=False)
class NeighbourModel:
    distance: Distance
    Y: Bits
    k: int
    # By label and count c: the probability that a row has (lacks) it and c neighbours have it.
    with_label: Floats
    without_label: Floats

    def predict(self, X: Matrix) -> Prediction:
        cells = np.arange(self.Y.shape[1]), _label_counts(self.Y, nearest(self.distance, self.k, X))
        yes, no = self.with_label[cells], self.without_label[cells]
        return Prediction((yes > no).astype(np.uint8), yes / (yes + no))


class MLkNNMethod(Method):
    title = "ML-kNN"
    takes_learner = False
    uses_prepared_fold = False

    neighbours: Size = 10
    smoothing: Annotated[Real, Field(gt=0, allow_inf_nan=False)] = 1.0

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        if data.weights is not None:
            raise ValueError("ML-kNN counts rows as neighbours, and takes no sample_weight.")
        if len(data.Y) > MOST_ROWS:
            raise InputError(
                f"ML-kNN compares every pair of rows, and these are {len(data.Y):,}; the limit is "
                f"{MOST_ROWS:,}. Give it a `train_share`, or choose another method."
            )
        return timed(self._fit, data)

    def warm_up(self, data: TrainingSet, learner: Learner, k: int) -> None:
        """It has no kernels."""

    def _fit(self, data: TrainingSet) -> NeighbourModel:
        distance, k = Distance.to_rows(data.X, data.n_values), min(self.neighbours, len(data.Y) - 1)
        counts = _label_counts(data.Y, nearest(distance, k))
        has_label, s = data.Y != 0, self.smoothing
        prior = ((s + has_label.sum(axis=0)) / (2 * s + len(data.Y)))[:, None]
        yes, no = (_likelihoods(counts, rows, k, s) for rows in (has_label, ~has_label))
        return NeighbourModel(distance, data.Y, k, prior * yes, (1 - prior) * no)


def _label_counts(Y: Bits, neighbours: Ints) -> Ints:
    counts = np.zeros((len(neighbours), Y.shape[1]), np.min_scalar_type(neighbours.shape[1]))
    for column in neighbours.T:
        counts += Y[column]
    return counts


def _likelihoods(counts: Ints, is_counted: Array, k: int, smoothing: float) -> Floats:
    """For each label, the smoothed share of its counted rows that have 0, 1, ..., k."""
    n_labels = counts.shape[1]
    cells = counts + (k + 1) * np.arange(n_labels, dtype=np.int32)
    rows = np.bincount(cells[is_counted], minlength=n_labels * (k + 1)).reshape(n_labels, -1)
    return np.asarray((smoothing + rows) / (smoothing * (k + 1) + rows.sum(axis=1, keepdims=True)))
