"""C4.5 as a scikit-learn classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from pcc_bench.arrays import Array, Floats, Matrix
from pcc_bench.data.table import BINARY
from pcc_bench.data.words import BagOfWords
from pcc_bench.estimators.inputs.coding import Coding
from pcc_bench.estimators.inputs.datasets import DatasetCoding
from pcc_bench.estimators.inputs.declared import Categorical
from pcc_bench.estimators.inputs.features import AnyCoding, learn_features
from pcc_bench.estimators.inputs.targets import plain_labels
from pcc_bench.learners.c45 import C45Learner
from pcc_bench.learners.importance import shares
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.tree.importance import information_gains
from pcc_bench.tree.model import Tree


class C45Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The decision tree of Weka's J48, for any number of classes. NaN is a missing value.

    Parameters
    ----------
    prune : whether to prune; False is J48's -U.
    confidence : in (0, 0.5]; the lower, the more is pruned (-C).
    min_leaf : the rows that at least two branches of a split must have (-M).
    subtree_raising : whether pruning may replace a node by its main branch; False is -S.
    categorical_features : the nominal columns, as positions, names or a mask, or as a mapping
        from each to its values. A DataFrame's categories, booleans and text are always nominal.
    """

    def __init__(
        self,
        *,
        prune: bool = True,
        confidence: float = 0.25,
        min_leaf: int = 2,
        subtree_raising: bool = True,
        categorical_features: Categorical = None,
    ) -> None:
        self.prune = prune
        self.confidence = confidence
        self.min_leaf = min_leaf
        self.subtree_raising = subtree_raising
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A row of weight w counts as w rows."""
        self.__dict__.pop("_tree", None)  # a failed fit must not leave the old tree on new columns
        learner = self._c45_learner()
        coding, X = learn_features(self, X, self.categorical_features, any_storage=True)
        if y is None:
            raise ValueError("C45Classifier requires y to be passed, but the target y is None.")
        y = column_or_1d(plain_labels(y), warn=True)
        check_consistent_length(X, y)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        data = TrainingSet(X, codes[:, None], coding.n_values, weights=sample_weight)
        return self._keep(learner.fit_classifier(data, data.Y[:, 0], len(classes)), coding, classes)

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the information that the tree's tests gain."""
        check_is_fitted(self)
        return shares(information_gains(self._tree, self.n_features_in_))

    def predict(self, X: Any) -> Array:
        """The most probable class; of several, the first in `classes_`."""
        X = self._features(X)
        classes: Array = self.classes_[self._tree.predict(X)]
        return classes

    def predict_proba(self, X: Any) -> Floats:
        X = self._features(X)
        return self._tree.predict_proba(X)

    def to_text(self) -> str:
        """A line for each branch. A leaf shows its class, then its rows and their errors."""
        check_is_fitted(self)
        return self._tree.to_text(
            self._coding.names, self._coding.categories, self.classes_.tolist()
        )

    def _keep(self, tree: Tree, coding: AnyCoding, classes: Array) -> Self:
        self._tree, self._coding, self.classes_ = tree, coding, classes
        self.n_nodes_, self.n_leaves_ = tree.n_nodes, tree.n_leaves
        self.n_features_in_ = len(coding.names)
        return self

    def _adopt(self, tree: Tree, coding: AnyCoding, inputs: dict[int, str]) -> Self:
        """Become a chain's tree, whose `inputs` (label number: name) now follow the features."""
        n_features, nodes = len(coding.names), tree.nodes.copy()
        places = {n_features + label: n_features + place for place, label in enumerate(inputs)}
        nodes["column"] = [places.get(column, column) for column in nodes["column"].tolist()]
        names = [*coding.names, *inputs.values()]
        categories: list[Any] = list(coding.categories)
        if isinstance(coding, Coding):
            coding = Coding(names, categories + [[0, 1]] * len(inputs))
        else:
            categories += [BINARY] * len(inputs)
            coding = DatasetCoding(names, categories, len(names), BagOfWords({}))
        return self._keep(replace(tree, nodes=nodes), coding, np.arange(2))

    def _c45_learner(self) -> C45Learner:
        options = {name: getattr(self, name) for name in C45Learner.model_fields}
        plain = {name: np.asarray(value).tolist() for name, value in options.items()}
        return C45Learner.checked(plain, strict=True)

    def _features(self, X: Any) -> Matrix:
        check_is_fitted(self)
        return self._coding.read(self, X)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_tree")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags
