"""BR, CC and PCC. docs/python-api.md describes the parameters that all estimators share."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import clone

from pcc_bench.arrays import Floats
from pcc_bench.estimators.base import MultiLabelClassifier
from pcc_bench.estimators.chain_base import ChainEstimator, Order
from pcc_bench.learners.base import Estimator
from pcc_bench.learners.importance import feature_importances
from pcc_bench.learners.sklearn_chain import FittedEstimators
from pcc_bench.methods.chains import BRMethod, CCMethod, ChainOn, PCCMethod, Schedule


class _ChainClassifier(MultiLabelClassifier, ChainEstimator):
    def to_text(self, label: int | str) -> str:
        """A label's C4.5 tree, with a line for each branch."""
        models, number = self._fitted_model().models, self._label_number(label)
        tree, names = models.tree(number), self._coding.names + self._target_names
        categories = self._coding.categories + [None] * len(self._target_names)
        return str(tree.to_text(names, categories, self._targets.classes.tolist()))

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the information that all the C4.5 trees gain from features."""
        chain = self._fitted_model()
        if not self._has_trees():
            raise AttributeError(
                "feature_importances_ needs C4.5; other learners are in estimators_."
            )
        return feature_importances(chain)

    def _fitted_learner(self, label: int) -> Estimator:
        if not self._has_trees():
            return super()._fitted_learner(label)
        chain, names = self._fitted_model(), self._target_names
        inputs = {number: names[number] for number in chain.inputs(label)}
        return clone(self._estimator())._adopt(chain.model(label), self._coding, inputs)

    def _has_trees(self) -> bool:
        return not isinstance(self._fitted_model().models, FittedEstimators)


@dataclass(eq=False, repr=False, kw_only=True)
class BinaryRelevance(_ChainClassifier):
    """One classifier for each label, on the features alone.

    Parameters
    ----------
    estimator : a scikit-learn classifier; None is C4.5.
    n_jobs : workers; the model is the same for any number.
    backend : "threads", "processes", or "virtual" to simulate the workers in one thread.
    """

    _method = BRMethod

    n_jobs: int | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class ClassifierChain(_ChainClassifier):
    """Each label's classifier also gets all the labels before it in the chain.

    Parameters
    ----------
    estimator : a scikit-learn classifier; None is C4.5.
    order : "random", None for the order of the columns, or the labels' numbers or names.
    chain_on : train on the earlier classifiers' "predictions", or on the "truth" as
        scikit-learn's chain does.
    n_jobs : workers for a chain on the truth; the model is the same for any number.
    backend : "threads", "processes", or "virtual" to simulate the workers in one thread.
    """

    _method = CCMethod

    order: Order = "random"
    chain_on: ChainOn = "predictions"
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        if self._n_jobs() < super()._n_jobs():
            message = 'a chain on predictions is sequential; n_jobs needs chain_on="truth".'
            warnings.warn(message, stacklevel=2)
        return super().fit(X, y, sample_weight)

    def _n_jobs(self) -> int:
        return super()._n_jobs() if str(self.chain_on).lower() == "truth" else 1


@dataclass(eq=False, repr=False, kw_only=True)
class ParallelClassifierChain(_ChainClassifier):
    """A chain built on k workers at once: position i gets max(0, i − k + 1) labels as inputs.

    Parameters
    ----------
    estimator : a scikit-learn classifier; None is C4.5.
    k : workers. 1 gives ClassifierChain; as many as there are labels, BinaryRelevance.
    schedule : a label gets those that finished first ("eager", which depends on timing), or the
        first of the order ("window", which gives the same model everywhere).
    order : "random", None for the order of the columns, or the labels' numbers or names.
    chain_on : train on the earlier classifiers' "predictions", or on the "truth".
    backend : "threads", "processes", or "virtual" to simulate the workers in one thread.
    """

    _method = PCCMethod

    k: int = 2
    schedule: Schedule = "window"
    order: Order = "random"
    chain_on: ChainOn = "predictions"
