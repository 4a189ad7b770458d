"""One random forest whose trees each predict all labels, as RF-PCT's do (Kocev et al. 2013)."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator
from sklearn.ensemble import RandomForestRegressor

from pcc_bench.arrays import Matrix
from pcc_bench.chain.model import Prediction
from pcc_bench.errors import InputError
from pcc_bench.learners.base import Learner
from pcc_bench.learners.sklearn_learner import SklearnLearner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Fitted, Method, Model, Size
from pcc_bench.methods.parts import timed


def _feature_share(value: Any) -> Literal["sqrt", "log2"] | float:
    if str(value).lower() in ("sqrt", "log2"):
        return "sqrt" if value.lower() == "sqrt" else "log2"
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= 1:
        raise InputError(f'it is {value!r}; it must be "sqrt", "log2" or a share of at most 1.')
    return float(value)


@dataclass(frozen=True)
class LabelForest:
    means: Model

    def predict(self, X: Matrix) -> Prediction:
        scores = self.means.predict(X).scores
        return Prediction((scores >= 0.5).astype(np.uint8), scores)


class ForestMethod(Method):
    """On 0/1 labels the variance is half the Gini index, so scikit-learn's regressor judges a
    split as its classifier does, in about half the time and memory."""

    title = "Forest"
    takes_learner = False
    uses_prepared_fold = False

    trees: Size = 100
    max_features: Annotated[Any, AfterValidator(_feature_share)] = "sqrt"
    min_leaf: Size = 1

    def learner(self, configured: Learner) -> SklearnLearner:
        forest = RandomForestRegressor(
            self.trees, max_features=self.max_features, min_samples_leaf=self.min_leaf
        )
        return SklearnLearner(forest, "filled")

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        forest, numeric = self.learner(learner).seeded(build.seed), data.Y.astype(float)
        return timed(lambda: LabelForest(forest.fit_all_labels(data.with_labels(numeric))))

    def warm_up(self, data: TrainingSet, learner: Learner, k: int) -> None:
        """It has no kernels."""
