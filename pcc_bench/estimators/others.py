"""The estimators of the methods that are not chains."""

import warnings
from typing import Any, Self

import numpy as np

from pcc_bench.arrays import Bits
from pcc_bench.config.methods import method_entry
from pcc_bench.estimators.base import MethodEstimator, MultiLabelClassifier
from pcc_bench.learners.spec import DEFAULT_LEARNERS
from pcc_bench.methods.base import parts_in
from pcc_bench.methods.recipe import Recipe


class _OfLabelSets(MultiLabelClassifier):
    @property
    def label_sets_(self) -> Bits:
        """The label sets that can be predicted, one in each row."""
        return np.array(_first(self._predictor, "label_sets"))


class LabelPowerset(_OfLabelSets, method="lp"):
    """LP: each distinct set of labels is a class of one classifier, by default C4.5.

    With `scores="winner"`, a predicted label scores its set's probability and any other the rest
    of 1, as in Mulan. By default a label scores the probability of all sets that have it.
    """


class PrunedSets(_OfLabelSets, method="ps"):
    """PS: LabelPowerset, after rare label sets have been replaced by frequent subsets.

    Parameters
    ----------
    p : a label set is rare if it occurs this many times or fewer.
    strategy : "a" keeps a rare set's `b` largest frequent subsets; "b" keeps all of those that
        have more than `b` labels.
    ties : of equally good subsets, keep the one seen "first", or the "smallest" 0/1 string.
    """

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        super().fit(X, y, sample_weight)
        if not self.label_sets_.any():
            cause = f"no label is in a set that occurs over {self.p} times"
            warnings.warn(f"{cause}; none will be predicted.", stacklevel=2)
        return self


class EnsembleOfPrunedSets(MultiLabelClassifier, method="eps"):
    """EPS: the vote of PrunedSets models, each of which prunes its own sample.

    The parameters are those of PrunedSets, and `members`, `sample_share`, `replacement`, `voting`
    and `n_jobs` as in EnsembleOfBinaryRelevance.
    """


class RAkEL(MultiLabelClassifier, method="rakel"):
    """Random k-labelsets: the vote of LabelPowerset models on small random subsets of the labels.

    Parameters
    ----------
    set_size : labels in each subset.
    sets : how many subsets, if they can cover all labels; None is twice the number of labels.
    disjoint : whether the subsets partition the labels instead of overlapping.
    threshold : a label is predicted if its share of the votes is above this.
    inclusive : whether a share equal to the threshold is enough.
    n_jobs : subsets learnt at once, on threads; the model is the same for any number.
    """

    @property
    def subsets_(self) -> list[list[int]]:
        """The labels of each member."""
        return [list(subset) for subset in _first(self._predictor, "subsets")]


class HOMER(MultiLabelClassifier, method="homer"):
    """A hierarchy of BinaryRelevance models over groups of labels that occur together.

    Balanced k-means divides the labels of each node into `clusters` groups.
    """


class MLkNN(MultiLabelClassifier, method="mlknn"):
    """ML-kNN: Bayes' rule on how many of a row's nearest `neighbours` have each label.

    `smoothing` is added to every count. It scales numeric columns to their training range, and
    takes nominal columns and missing values as they are.
    """

    def fit(self, X: Any, y: Any = None) -> Self:  # type: ignore[override]
        """It takes no sample_weight, which scikit-learn's tools read from this signature."""
        return super().fit(X, y)


class CalibratedLabelRanking(MultiLabelClassifier, method="clr"):
    """CLR: a classifier for each pair of labels votes, and BinaryRelevance sets the pass mark."""


class MultiLabelForest(MultiLabelClassifier, method="forest"):
    """One random forest, each of whose trees predicts all labels.

    Parameters
    ----------
    trees : how many.
    max_features : the features tried at a node: "sqrt", "log2" or a share.
    min_leaf : the fewest rows in a leaf.
    """


class Blend(MultiLabelClassifier, method="blend"):
    """The mean of several methods' scores; by default a forest, ECC and linear BR.

    Parameters
    ----------
    of : the members: estimators of this package, or entries as in a config's `methods`.
    threshold : the least score at which a label is predicted, or "pcut", "tuned" or "per_label".
    n_jobs : members built at once, on threads; the model is the same for any number.
    """

    def _options(self) -> dict[str, Any]:
        return super()._options() | {"of": self.of and [_member(each) for each in self.of]}


def _member(given: Any) -> Recipe:
    if isinstance(given, MethodEstimator):
        if given._categorical() is not None:
            raise ValueError("the members share one table; give categorical_features to the Blend.")
        return given._recipe()
    if not isinstance(given, str | dict):
        raise ValueError(f"of has {given!r}; a member is an estimator of pcc_bench, or an entry.")
    entry = method_entry(given, "classification", "sklearn")
    return entry.member(DEFAULT_LEARNERS["classification"])


def _first(predictor: Any, name: str) -> Any:
    """Through any threshold."""
    return next(getattr(part, name) for part in parts_in(predictor) if hasattr(part, name))
