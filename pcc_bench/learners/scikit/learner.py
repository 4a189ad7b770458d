"""A scikit-learn classifier or regressor as a learner."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn import config_context, get_config
from sklearn.base import clone, is_regressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.utils import get_tags

from pcc_bench.arrays import Array, Ints, Matrix
from pcc_bench.chain.workers import Threads
from pcc_bench.errors import InputError
from pcc_bench.features.encoder import Form
from pcc_bench.features.own_rows import join_columns
from pcc_bench.learners.base import Classifier, Estimator, Learner, Learnt, Lesson
from pcc_bench.learners.scikit.fitting import fitted, picked_columns
from pcc_bench.learners.scikit.models import FittedEstimators, MultiOutputModel
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.text import listed

# "filled": each missing value gets its column's median. "scaled": filled, and then scaled.
Preprocessing = Literal["none", "filled", "scaled"]


@dataclass(frozen=True, eq=False)
class SklearnLearner(Learner):
    """The preprocessing is learnt once for a training set, and serves all of its models."""

    estimator: Estimator
    preprocessing: Preprocessing = "none"
    nominal: tuple[str, ...] = ()  # parameters that are to be told the nominal columns
    config: dict[str, Any] = field(default_factory=get_config)  # workers need the caller's

    @property
    def form(self) -> Form:  # type: ignore[override]
        if picked_columns(self.estimator):
            return Form("frame")
        coding: Any = "codes" if self.nominal else "indicators"
        if not (self._has_tags and get_tags(self.estimator).input_tags.sparse):
            return Form(coding, "dense")
        return Form(coding, "sparse if complete" if self.preprocessing == "none" else "sparse")

    @property
    def gives_probabilities(self) -> bool:  # type: ignore[override]
        return hasattr(self.estimator, "predict_proba")

    def seeded(self, seed: int) -> Self:
        open_states = {
            name: seed
            for name, value in self.estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        }
        return replace(self, estimator=clone(self.estimator).set_params(**open_states))

    def check_columns(self, names: Sequence[str], in_file: Sequence[str]) -> None:
        picks = [pick for pick in picked_columns(self.estimator) if not callable(pick)]
        by_number = any(not isinstance(each, str) for pick in picks for each in np.ravel(pick))
        if by_number and list(in_file[: len(names)]) != list(names):
            raise InputError(
                f"its learner picks columns by number, but it gets only the features "
                f"({listed(names)}), whose numbers are not the file's. Pick them by name."
            )

    def prepare(self, data: TrainingSet, threads: Threads | None = None) -> None:
        self._features(data)

    def fit_label(self, data: TrainingSet, lesson: Lesson) -> Learnt:
        (y, rows, inputs, values), (X, _) = lesson, self._features(data)
        given, estimator = values[inputs].T, self.estimator
        seen = join_columns(X if isinstance(rows, slice) else X[rows], given[rows])
        y, weights = y[rows], None if data.weights is None else data.weights[rows]
        if data.is_numeric and self.preprocessing == "scaled":
            # Targets have any scale, both as the output and as a chain's further inputs.
            estimator = TransformedTargetRegressor(
                make_pipeline(_scaler(X), estimator),
                transformer=StandardScaler(),
                check_inverse=False,
            )
        with config_context(**self.config):
            if not data.is_numeric and y.min() == y.max():
                model = DummyClassifier().fit(np.empty((len(y), 1)), y.astype(np.int64))
            else:
                model = fitted(estimator, seen, _as_target(y), weights)

        def predict() -> Array:
            with config_context(**self.config):
                whole = seen if isinstance(rows, slice) else join_columns(X, given)
                return np.ravel(model.predict(whole))

        return Learnt(model, predict)

    def gather(self, data: TrainingSet, by_label: list[Estimator]) -> FittedEstimators:
        return FittedEstimators(by_label, data.is_numeric, self._features(data)[1])

    def fit_classifier(self, data: TrainingSet, classes: Ints, n_classes: int) -> Classifier:
        X, transformer = self._features(data)
        with config_context(**self.config):
            return _after(transformer, fitted(self.estimator, X, classes, data.weights))

    def fit_all_labels(self, data: TrainingSet) -> MultiOutputModel:
        (X, transformer), Y = self._features(data), _as_target(data.Y)
        codes = {column: range(n) for column, n in enumerate(data.n_values.tolist()) if n}
        estimator = clone(self.estimator).set_params(**dict.fromkeys(self.nominal, codes or None))
        Y = Y[:, 0] if data.is_numeric and Y.shape[1] == 1 else Y
        # A copy, since later jobs learn from the same fold whatever this estimator does to it.
        model = _after(transformer, fitted(estimator, X.copy(), Y, data.weights))
        return MultiOutputModel(model, data.Y.shape[1], data.is_numeric)

    def as_estimator(self) -> Estimator:
        return self.estimator

    def stand_in(self) -> "SklearnLearner":
        is_numeric = self._has_tags and is_regressor(self.estimator)
        return SklearnLearner(DummyRegressor() if is_numeric else DummyClassifier())

    @property
    def _has_tags(self) -> bool:
        return hasattr(self.estimator, "__sklearn_tags__")

    def _features(self, data: TrainingSet) -> tuple[Matrix, Estimator | None]:
        """What the estimator learns from, and the fitted transformer that makes it."""
        if self.preprocessing == "none":
            return data.X, None
        return data.feature_memo.get(self.preprocessing, lambda: self._preprocess(data.X))

    def _preprocess(self, X: Matrix) -> tuple[Matrix, Estimator]:
        steps = [SimpleImputer(strategy="median", keep_empty_features=True)]
        transformer = make_pipeline(*steps, *[_scaler(X)] * (self.preprocessing == "scaled"))
        X = transformer.fit_transform(X)
        return X.tocsr() if sparse.issparse(X) else X, transformer


def _scaler(X: Matrix) -> Estimator:
    return MaxAbsScaler() if sparse.issparse(X) else StandardScaler()


def _as_target(y: Array) -> Array:
    return y.astype(float if y.dtype.kind == "f" else np.int64)


def _after(transformer: Estimator | None, model: Estimator) -> Estimator:
    return model if transformer is None else make_pipeline(transformer, model)
