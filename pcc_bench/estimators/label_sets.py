"""Methods that learn labels in sets."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pcc_bench.arrays import Bits
from pcc_bench.estimators.base import MultiLabelClassifier
from pcc_bench.methods.homer import HomerMethod
from pcc_bench.methods.powerset import LPMethod, Scoring
from pcc_bench.methods.pruned_sets import PSMethod, Strategy, Ties
from pcc_bench.methods.rakel import RakelMethod


class _PowersetClassifier(MultiLabelClassifier):
    @property
    def label_sets_(self) -> Bits:
        """The label sets that can be predicted, one in each row."""
        return np.array(self._fitted_model().label_sets)


@dataclass(eq=False, repr=False, kw_only=True)
class LabelPowerset(_PowersetClassifier):
    """LP: each distinct set of labels is a class of one classifier, by default C4.5.

    With `scores="winner"`, a predicted label scores its set's probability and any other the rest
    of 1, as in Mulan. By default a label scores the probability of all sets that have it.
    """

    _method = LPMethod

    scores: Scoring = "marginal"


@dataclass(eq=False, repr=False, kw_only=True)
class PrunedSets(_PowersetClassifier):
    """PS: LabelPowerset, after rare label sets have been replaced by frequent subsets.

    Parameters
    ----------
    estimator : a scikit-learn classifier; None is C4.5.
    p : a label set is rare if it occurs this many times or fewer.
    strategy : "a" keeps a rare set's `b` largest frequent subsets; "b" keeps all of those that
        have more than `b` labels.
    ties : of equally good subsets, keep the one seen "first", or the "smallest" 0/1 string.
    """

    _method = PSMethod

    p: int = 3
    strategy: Strategy = "a"
    b: int = 2
    ties: Ties = "first"

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        super().fit(X, y, sample_weight)
        if not self.label_sets_.any():
            message = (
                f"no label is in a set that occurs over {self.p} times; none will be predicted."
            )
            warnings.warn(message, stacklevel=2)
        return self


@dataclass(eq=False, repr=False, kw_only=True)
class RAkEL(MultiLabelClassifier):
    """Random k-labelsets: the vote of LabelPowerset models on small random subsets of the labels.

    Parameters
    ----------
    estimator : a scikit-learn classifier; None is C4.5.
    set_size : labels in each subset.
    sets : how many subsets; None is twice the number of labels.
    disjoint : whether the subsets partition the labels instead of overlapping.
    threshold : a label is predicted if its share of the votes is above this.
    inclusive : whether a share equal to the threshold is enough.
    n_jobs : subsets learnt at once, on threads; the model is the same for any number.
    """

    _method = RakelMethod

    set_size: int = 3
    sets: int | None = None
    disjoint: bool = False
    threshold: float = 0.5
    inclusive: bool = False
    n_jobs: int | None = None

    @property
    def subsets_(self) -> list[list[int]]:
        """The labels of each member."""
        return [list(subset) for subset in self._fitted_model().subsets]


@dataclass(eq=False, repr=False, kw_only=True)
class HOMER(MultiLabelClassifier):
    """A hierarchy of BinaryRelevance models over groups of labels that occur together.

    Parameters
    ----------
    estimator : a scikit-learn classifier; None is C4.5.
    clusters : the groups into which balanced k-means divides the labels of each node.
    """

    _method = HomerMethod

    clusters: int = 3
