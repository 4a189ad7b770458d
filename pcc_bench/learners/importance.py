"""How much the models of a fitted chain rely on each of their inputs."""

import numpy as np

from pcc_bench.arrays import Floats
from pcc_bench.chain.model import Chain
from pcc_bench.learners.base import Estimator
from pcc_bench.tree.importance import information_gains
from pcc_bench.tree.model import Tree


def feature_importances(chain: Chain) -> Floats:
    """Each feature's share of the information that a chain's C4.5 trees gain from features."""
    width = chain.n_features + len(chain.order)
    gains = sum(information_gains(chain.model(label), width) for label in chain.order)
    return shares(np.asarray(gains)[: chain.n_features])


def label_importances(chain: Chain) -> Floats:
    """Row i has each label's share of all that label i's model relies on, features included."""
    n_labels = len(chain.order)
    table = np.zeros((n_labels, n_labels))
    for label in chain.order:
        model, inputs = chain.model(label), list(chain.inputs(label))
        if isinstance(model, Tree):
            gains = information_gains(model, chain.n_features + n_labels)
            table[label] = shares(gains)[chain.n_features :]
        elif inputs:
            table[label, inputs] = _shares_of_last(model, len(inputs))
    return table


def shares(values: Floats) -> Floats:
    return values / (values.sum() or 1)


def _shares_of_last(estimator: Estimator, n_columns: int) -> Floats:
    from sklearn.dummy import DummyClassifier

    if isinstance(estimator, DummyClassifier):  # the label has one value in the training rows
        return np.zeros(n_columns)
    return shares(_weights(getattr(estimator, "rest_", estimator)))[-n_columns:]


def _weights(estimator: Estimator) -> Floats:
    """By input column: a forest's importances, or the sizes of a linear model's coefficients."""
    estimator = getattr(estimator, "regressor_", getattr(estimator, "best_estimator_", estimator))
    if hasattr(estimator, "steps"):
        weights = _weights(estimator[-1])
        return weights if len(estimator) == 1 else _before(estimator[:-1], weights)
    if hasattr(estimator, "feature_importances_"):
        return np.asarray(estimator.feature_importances_)
    if hasattr(estimator, "coef_"):
        size = abs(estimator.coef_)
        return np.asarray(size.toarray() if hasattr(size, "toarray") else size).ravel()
    raise AttributeError(
        f"{type(estimator).__name__} does not tell how much it relies on each input: it has "
        "neither feature_importances_ nor coef_."
    )


def _before(steps: Estimator, weights: Floats) -> Floats:
    """Trace the columns back through a pipeline's steps, which may drop some and add others."""
    names = getattr(steps, "feature_names_in_", [f"x{j}" for j in range(steps.n_features_in_)])
    by_name = dict(zip(steps.get_feature_names_out(names), weights, strict=True))
    if by_name.keys().isdisjoint(names):
        raise AttributeError("the learner's pipeline mixes its inputs, so none can be traced.")
    kept = [by_name.pop(name, 0.0) for name in names]
    return np.array([sum(by_name.values()), *kept])  # the added columns count towards the whole
