"""Naive Bayes for a table that mixes counts, indicators and measurements."""

from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pcc_bench.arrays import Array, Floats, Matrix, dense

_MOSTLY_ZERO = 0.25  # the largest share of non-zero cells in a column that counts as present or not


class MixedNaiveBayes(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """BernoulliNB on the columns that are 0/1 or mostly zero, and GaussianNB on the others."""

    _parameter_constraints: ClassVar = {"alpha": [Real], "var_smoothing": [Real]}

    def __init__(self, alpha: float = 1.0, var_smoothing: float = 1e-9) -> None:
        self.alpha, self.var_smoothing = alpha, var_smoothing

    def fit(self, X: Matrix, y: Array) -> Self:
        self.classes_, counts = np.unique(y, return_counts=True)
        self.log_prior_ = np.log(counts / len(y))
        n_filled, n_ones = (np.asarray(cells.sum(axis=0)).ravel() for cells in (X != 0, X == 1))
        is_binary = (n_filled == n_ones) | (n_filled <= _MOSTLY_ZERO * len(y))
        others = np.flatnonzero(~is_binary)
        varying = others[np.ptp(dense(X[:, others]).astype(float), axis=0) > 0]
        # Unscaled, the widest column would set the smoothing of all.
        gaussian = make_pipeline(StandardScaler(), GaussianNB(var_smoothing=self.var_smoothing))
        parts = [
            (np.flatnonzero(is_binary), BernoulliNB(alpha=self.alpha, binarize=None)),
            (varying, gaussian),
        ]
        self.parts_ = [(at, nb.fit(_input(nb, X[:, at]), y)) for at, nb in parts if len(at)]
        return self

    def predict_proba(self, X: Matrix) -> Floats:
        total = np.tile(self.log_prior_, (X.shape[0], 1))
        for columns, model in self.parts_:
            total += model.predict_log_proba(_input(model, X[:, columns])) - self.log_prior_
        return np.asarray(softmax(total, axis=1))

    def predict(self, X: Matrix) -> Array:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _input(model: Any, X: Matrix) -> Matrix:
    return (X != 0).astype(float) if isinstance(model, BernoulliNB) else dense(X)
