"""The field's standard baselines that are neither chains nor label sets."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

from pcc_bench.estimators.base import MultiLabelClassifier
from pcc_bench.methods.clr import CLRMethod
from pcc_bench.methods.forest import ForestMethod
from pcc_bench.methods.knn.mlknn import MLkNNMethod


@dataclass(eq=False, repr=False, kw_only=True)
class MLkNN(MultiLabelClassifier):
    """ML-kNN: Bayes' rule on how many of a row's nearest neighbours have each label.

    It scales numeric columns to their training range, and takes nominal columns, gaps and sparse
    matrices as they are.

    Parameters
    ----------
    neighbours : how many; all the other rows if there are fewer.
    smoothing : what is added to every count.
    """

    _method = MLkNNMethod
    estimator: ClassVar[None] = None  # type: ignore[misc]

    neighbours: int = 10
    smoothing: float = 1.0

    def fit(self, X: Any, y: Any = None) -> Self:  # type: ignore[override]
        """It takes no sample_weight, which scikit-learn's tools read from this signature."""
        return super().fit(X, y)


@dataclass(eq=False, repr=False, kw_only=True)
class CalibratedLabelRanking(MultiLabelClassifier):
    """CLR: a classifier for each pair of labels votes, and BinaryRelevance sets the pass mark.

    Parameters
    ----------
    estimator : a scikit-learn classifier; None is C4.5.
    n_jobs : threads; the model is the same for any number.
    """

    _method = CLRMethod

    n_jobs: int | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class MultiLabelForest(MultiLabelClassifier):
    """One random forest, each of whose trees predicts all labels.

    Parameters
    ----------
    trees : how many.
    max_features : the features tried at a node: "sqrt", "log2" or a share.
    min_leaf : the fewest rows in a leaf.
    """

    _method = ForestMethod
    estimator: ClassVar[None] = None  # type: ignore[misc]

    trees: int = 100
    max_features: str | float = "sqrt"
    min_leaf: int = 1
