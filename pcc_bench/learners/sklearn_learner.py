"""A scikit-learn classifier or regressor as a learner."""

import numpy as np
from scipy import sparse
from sklearn import config_context, get_config
from sklearn.base import clone, is_regressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.utils import get_tags

from pcc_bench.arrays import Ints, Matrix
from pcc_bench.chain.workers import Threads
from pcc_bench.learners.base import Classifier, Estimator, Form
from pcc_bench.learners.inspection import selects_columns, weight_arguments
from pcc_bench.learners.multi_output import MultiOutputModel, MultiTargetModel
from pcc_bench.learners.presets import Preprocessing
from pcc_bench.learners.sklearn_chain import EstimatorBuilder, warm_up_chain
from pcc_bench.learners.training_set import TrainingSet


class SklearnLearner:
    """The preprocessing is learnt once for a training set, and serves all of its models."""

    def __init__(self, estimator: Estimator, preprocessing: Preprocessing = "none") -> None:
        self.estimator, self._preprocessing = estimator, preprocessing
        self._config = get_config()  # it is local to a thread, and workers need the caller's

    @property
    def form(self) -> Form:
        has_tags = hasattr(self.estimator, "__sklearn_tags__")
        if not (has_tags and get_tags(self.estimator).input_tags.sparse):
            return "dense"
        return "sparse allowed" if self._preprocessing == "none" else "sparse with gaps"

    def gives_probabilities(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    def selects_columns(self) -> bool:
        return selects_columns(self.estimator)

    def seeded(self, seed: int) -> "SklearnLearner":
        open_states = {
            name: seed
            for name, value in self.estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        }
        return SklearnLearner(clone(self.estimator).set_params(**open_states), self._preprocessing)

    def prepare(self, data: TrainingSet, threads: Threads | None = None) -> None:
        self.chain_builder(data)

    def chain_builder(self, data: TrainingSet) -> EstimatorBuilder:
        return data.memo.get(self, lambda: self._new_builder(data))

    def fit_classifier(self, data: TrainingSet, classes: Ints, n_classes: int) -> Classifier:
        X, transformer = self._features(data)
        weights = weight_arguments(self.estimator, data.weights)
        with config_context(**self._config):
            return _after(transformer, clone(self.estimator).fit(X, classes, **weights))

    def fit_all_labels(self, data: TrainingSet) -> MultiOutputModel:
        # Copies, since later jobs learn from the same fold whatever this estimator does to it.
        (X, transformer), estimator = self._features(data), clone(self.estimator)
        is_numeric = data.Y.dtype.kind == "f"
        Y = data.Y.astype(float if is_numeric else np.int64)
        weights = weight_arguments(estimator, data.weights)
        estimator.fit(X.copy(), Y[:, 0] if is_numeric and Y.shape[1] == 1 else Y, **weights)
        model = MultiTargetModel if is_numeric else MultiOutputModel
        return model(_after(transformer, estimator), data.n_values, data.Y.shape[1])

    def warm_up(self, data: TrainingSet, *, most_classes: int = 0) -> None:
        warm_up_chain()

    def stand_in(self) -> "SklearnLearner":
        return SklearnLearner(DummyRegressor() if self._is_regressor else DummyClassifier())

    @property
    def _is_regressor(self) -> bool:
        return hasattr(self.estimator, "__sklearn_tags__") and is_regressor(self.estimator)

    def _new_builder(self, data: TrainingSet) -> EstimatorBuilder:
        (X, transformer), estimator = self._features(data), self.estimator
        targets = np.array(data.Y.T, float, order="C") if self._is_regressor else data.targets
        if self._is_regressor and self._preprocessing == "scaled":
            # Targets have any scale, both as the output and as a chain's further inputs.
            inputs = MaxAbsScaler() if sparse.issparse(X) else StandardScaler()
            estimator = TransformedTargetRegressor(
                make_pipeline(inputs, estimator), transformer=StandardScaler(), check_inverse=False
            )
        return EstimatorBuilder(
            X, data.n_values, targets, estimator, self._config, transformer, data.weights
        )

    def _features(self, data: TrainingSet) -> tuple[Matrix, Estimator | None]:
        """What the estimator learns from, and the fitted transformer that makes it."""
        if self._preprocessing == "none":
            return data.encoded, None
        return data.feature_memo.get(self._preprocessing, lambda: self._preprocess(data.encoded))

    def _preprocess(self, X: Matrix) -> tuple[Matrix, Estimator]:
        steps = [SimpleImputer(strategy="median", keep_empty_features=True)]
        if self._preprocessing == "scaled":
            steps.append(MaxAbsScaler() if sparse.issparse(X) else StandardScaler())
        transformer = make_pipeline(*steps)
        X = transformer.fit_transform(X)
        return X.tocsr() if sparse.issparse(X) else X, transformer


def _after(transformer: Estimator | None, fitted: Estimator) -> Estimator:
    return fitted if transformer is None else make_pipeline(transformer, fitted)
