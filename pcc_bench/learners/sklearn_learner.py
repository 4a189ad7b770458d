"""A scikit-learn classifier or regressor as a learner."""

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import clone, is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.utils import get_tags

from pcc_bench.arrays import Ints
from pcc_bench.learners.base import Classifier, Estimator, Form
from pcc_bench.learners.multi_output import MultiOutputModel
from pcc_bench.learners.sklearn_chain import EstimatorBuilder, warm_up_chain
from pcc_bench.learners.training_set import TrainingSet


class SklearnLearner:
    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator
        self._config = get_config()  # it is local to a thread, and workers need the caller's

    @property
    def form(self) -> Form:
        has_tags = hasattr(self.estimator, "__sklearn_tags__")
        takes_sparse = has_tags and get_tags(self.estimator).input_tags.sparse
        return "sparse allowed" if takes_sparse else "dense"

    def seeded(self, seed: int) -> "SklearnLearner":
        open_states = {
            name: seed
            for name, value in self.estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        }
        return SklearnLearner(clone(self.estimator).set_params(**open_states))

    def prepare(self, data: TrainingSet) -> None:
        self.chain_builder(data)

    def chain_builder(self, data: TrainingSet) -> EstimatorBuilder:
        return data.memo.get(self, lambda: self._new_builder(data))

    def fit_classifier(self, data: TrainingSet, classes: Ints, n_classes: int) -> Classifier:
        with config_context(**self._config):
            return clone(self.estimator).fit(data.encoded, classes)

    def fit_all_labels(self, data: TrainingSet) -> MultiOutputModel:
        # Copies, since later jobs learn from the same fold whatever this estimator does to it.
        estimator = clone(self.estimator)
        estimator.fit(data.encoded.copy(), data.Y.astype(np.int64))
        return MultiOutputModel(estimator, data.n_values, data.Y.shape[1])

    def warm_up(self, data: TrainingSet, *, many_classes: bool = False) -> None:
        warm_up_chain()

    def stand_in(self) -> "SklearnLearner":
        return SklearnLearner(DummyRegressor() if self._is_regressor else DummyClassifier())

    @property
    def _is_regressor(self) -> bool:
        return hasattr(self.estimator, "__sklearn_tags__") and is_regressor(self.estimator)

    def _new_builder(self, data: TrainingSet) -> EstimatorBuilder:
        targets = np.array(data.Y.T, float, order="C") if self._is_regressor else data.targets
        return EstimatorBuilder(data.encoded, data.n_values, targets, self.estimator, self._config)
