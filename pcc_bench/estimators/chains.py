"""Chains and their ensembles. docs/methods.md has their options, docs/python-api.md the rest."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import RegressorMixin, clone
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from pcc_bench.arrays import Floats
from pcc_bench.chain.model import Chain
from pcc_bench.chain.pool import BACKENDS
from pcc_bench.chain.workers import Workers
from pcc_bench.data.table import BINARY
from pcc_bench.estimators.base import MethodEstimator, MultiLabelClassifier
from pcc_bench.estimators.targets import read_labels, read_numbers
from pcc_bench.features.encoder import Feature
from pcc_bench.learners.base import Estimator
from pcc_bench.learners.spec import LearnerSpec, spec_of
from pcc_bench.methods.orders import label_number
from pcc_bench.model.label_picture import chains_of, dependencies, draw_dependencies

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _UsesLabels(MethodEstimator):
    @property
    def label_importances_(self) -> Floats:
        """Row i has each label's share of all that label i's model relies on, features included."""
        return dependencies(self._predictor)

    def plot_dependencies(self) -> "Figure":
        """A matplotlib figure of which labels the fitted models use to predict which."""
        return draw_dependencies(self._predictor, self._target_names, type(self).__name__)


@dataclass(eq=False, repr=False, kw_only=True)
class _OneChain(_UsesLabels):
    backend: str = "threads"

    @property
    def order_(self) -> list[int]:
        """The label at each position of the chain."""
        return list(self._chain.order)

    @property
    def inputs_(self) -> list[list[int]]:
        """For each label, the labels that its model was given, in chain order."""
        return [list(self._chain.inputs(label)) for label in range(len(self.order_))]

    @property
    def estimators_(self) -> list[Estimator]:
        """The fitted learners, in chain order. Each takes the features, then its label's inputs."""
        return [self._fitted_learner(label) for label in self.order_]

    @property
    def _chain(self) -> Chain:
        return chains_of(self._predictor)[0]

    def _fitted_learner(self, label: int) -> Estimator:
        chain, names = self._chain, self._target_names
        if hasattr(model := chain.model(label), "get_params"):
            return model
        inputs = [Feature(names[each], names[each], BINARY) for each in chain.inputs(label)]
        face = clone(self._spec().build().as_estimator())
        return face._adopt(model, self._model.encoder.features + inputs, self._columns is None)

    def _workers(self, n_labels: int) -> Workers | None:
        if self.backend not in BACKENDS:
            raise ValueError(f"backend is {self.backend!r}; it must be one of {list(BACKENDS)}.")
        backend = self._recipe().backend(self.backend) if self.backend != "virtual" else "virtual"
        size = min(self._k() * self._n_jobs(), n_labels)
        return BACKENDS[backend](size) if size > 1 else None


