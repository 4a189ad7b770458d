"""One scikit-learn estimator that predicts all labels at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pcc_bench.arrays import Array, Floats, Matrix, Prediction, dense


@dataclass(frozen=True)
class MultiOutputModel:
    """Each call gets a copy of the rows, which the estimator may change in place."""

    estimator: Any
    n_labels: int
    is_numeric: bool = False

    def predict(self, X: Matrix) -> Prediction:
        labels = self._as_table(self.estimator.predict(X.copy()), X, "predict")
        if self.is_numeric:
            return Prediction(labels.astype(float), labels.astype(float))
        if not np.isin(labels, (0, 1)).all():
            raise ValueError(f"{type(self.estimator).__name__}.predict must give only 0 and 1.")
        return Prediction(labels.astype(np.uint8), self._scores(X, labels).astype(float))

    def _scores(self, X: Matrix, labels: Array) -> Array:
        if hasattr(self.estimator, "predict_proba"):
            return self._as_table(self._probabilities_of_one(X), X, "predict_proba")
        if hasattr(self.estimator, "decision_function"):
            return self._as_table(
                self.estimator.decision_function(X.copy()), X, "decision_function"
            )
        return labels

    def _probabilities_of_one(self, X: Matrix) -> Any:
        """scikit-learn gives either a column for each label, or a table of classes for each."""
        output, classes = (
            self.estimator.predict_proba(X.copy()),
            getattr(self.estimator, "classes_", None),
        )
        if isinstance(output, list):
            classes = [(0, 1)] * len(output) if classes is None else classes
            return np.column_stack(list(map(_share_of_one, output, classes)))
        is_one_table = self.n_labels == 1 and isinstance(classes, np.ndarray)
        return _share_of_one(output, classes) if is_one_table else output

    def _as_table(self, output: Any, X: Matrix, source: str) -> Array:
        table = dense(output)
        table = table[:, None] if table.ndim == 1 else table
        if table.shape != (X.shape[0], self.n_labels):
            raise ValueError(
                f"{type(self.estimator).__name__}.{source} gave the shape {table.shape} for "
                f"{X.shape[0]} rows and {self.n_labels} labels."
            )
        return table


def _share_of_one(probabilities: Floats, classes: Any) -> Floats:
    """A label that never occurs in training has no class 1."""
    return np.asarray(probabilities @ (np.asarray(classes) == 1))
