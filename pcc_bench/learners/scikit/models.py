"""Fitted scikit-learn estimators: those of a chain, and one for all labels at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.dummy import DummyClassifier

from pcc_bench.arrays import Array, Floats, Ints, Matrix, Prediction, dense
from pcc_bench.chain.model import LabelModels
from pcc_bench.features.own_rows import join_columns
from pcc_bench.learners.base import Estimator
from pcc_bench.learners.scikit.fitting import OnOwnColumns


@dataclass(frozen=True, eq=False)
class FittedEstimators(LabelModels):
    by_label: list[Estimator]
    is_numeric: bool
    transformer: Estimator | None = None  # fitted; it comes between the encoder and the models

    @property
    def dtype(self) -> type:  # type: ignore[override]
        return float if self.is_numeric else np.uint8

    def ready(self, X: Matrix) -> Matrix:
        return X if self.transformer is None else self.transformer.transform(X)

    def answer(self, ready: Matrix, label: int, inputs: Ints, given: Array) -> Prediction:
        if (width := given.shape[1] // ready.shape[0]) > 1:
            ready = ready[np.arange(ready.shape[0]).repeat(width)]
        model, seen = self.by_label[label], join_columns(ready, given[inputs].T)
        decisions = np.ravel(model.predict(seen))
        if hasattr(model, "predict_proba") and len(model.classes_) == 2:
            return Prediction(decisions, model.predict_proba(seen)[:, 1])
        if hasattr(model, "decision_function"):
            return Prediction(decisions, expit(model.decision_function(seen)))
        return Prediction(decisions, decisions.astype(float))

    def model(self, label: int, inputs: Ints, n_features: int) -> Estimator:
        model = self.by_label[label]
        return model.whole if isinstance(model, OnOwnColumns) else model

    def reliance(self, label: int, inputs: Ints, n_features: int) -> Floats:
        model = self.by_label[label]
        if isinstance(model, DummyClassifier):  # the label has one value in the training rows
            return np.zeros(n_features + len(inputs))
        return _weights(model.rest if isinstance(model, OnOwnColumns) else model)


def _weights(estimator: Estimator) -> Floats:
    """By input column: a forest's importances, or a linear model's coefficients."""
    estimator = getattr(estimator, "regressor_", getattr(estimator, "best_estimator_", estimator))
    if hasattr(estimator, "steps"):
        weights = _weights(estimator[-1])
        return weights if len(estimator) == 1 else _before(estimator[:-1], weights)
    if hasattr(estimator, "feature_importances_"):
        return np.asarray(estimator.feature_importances_)
    if hasattr(estimator, "coef_"):
        return dense(estimator.coef_).ravel()
    raise AttributeError(
        f"{type(estimator).__name__} does not tell how much it relies on each input: it has "
        "neither feature_importances_ nor coef_."
    )


def _before(steps: Estimator, weights: Floats) -> Floats:
    """Trace the columns back through a pipeline's steps, which may drop some and add others."""
    names = getattr(steps, "feature_names_in_", [f"x{j}" for j in range(steps.n_features_in_)])
    by_name = dict(zip(steps.get_feature_names_out(names), weights, strict=True))
    if by_name.keys().isdisjoint(names):
        raise AttributeError("the learner's pipeline mixes its inputs, so none can be traced.")
    kept = [by_name.pop(name, 0.0) for name in names]
    added = [sum(map(abs, by_name.values()))] if by_name else []  # they count towards the whole
    return np.array([*added, *kept])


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
            margins = self.estimator.decision_function(X.copy())
            return self._as_table(margins, X, "decision_function")
        return labels

    def _probabilities_of_one(self, X: Matrix) -> Any:
        """scikit-learn gives either a column for each label, or a table of classes for each."""
        output = self.estimator.predict_proba(X.copy())
        classes = getattr(self.estimator, "classes_", None)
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