class _ChainClassifier(MultiLabelClassifier, _OneChain):
    def conditional_proba(self, X: Any, labels: Any) -> Floats:
        """Each label's probability, if its inputs have the values in the table `labels`."""
        rows, (given, _, _) = self._rows(X), read_labels(labels)
        given = given.reshape(len(given), -1)
        if given.shape != (rows.shape[0], len(self.order_)) or np.isnan(given).any():
            raise ValueError(
                f"labels must hold 0 or 1 for each of {rows.shape[0]} rows and "
                f"{len(self.order_)} labels."
            )
        return self._chain.conditional_proba(self._model.encoder.transform(rows), given)

    def to_text(self, label: int | str) -> str:
        """A label's C4.5 tree, with a line for each branch."""
        number = label_number(label, tuple(self._target_names), len(self.order_))
        if not hasattr(learner := self._fitted_learner(number), "to_text"):
            raise ValueError("only C4.5 trees print as text; other learners are in estimators_.")
        learner.classes_ = self._classes
        return str(learner.to_text())

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the information that all the C4.5 trees gain from features."""
        if not hasattr(self._chain.model(0), "to_text"):
            raise AttributeError("feature_importances_ needs C4.5; see estimators_.")
        return self._by_column(np.sum([self._chain.reliance(each)[0] for each in self.order_], 0))


class BinaryRelevance(_ChainClassifier, method="br"):
    """One classifier for each label, on the features alone.

    Parameters
    ----------
    estimator : a scikit-learn classifier, or a learner's name such as "linear"; None is C4.5.
    n_jobs : workers; the model is the same for any number.
    backend : "threads", "processes", or "virtual" to simulate the workers in one thread.
    threshold : the least score at which a label is predicted, or "pcut", "tuned" or "per_label".
    at_least_one : whether a row with no label gets the one with its highest score.
    """


class ClassifierChain(_ChainClassifier, method="cc"):
    """Each label's classifier also gets all the labels before it in the chain.

    The parameters are those of BinaryRelevance, and:

    order : "random", "frequency", "columns" or None, the labels' numbers or names, or a function
        of (X, Y) that returns those.
    chain_on : train on the earlier classifiers' "predictions", on those of inner "folds", or on
        the "truth" as scikit-learn's chain does. Only the last can use `n_jobs`.
    parents : give each label only so many earlier ones, those that tell most about it.
    beam : how many label sets to follow in search of the most probable; 1 is greedy.
    """

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        if self._n_jobs() < super()._n_jobs():
            message = 'a chain on predictions is sequential; n_jobs needs chain_on="truth".'
            warnings.warn(message, stacklevel=2)
        return super().fit(X, y, sample_weight)

    def _n_jobs(self) -> int:
        return super()._n_jobs() if str(self.chain_on).lower() == "truth" else 1


class ParallelClassifierChain(_ChainClassifier, method="pcc"):
    """A chain built on k workers at once: position i gets max(0, i − k + 1) labels as inputs.

    The parameters are those of ClassifierChain but for `n_jobs`, and:

    k : workers. 1 gives ClassifierChain; as many as there are labels, BinaryRelevance.
    schedule : a label gets the first of the order ("window", which gives the same model
        everywhere), or those that finished first ("eager", which depends on timing).
    """

    k: int = 2


class EnsembleOfBinaryRelevance(MultiLabelClassifier, method="ebr"):
    """EBR: the vote of BinaryRelevance models.

    Parameters
    ----------
    members : how many models vote.
    sample_share, replacement : the size of a member's sample, and whether it may repeat a row.
    feature_share : the share of the columns that a member gets.
    undersample : whether each label learns from equally many rows of either class.
    voting : a label's score is the mean of the members' confidences ("soft") or votes ("hard").
    n_jobs : members built at once, on threads; the model is the same for any number.
    """


class EnsembleOfClassifierChains(MultiLabelClassifier, _UsesLabels, method="ecc"):
    """ECC: the vote of chains, each with its own order. With `undersample`, ECCRU.

    The parameters are EnsembleOfBinaryRelevance's, and `chain_on`, `parents` and `beam`.
    """


class EnsembleOfParallelClassifierChains(MultiLabelClassifier, _UsesLabels, method="epcc"):
    """EPCC: the vote of parallel chains, each with its own order, on `n_jobs` × `k` threads.

    The parameters are EnsembleOfClassifierChains's, and `k` and `schedule`.
    """

    k: int = 2


class ParallelRegressorChain(RegressorMixin, _OneChain, method="prc"):  # type: ignore[misc]
    """A chain of regressors built on k workers at once; k = 1 is the ordinary regressor chain.

    `estimator` is a scikit-learn regressor, by default LinearRegression. The other parameters
    are those of ParallelClassifierChain.
    """

    _task = "regression"

    k: int = 2

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        cells, names = read_numbers(self._y_for(X, y))
        self._fit(X, cells, names, sample_weight)
        self._is_table = cells.ndim == 2
        return self

    def predict(self, X: Any) -> Floats:
        values = self._predict(X).labels
        return values if self._is_table else values[:, 0]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """R² of each target's known values, averaged over the targets."""
        truth, predicted = read_numbers(self._truth_for(X, y))[0], self.predict(X)
        if truth.shape != predicted.shape or not np.isnan(truth).any():
            return float(r2_score(truth, predicted, sample_weight=sample_weight))
        weights = np.ones(len(truth)) if sample_weight is None else np.asarray(sample_weight)
        targets = zip(np.atleast_2d(truth.T), np.atleast_2d(predicted.T), strict=True)
        shares = [
            r2_score(own[known], found[known], sample_weight=weights[known])
            for own, found in targets
            if (known := ~np.isnan(own)).sum() > 1
        ]
        return float(np.mean(shares))

    def _spec(self) -> LearnerSpec:
        is_default = self.estimator is None
        return spec_of(LinearRegression(), self._task) if is_default else super()._spec()
