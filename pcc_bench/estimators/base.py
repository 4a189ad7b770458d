"""What the estimators share: from scikit-learn's arguments to a method's, and back."""

from contextlib import nullcontext
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, is_regressor
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from pcc_bench.arrays import Array, Floats, Matrix
from pcc_bench.chain.model import Prediction
from pcc_bench.chain.workers import Threads, Workers, usable_cores
from pcc_bench.data.dataset import Dataset
from pcc_bench.estimators.c45 import C45Classifier
from pcc_bench.estimators.inputs.declared import Categorical
from pcc_bench.estimators.inputs.features import learn_features
from pcc_bench.estimators.inputs.own_columns import OnOwnColumns, RowNumbers
from pcc_bench.estimators.inputs.targets import plain_labels, read_labels
from pcc_bench.learners.base import Estimator, Learner
from pcc_bench.learners.inspection import selects_columns
from pcc_bench.learners.spec import learner_of
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Method

RandomState = int | np.random.RandomState | None


@dataclass(eq=False, repr=False)
class MethodEstimator(BaseEstimator):  # type: ignore[misc]
    """Subclasses add their method's options as fields of the same name."""

    _method: ClassVar[type[Method]]
    _default_estimator: ClassVar[type] = C45Classifier

    estimator: Estimator | None = None
    _: KW_ONLY
    categorical_features: Categorical = None
    random_state: RandomState = None

    def _fit(self, X: Any, Y: Array, names: list[str], sample_weight: Any) -> None:
        self._model: Any = None  # a failed fit must not leave the old model on new columns
        (learner, X), seed, self._target_names = self._learner_for(X), self._seed(), names
        check_consistent_length(X, Y)
        data = TrainingSet(X, Y, self._coding.n_values, weights=sample_weight)
        method, workers = self._method.checked(self._options()), self._workers()
        with workers or nullcontext():
            build = Build(self._k(), seed, workers)
            self._model = method.fit(data, learner.seeded(seed), build).model
        self.backend_ = workers.backend if workers else "serial"
        self.n_workers_ = workers.size if workers else 1

    def _learner_for(self, X: Any) -> tuple[Learner, Matrix]:
        """The learner, and `X` as it takes it."""
        estimator = self._estimator()
        learner, categorical = learner_of(estimator, self.categorical_features)
        is_c45 = learner.form == "as stored"
        self._coding: Any
        if is_c45 or not selects_columns(estimator):
            any_storage = is_c45 and self._method.takes_learner
            self._coding, X = learn_features(self, X, categorical, any_storage)
            return learner, X
        if isinstance(X, Dataset):
            raise ValueError("a learner that selects columns needs a frame or an array as X.")
        self._coding, X = RowNumbers.learn(self, X)
        return learner_of(OnOwnColumns(estimator), None)[0], X

    def _predict(self, X: Any) -> Prediction:
        model = self._fitted_model()
        prediction: Prediction = model.predict(self._coding.read(self, X))
        return prediction

    def _fitted_model(self) -> Any:
        check_is_fitted(self)
        return self._model

    def _estimator(self) -> Estimator:
        if self.estimator is None:
            return self._default_estimator()
        if not _is_estimator(self.estimator) or is_regressor(self.estimator) != is_regressor(self):
            kind = "regressor" if is_regressor(self) else "classifier"
            raise ValueError(f"estimator is {self.estimator!r}; it must be a {kind} object.")
        return self.estimator

    def _options(self) -> dict[str, Any]:
        params, known = self.get_params(deep=False), self._method.model_fields
        options = {name: params[name] for name in known if name in params}
        return options | ({"parallel": True} if self._n_jobs() > 1 else {})

    def _workers(self) -> Workers | None:
        return Threads(self._n_jobs()) if self._n_jobs() > 1 else None

    def _k(self) -> int:
        k = getattr(self, "k", 1)
        if not isinstance(k, Integral) or int(k) < 1:
            raise ValueError(f"k is {k!r}; it must be a whole number, at least 1.")
        return int(k)

    def _n_jobs(self) -> int:
        """Not joblib's count, which drops to 1 inside its own workers without a word."""
        n_jobs = getattr(self, "n_jobs", None)
        if n_jobs is None:
            return 1
        if not isinstance(n_jobs, Integral) or n_jobs == 0:
            raise ValueError(
                f"n_jobs is {n_jobs!r}; give a number of workers, or -1 for all cores."
            )
        return int(n_jobs) if int(n_jobs) > 0 else max(1, usable_cores() + 1 + int(n_jobs))

    def _seed(self) -> int:
        """A whole number is the seed itself, so that it gives the model of a study's seed."""
        generator = check_random_state(self.random_state)
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(generator.randint(2**31))

    def _y_for(self, X: Any, y: Any) -> Any:
        if y is not None:
            return y
        if isinstance(X, Dataset):
            return pd.DataFrame(X.Y, columns=X.label_names, copy=False)
        name = type(self).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None.")

    def _truth_for(self, X: Any, y: Any) -> Any:
        """Another file may have the labels in another order."""
        check_is_fitted(self)
        truth = self._y_for(X, y)
        if y is None and (odd := set(truth.columns) ^ set(self._target_names)):
            raise ValueError(f"{X.name} and the model differ in their labels: {sorted(odd)[:10]}.")
        return truth[self._target_names] if y is None else truth

    def __sklearn_is_fitted__(self) -> bool:
        return getattr(self, "_model", None) is not None

    def __sklearn_tags__(self) -> Any:
        learner = self.estimator if _is_estimator(self.estimator) else self._default_estimator()
        tags, learners = super().__sklearn_tags__(), get_tags(learner).input_tags
        tags.input_tags.sparse, tags.input_tags.allow_nan = learners.sparse, learners.allow_nan
        tags.target_tags.multi_output = True
        tags.non_deterministic = getattr(self, "schedule", None) == "eager"
        return tags


class MultiLabelClassifier(ClassifierMixin, MethodEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """`y` has a column of 0 and 1 for each label, or is a single label of two classes.

        A loaded dataset as `X` brings its own. A row of weight w counts as w rows.
        """
        Y, targets, names = read_labels(self._y_for(X, y))
        self._fit(X, Y, names, sample_weight)
        self._targets, self.label_names_ = targets, names
        self.classes_ = np.tile(targets.classes, (len(names), 1) if targets.is_table else 1)
        return self

    def predict(self, X: Any) -> Array:
        labels = self._predict(X).labels
        return self._targets.labels(labels)

    def predict_proba(self, X: Any) -> Floats:
        """Each label's confidence; after fitting a one-dimensional y, that of each class."""
        scores = self._predict(X).scores
        return self._targets.probabilities(scores)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The share of the rows whose labels are all predicted right."""
        return float(super().score(X, plain_labels(self._truth_for(X, y)), sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class, tags.classifier_tags.multi_label = False, True
        return tags


def _is_estimator(value: object) -> bool:
    return hasattr(value, "__sklearn_tags__") and not isinstance(value, type)
