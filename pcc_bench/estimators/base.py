"""A method as an estimator: from scikit-learn's arguments to a Recipe, and back."""

from contextlib import nullcontext
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, is_regressor
from sklearn.metrics import accuracy_score
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from pcc_bench.arrays import Array, Floats, Prediction
from pcc_bench.chain.workers import Threads, Workers, usable_cores
from pcc_bench.config.methods import parse_learner
from pcc_bench.data.copies import copy_groups
from pcc_bench.data.dataset import Dataset, Task
from pcc_bench.data.frames import as_pandas
from pcc_bench.data.table import Schema
from pcc_bench.estimators.columns import Categorical, TableEstimator, is_frame
from pcc_bench.estimators.targets import plain_labels, read_labels
from pcc_bench.learners.base import Estimator, Learner
from pcc_bench.learners.spec import LearnerSpec, spec_of
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build
from pcc_bench.methods.catalog import method_class
from pcc_bench.methods.recipe import Recipe


@dataclass(eq=False, repr=False)
class MethodEstimator(TableEstimator):
    """`class X(MethodEstimator, method="cc")` has that method's options as its parameters."""

    _method: ClassVar[str]
    _task: ClassVar[Task] = "classification"

    estimator: Estimator | None = None
    _: KW_ONLY
    categorical_features: Categorical = None
    random_state: int | np.random.RandomState | None = None

    if TYPE_CHECKING:

        def __init__(self, estimator: Estimator | None = None, **options: Any) -> None: ...

    def __init_subclass__(cls, method: str | None = None, **options: Any) -> None:
        if method is not None:
            kind, cls._method = method_class(method), method
            defaults = {name: field.default for name, field in kind.model_fields.items()}
            defaults |= {"n_jobs": None} if defaults.pop("parallel", None) is not None else {}
            cls.__annotations__ = dict.fromkeys(defaults, Any) | cls.__annotations__
            for name, value in defaults.items():
                setattr(cls, name, value)
            if not kind.takes_learner:
                cls.__annotations__["estimator"] = ClassVar[None]
            dataclass(cls, eq=False, repr=False, kw_only=True)
        super().__init_subclass__(**options)

    def _fit(self, X: Any, truth: Array, names: list[str], sample_weight: Any) -> None:
        self._forget()
        recipe, seed, X = self._recipe(), self._seed(), as_pandas(X)
        learner, self._target_names = recipe.build_learner(seed), names
        table, groups = self._table_and_groups(X, learner)
        check_consistent_length(np.empty(table.shape[0]), truth)
        others = {"groups": groups, "weights": sample_weight, "label_names": tuple(names)}
        data = TrainingSet.of(table, truth.reshape(len(truth), -1), self._task, **others)
        is_matrix = not isinstance(X, Dataset | pd.DataFrame)
        with self._workers(len(names)) or nullcontext() as workers:
            build = Build(recipe.k, seed, workers)
            self._model = recipe.fit_table(data, build, learner, keep_storage=is_matrix).model
        self.backend_ = workers.backend if workers else "serial"
        self.n_workers_ = workers.size if workers else 1

    def _table_and_groups(self, X: Any, learner: Learner) -> tuple[Any, Any]:
        if learner.form.coding == "frame" and not isinstance(X, Dataset):
            return self._own_rows(X, reset=True), None
        table = self._training_table(X, self._categorical(), learner.form)
        if isinstance(X, Dataset):
            return table, X.groups
        return table, copy_groups(table) if is_frame(X) else None

    def _categorical(self) -> Categorical:
        """A learner of ours may name the nominal columns too."""
        if self.categorical_features is not None or self._spec().is_foreign:
            return self.categorical_features
        return getattr(self.estimator, "categorical_features", None)

    def _takes_missing(self) -> bool:
        return self._spec().estimator is None or bool(get_tags(self).input_tags.allow_nan)

    def _model_of(self, data: TrainingSet, seed: int, learner: Learner | None) -> Any:
        """For a config that names this class, and perhaps a learner for it."""
        recipe, seed = self._recipe(), seed if self.random_state is None else self._seed()
        with self._workers(data.Y.shape[1]) or nullcontext() as workers:
            build = Build(recipe.k, seed, workers)
            return recipe.fit_table(data, build, learner and learner.seeded(seed)).model

    def _options(self) -> dict[str, Any]:
        """Those of the method. The threshold is the recipe's."""
        names = method_class(self._method).model_fields.keys() - {"threshold", "parallel"}
        options = {name: getattr(self, name) for name in names}
        return options | ({"parallel": True} if self._n_jobs() > 1 else {})

    def _recipe(self) -> Recipe:
        method = method_class(self._method).checked(self._options())
        recipe = Recipe(kind=self._method, method=method, learner=self._spec(), k=self._k())
        recipe.check_learners()
        if (threshold := getattr(self, "threshold", None)) is not None:
            recipe = recipe.with_option("threshold", threshold)
        return recipe.with_option("at_least_one", getattr(self, "at_least_one", False))

    def _spec(self) -> LearnerSpec:
        if isinstance(self.estimator, str | dict | None):
            return parse_learner(self.estimator, self._task)
        if not _is_estimator(self.estimator) or is_regressor(self.estimator) != is_regressor(self):
            kind = "regressor" if is_regressor(self) else "classifier"
            raise ValueError(f"estimator is {self.estimator!r}; it must be a {kind} object.")
        return spec_of(self.estimator, self._task)

    @property
    def _predictor(self) -> Any:
        check_is_fitted(self)
        return self._model.predictor

    def _rows(self, X: Any) -> Any:
        """As the model's encoder takes them."""
        check_is_fitted(self)
        is_uncoded = self._model.encoder.schema == Schema((), ())
        return self._own_rows(X, reset=False) if is_uncoded else self._new_table(X)

    def _predict(self, X: Any) -> Prediction:
        rows = self._rows(X)
        return self._model.predict(rows)

    def _workers(self, n_labels: int) -> Workers | None:
        size = min(self._n_jobs(), int(getattr(self, "members", self._n_jobs()))) * self._k()
        return Threads(size) if size > 1 else None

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
        if y is None and isinstance(X, Dataset):
            return pd.DataFrame(X.Y, columns=X.label_names, copy=False)
        return self._required(y)

    def _truth_for(self, X: Any, y: Any) -> Any:
        """Another file may have the labels in another order."""
        check_is_fitted(self)
        truth = self._y_for(X, y)
        if y is None and (odd := set(truth.columns) ^ set(self._target_names)):
            raise ValueError(f"{X.name} and the model differ in their labels: {sorted(odd)[:10]}.")
        return truth[self._target_names] if y is None else truth

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.allow_nan = True, self._task == "classification"
        if _is_estimator(self.estimator):
            inner = get_tags(self.estimator).input_tags
            tags.input_tags.sparse, tags.input_tags.allow_nan = inner.sparse, inner.allow_nan
        tags.target_tags.multi_output = True
        tags.non_deterministic = getattr(self, "schedule", None) == "eager"
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class MultiLabelClassifier(ClassifierMixin, MethodEstimator):  # type: ignore[misc]
    threshold: float | str | None = None
    at_least_one: bool = False

    if TYPE_CHECKING:

        def __init__(self, estimator: Estimator | None = None, **options: Any) -> None: ...

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """`y` has a column of 0, 1 and NaN for each label, or is a single label of two classes.

        A loaded dataset as `X` brings its own. A row of weight w counts as w rows.
        """
        truth, classes, names = read_labels(self._y_for(X, y))
        self._fit(X, truth, names, sample_weight)
        self._classes, self._is_table, self.label_names_ = classes, truth.ndim == 2, names
        self.classes_ = np.tile(classes, (len(names), 1) if self._is_table else 1)
        return self

    def predict(self, X: Any) -> Array:
        labels = self._predict(X).labels
        return np.asarray(self._classes[labels if self._is_table else labels[:, 0]])

    def predict_proba(self, X: Any) -> Floats:
        """Each label's confidence; after fitting a one-dimensional y, that of each class."""
        labels, scores = self._predict(X)
        # An even vote is a yes here, and a no to scikit-learn's tools, which round or take argmax.
        scores[(scores == 0.5) & (labels == 1)] = np.nextafter(0.5, 1)
        n_classes = len(self._classes)
        return scores if self._is_table else np.hstack([1 - scores, scores])[:, :n_classes]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The share of the rows whose known labels are all predicted right."""
        truth, predicted = plain_labels(self._truth_for(X, y)), self.predict(X)
        if self._is_table and np.shape(truth) == predicted.shape:
            truth = read_labels(truth)[0]
            truth = np.where(np.isnan(truth), predicted, truth).astype(predicted.dtype)
        return float(accuracy_score(truth, predicted, sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class, tags.classifier_tags.multi_label = False, True
        return tags


def _is_estimator(value: object) -> bool:
    return hasattr(value, "__sklearn_tags__") and not isinstance(value, type)
