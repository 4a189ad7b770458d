"""The order of a chain's labels, and the few earlier ones that each may be limited to."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator
from scipy.special import rel_entr

from pcc_bench.arrays import Array, Floats
from pcc_bench.chain.plan import Plan, seeded_order
from pcc_bench.errors import InputError, suggestion
from pcc_bench.features.own_rows import OwnRows
from pcc_bench.learners.scikit.class_path import import_function
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.text import listed

_RULES = ("random", "columns", "frequency")


def _checked(order: Any) -> Any:
    if order is None:
        return "columns"
    if isinstance(order, str) and order.strip().lower() in _RULES:
        return order.strip().lower()
    if isinstance(order, Mapping) and set(order) == {"function"}:
        _function(order)
        return dict(order)
    if callable(order):
        return order
    if np.ndim(order) != 1:
        raise InputError(
            f"it is {order!r}; it must be {', '.join(_RULES)}, a list of labels, or a function, "
            "as in {function: mine.easy_first}."
        )
    labels = [label.item() if isinstance(label, np.generic) else label for label in order]
    if not any(isinstance(label, str) for label in labels):
        _check_permutation(labels, max(len(labels), 1))
    return labels


Order = Annotated[Any, AfterValidator(_checked)]


def order_of(order: Any, data: TrainingSet, seed: int) -> tuple[int, ...]:
    n_labels = data.Y.shape[1]
    if order == "random":
        return seeded_order(n_labels, seed)
    if order == "columns":
        return tuple(range(n_labels))
    if order == "frequency":
        return tuple(np.argsort(-data.means, kind="stable").tolist())
    if not isinstance(order, list):
        X = data.X.table if isinstance(data.X, OwnRows) else data.X
        Y = data.truth.astype(float if data.is_numeric or data.known is not None else np.int64)
        order = list(_function(order)(X.copy(), Y))
    return numbered(order, data.label_names, n_labels)


def numbered(order: list[Any], names: tuple[str, ...], n_labels: int) -> tuple[int, ...]:
    numbers = [label_number(label, names, n_labels) for label in order]
    check_length(numbers, n_labels)
    _check_permutation(numbers, n_labels)
    return tuple(numbers)


def label_number(label: Any, names: tuple[str, ...], n_labels: int) -> int:
    if isinstance(label, str) and label in names:
        return names.index(label)
    if isinstance(label, int | np.integer) and 0 <= label < n_labels:
        return int(label)
    hint = suggestion(str(label), names, f"they are {listed(names)}") if names else "count from 0."
    raise InputError(f"{label!r} is not the name or number of any of the {n_labels} labels; {hint}")


def check_length(order: Any, n_labels: int) -> None:
    if isinstance(order, list) and len(order) != n_labels:
        raise InputError(f"order lists {len(order)} labels, but the data has {n_labels}.")


def most_telling(data: TrainingSet, plan: Plan, count: int) -> Array:
    """By label, then label: the `count` inputs that share the most information with each."""
    allowed = plan.allowed()
    shared = _correlations(data) if data.is_numeric else _mutual_information(data)
    best = np.argsort(np.where(allowed, -shared, np.inf), axis=1, kind="stable")[:, :count]
    parents = np.zeros_like(allowed)
    np.put_along_axis(parents, best, True, axis=1)
    return np.asarray(parents & allowed)


def _mutual_information(data: TrainingSet) -> Floats:
    """Of each pair of labels, over the rows that know both."""
    yes = data.Y.astype(float)
    sides = (1 if data.known is None else data.known) - yes, yes
    weights = 1 if data.weights is None else data.weights[:, None]
    joint = np.array([[(one * weights).T @ other for other in sides] for one in sides])
    joint /= np.maximum(joint.sum(axis=(0, 1)), 1e-300)
    apart = joint.sum(axis=1, keepdims=True) * joint.sum(axis=0, keepdims=True)
    return np.asarray(rel_entr(joint, apart).sum(axis=(0, 1)).round(12))


def _correlations(data: TrainingSet) -> Floats:
    centred = np.nan_to_num(data.truth - data.means)
    units = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    return np.asarray(np.abs(units.T @ units).round(12))


def _check_permutation(numbers: list[Any], n_labels: int) -> None:
    if set(map(type, numbers)) != {int} or sorted(numbers) != list(range(n_labels)):
        raise InputError(
            f"it is {numbers}; an order must hold each label's number once, counting from 0."
        )


def _function(order: Any) -> Any:
    return order if callable(order) else import_function(str(order["function"]))
