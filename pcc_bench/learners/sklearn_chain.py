"""Build a chain's labels with a scikit-learn classifier or regressor."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import numpy as np
from scipy.special import expit
from sklearn import config_context
from sklearn.base import clone, is_regressor
from sklearn.dummy import DummyClassifier

from pcc_bench.arrays import Array, Floats, Ints, Matrix
from pcc_bench.chain.cursor import begin, finish, new_cursor, ready_positions
from pcc_bench.chain.model import LabelInputs, Prediction
from pcc_bench.chain.plan import Plan
from pcc_bench.chain.state import BuildState
from pcc_bench.chain.trainer import train_chain
from pcc_bench.learners.base import Estimator
from pcc_bench.learners.encoding import encode_features, join_columns
from pcc_bench.learners.inspection import weight_arguments


@dataclass(frozen=True, eq=False)
class FittedEstimators:
    """A fitted estimator for each label."""

    by_label: list[Estimator]
    n_values: Ints
    dtype: np.dtype
    transformer: Estimator | None = None  # fitted; it comes between the encoding and the models

    def model(self, label: int) -> Estimator:
        return self.by_label[label]

    def tree(self, label: int) -> NoReturn:
        raise ValueError("only C4.5 trees print as text; other learners are in estimators_.")

    def predict(self, X: Matrix, label_inputs: LabelInputs) -> Prediction:
        X, shape = encode_features(X, self.n_values), (X.shape[0], len(self.by_label))
        X = X if self.transformer is None else self.transformer.transform(X)
        labels, scores = np.empty(shape, self.dtype), np.empty(shape)
        for label in label_inputs.order:
            model, seen = self.by_label[label], join_columns(X, labels[:, label_inputs.of(label)])
            labels[:, label] = np.ravel(model.predict(seen))
            scores[:, label] = _confidence(model, seen, labels[:, label])
        return Prediction(labels, scores)


def _confidence(model: Estimator, X: Matrix, decisions: Array) -> Floats:
    if hasattr(model, "predict_proba") and len(model.classes_) == 2:
        return np.asarray(model.predict_proba(X)[:, 1])
    if hasattr(model, "decision_function"):
        return np.asarray(expit(model.decision_function(X)))
    return decisions


class EstimatorBuilder(NamedTuple):
    X: Matrix
    n_values: Ints
    targets: Array  # by label, then row
    estimator: Estimator
    config: dict[str, Any]  # scikit-learn's, in the thread that asked for the build
    transformer: Estimator | None = None  # which has made X
    weights: Floats | None = None

    @property
    def n_features(self) -> int:
        return len(self.n_values)

    def warm_up(self) -> None:
        warm_up_chain()

    def work(self, state: BuildState, published: Array, worker: int) -> list[tuple[int, Estimator]]:
        cursor = new_cursor(worker)
        with config_context(**self.config):
            return [
                self._build_one(state, cursor, published) for _ in ready_positions(state, cursor)
            ]

    def assemble(self, fitted: Sequence[tuple[int, Estimator]]) -> FittedEstimators:
        models = dict(fitted)
        by_label = [models[label] for label in range(len(self.targets))]
        return FittedEstimators(by_label, self.n_values, self.targets.dtype, self.transformer)

    def _build_one(
        self, state: BuildState, cursor: Array, published: Array
    ) -> tuple[int, Estimator]:
        begin(state, cursor)
        labels = state.log["label"]
        label = labels[cursor["position"][0]]
        inputs = labels[np.sort(state.sequence[: cursor["n_inputs"][0]])]
        seen = join_columns(self.X, published[inputs].T)
        model = self._fit(seen, self.targets[label])
        if not state.rules["on_truth"][0] and state.rules["k"][0] < len(labels):
            published[label] = np.ravel(model.predict(seen))
        finish(state, cursor)
        return int(label), model

    def _fit(self, X: Matrix, y: Array) -> Estimator:
        weights = weight_arguments(self.estimator, self.weights)
        if is_regressor(self.estimator):
            return clone(self.estimator).fit(X, y.copy(), **weights)
        if y.min() == y.max():
            return DummyClassifier().fit(X, y.astype(np.int64))
        return clone(self.estimator).fit(X, y.astype(np.int64), **weights)


@functools.cache
def warm_up_chain() -> None:
    """Compile or load the kernels of a chain, by building a tiny one."""
    X, targets = np.eye(2), np.eye(2, dtype=np.uint8)
    builder = EstimatorBuilder(X, np.zeros(2, int), targets, DummyClassifier(), {})
    train_chain(builder, Plan((0, 1)))
