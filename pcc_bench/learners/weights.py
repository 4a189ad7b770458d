"""Hand the rows' weights to a scikit-learn estimator."""

from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from pcc_bench.arrays import Floats
from pcc_bench.learners.base import Estimator


def weight_arguments(estimator: Estimator, weights: Floats | None) -> dict[str, Floats]:
    """The keyword arguments of its `fit`. In a pipeline, the last step gets the weights."""
    if weights is None:
        return {}
    if isinstance(estimator, TransformedTargetRegressor):
        return weight_arguments(estimator.regressor, weights)
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return {f"{step}__{name}": own for name, own in weight_arguments(last, weights).items()}
    if not has_fit_parameter(estimator, "sample_weight"):
        raise ValueError(
            f"{type(estimator).__name__} takes no sample_weight. "
            "Choose a learner that does, or leave the weights out."
        )
    return {"sample_weight": weights.copy()}
