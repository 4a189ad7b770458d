"""One random forest whose trees each predict all labels, as RF-PCT's do (Kocev et al. 2013)."""

from typing import Annotated, Any

from pydantic import AfterValidator

from pcc_bench.errors import InputError
from pcc_bench.features.encoder import Form
from pcc_bench.learners.base import Learner
from pcc_bench.learners.forest import LabelForest
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Fitted, Method, Size, few_rows, timed


def _feature_share(value: Any) -> str | float:
    if (rule := str(value).lower()) in ("sqrt", "log2"):
        return rule
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= 1:
        raise InputError(f'it is {value!r}; it must be "sqrt", "log2" or a share of at most 1.')
    return float(value)


class _Indicators(Learner):
    form = Form("indicators", "sparse")


class ForestMethod(Method):
    title = "Forest"
    takes_learner = False
    uses_prepared_fold = False
    takes_unknown = True

    trees: Size = 100
    max_features: Annotated[Any, AfterValidator(_feature_share)] = "sqrt"
    min_leaf: Size = 1

    def learner(self, configured: Learner) -> Learner:
        return _Indicators()

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        params = {"max_features": self.max_features, "min_samples_leaf": self.min_leaf}
        return timed(LabelForest.fit, data, self.trees, build.seed, params)

    def warm_up(self, data: TrainingSet, learner: Learner, k: int) -> None:
        LabelForest.fit(sample := few_rows(data), 1, 0, {}).predict(sample.X)
