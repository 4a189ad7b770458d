"""C4.5 and the linear learner as scikit-learn classifiers."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self, cast

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from pcc_bench.arrays import Array, Floats, Matrix, dense
from pcc_bench.data.dataset import Dataset
from pcc_bench.data.table import Schema
from pcc_bench.estimators.columns import Categorical, TableEstimator
from pcc_bench.estimators.targets import plain_labels
from pcc_bench.features.encoder import Encoder, Feature, Form
from pcc_bench.learners.base import Classifier
from pcc_bench.learners.c45 import C45Learner
from pcc_bench.learners.linear import LinearLearner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Model
from pcc_bench.tree.model import information_gains


class _LearnerEstimator(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    _kind: ClassVar[Any]
    categorical_features: Categorical

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A row of weight w counts as w rows."""
        self._forget()
        learner = self._learner()
        table = self._training_table(X, self.categorical_features, learner.form)
        y = column_or_1d(plain_labels(self._required(y)), warn=True)
        check_consistent_length(table.X, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        groups = X.groups if isinstance(X, Dataset) else None
        rows = TrainingSet(table, codes[:, None], np.zeros(0, int), groups, weights=sample_weight)
        encoder, data = rows.encoded(learner.form)
        self._model = Model(encoder, learner.fit_classifier(data, data.Y[:, 0], len(self.classes_)))
        return self

    def predict(self, X: Any) -> Array:
        """The most probable class; of several, the first in `classes_`."""
        X = self._features(X)
        return np.asarray(self.classes_[self._classifier.predict(X)])

    def predict_proba(self, X: Any) -> Floats:
        X = self._features(X)
        return np.asarray(self._classifier.predict_proba(X))

    @property
    def _classifier(self) -> Classifier:
        check_is_fitted(self)
        return self._model.predictor

    def _features(self, X: Any) -> Matrix:
        table = self._new_table(X)
        return self._model.encoder.transform(table)

    def _learner(self) -> Any:
        names = self._kind.model_fields
        options = {name: np.asarray(getattr(self, name)).tolist() for name in names}
        return self._kind.checked(options, strict=True)

    def _adopt(self, classifier: Classifier, features: list[Feature], takes_codes: bool) -> Self:
        """Become the fitted model of one of a chain's labels."""
        _, names, categories = zip(*features, strict=True)
        self._model = Model(Encoder(Schema(names, categories), Form("codes")), classifier)
        self._columns, self._text_columns = None if takes_codes else list(names), list(names)
        self.n_features_in_, self.classes_ = len(names), np.arange(2)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class C45Classifier(_LearnerEstimator):
    """The decision tree of Weka's J48, for any number of classes. NaN is a missing value.

    Parameters
    ----------
    prune : whether to prune; False is J48's -U.
    confidence : in (0, 0.5]; the lower, the more is pruned (-C).
    min_leaf : the rows that at least two branches of a split must have (-M).
    subtree_raising : whether pruning may replace a node by its main branch; False is -S.
    laplace : whether a leaf counts one more row of each class, so that no score is 0 or 1 (-A).
    categorical_features : the nominal columns, as positions, names or a mask, or as a mapping
        from each to its values. A DataFrame's columns are read as a file's.
    """

    _kind = C45Learner

    prune: bool = True
    confidence: float = 0.25
    min_leaf: int = 2
    subtree_raising: bool = True
    laplace: bool = False
    categorical_features: Categorical = None

    @property
    def n_nodes_(self) -> int:
        return int(self._classifier.n_nodes)

    @property
    def n_leaves_(self) -> int:
        return int(self._classifier.n_leaves)

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the information that the tree's tests gain."""
        tree = self._classifier
        return self._by_column(information_gains(tree, len(self._model.encoder.n_values)))

    def to_text(self) -> str:
        """A line for each branch. A leaf shows its class, then its rows and their errors."""
        tree, (_, names, values) = self._classifier, zip(*self._model.encoder.features, strict=True)
        return str(tree.to_text(names, values, self.classes_.tolist()))


@dataclass(eq=False, repr=False)
class LinearClassifier(_LearnerEstimator):
    """L2-regularised logistic regression; of over two classes, each against the rest.

    It takes missing values, categories and text. On text its loss is the squared hinge.

    Parameters
    ----------
    C : the inverse of the penalty, as in scikit-learn; "auto" chooses it on held-out rows.
    scale : whether to standardise measurements, and to weight 0/1 columns and counts by idf.
    categorical_features : as for C45Classifier.
    """

    _kind = LinearLearner

    C: float | str = "auto"
    scale: bool = True
    categorical_features: Categorical = None

    @property
    def C_(self) -> float | None:
        return cast(float | None, self._classifier.C)

    @property
    def coef_(self) -> Floats:
        """By class, or of the second of two classes; then by column, as coded and scaled."""
        weights = self._classifier.weights
        return np.vstack([dense(weights.features), weights.inputs]).T

    @property
    def intercept_(self) -> Floats:
        return np.asarray(self._classifier.weights.intercept)

    def decision_function(self, X: Any) -> Floats:
        X = self._features(X)
        margins: Floats = self._classifier.decision_function(X)
        return margins[:, 0] if len(self.classes_) == 2 else margins
