"""What a method may ask of a learner. Nothing outside this folder knows which kind it has."""

from typing import Any, Literal, Protocol, TypeAlias

from pcc_bench.arrays import Ints, Matrix
from pcc_bench.chain.assignment import Builder
from pcc_bench.chain.workers import Threads
from pcc_bench.learners.encoding import encode_features
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.tree.model import Tree

Estimator: TypeAlias = Any  # scikit-learn ships no type information
# Has `predict` and perhaps `predict_proba`, which take what `features_for` returns.
Classifier: TypeAlias = Any
Form = Literal["as stored", "sparse allowed", "sparse with gaps", "dense"]


class Learner(Protocol):
    @property
    def form(self) -> Form:
        """The storage of the features that it takes. Learners of one form prepare a fold alike."""

    def gives_probabilities(self) -> bool: ...

    def selects_columns(self) -> bool:
        """Whether it picks columns by position or name."""

    def seeded(self, seed: int) -> "Learner":
        """A copy in which all that is random, and was left open, follows from the seed."""

    def prepare(self, data: TrainingSet, threads: Threads | None = None) -> None:
        """Do now the work that all models of these rows share, which the first would do."""

    def chain_builder(self, data: TrainingSet) -> Builder:
        """The same object for the same data, so that a pool need not load it again."""

    def fit_classifier(self, data: TrainingSet, classes: Ints, n_classes: int) -> Classifier:
        """Learn a class from 0 to `n_classes` − 1 for each row."""

    def warm_up(self, data: TrainingSet, *, most_classes: int = 0) -> None:
        """Compile or load what fitting on this data needs, so that no clock sees it.

        `most_classes` bounds the classes in calls to `fit_classifier`; 0 if there are none.
        """

    def stand_in(self) -> "Learner":
        """A learner that runs the same code of ours, and takes no time on a few rows."""


def features_for(classifier: Classifier, X: Matrix, n_values: Ints) -> Matrix:
    """`X` as the result of `fit_classifier` takes it."""
    return X if isinstance(classifier, Tree) else encode_features(X, n_values)
