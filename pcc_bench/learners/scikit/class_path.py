"""Make a scikit-learn estimator from the class path and parameters that a config gives."""

import inspect
import pkgutil
from collections.abc import Iterator, Mapping
from typing import Any

from pcc_bench.errors import InputError
from pcc_bench.validation import unknown

_OF_ANY_ESTIMATOR = ("get_params", "set_params")
_OF_A_PREDICTOR = ("fit", "predict", *_OF_ANY_ESTIMATOR)


def build_estimator(
    class_path: str, params: Mapping[str, Any], needs: tuple[str, ...] = _OF_A_PREDICTOR
) -> Any:
    """`{class: ..., params: ...}` in a parameter, or in its lists, becomes an estimator too."""
    estimator_class = import_class(class_path, needs)
    known = inspect.signature(estimator_class).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in known.values())  # as XGBoost does
    arguments, of_parts = {}, {}
    for name, value in params.items():
        if "__" in name and name not in known and not takes_any:  # a step of a pipeline, say
            of_parts[name] = _value(value)
            continue
        if name not in known and not takes_any:
            raise unknown(f"parameter of {class_path}", str(name), list(known))
        is_tuple = isinstance(value, list) and _wants_tuple(estimator_class, known.get(name))
        arguments[name] = tuple(_value(value)) if is_tuple else _value(value)
    try:
        estimator = estimator_class(**arguments)
        if of_parts:
            estimator.set_params(**of_parts)
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()  # scikit-learn itself waits until `fit`
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{class_path} cannot be made from its params: {error!s:.300}") from None
    return estimator


def import_class(class_path: str, needs: tuple[str, ...] = _OF_A_PREDICTOR) -> type:
    found = _imported(class_path, "a class as package.module.Class")
    if not (isinstance(found, type) and all(hasattr(found, name) for name in needs)):
        raise InputError(
            f"{class_path} is not a scikit-learn estimator: a class with {', '.join(needs)}."
        )
    return found


def import_function(path: str) -> Any:
    if not callable(function := _imported(path, "a function as module.function")):
        raise InputError(f"{path} is not a function.")
    return function


def with_parameter(params: Mapping[str, Any], path: str, value: Any) -> dict[str, Any]:
    """`path` is a parameter's name, or leads through nested estimators, as `estimator.C` does."""
    name, _, rest = path.replace("__", ".").partition(".")
    if rest and _names_a_class(nested := params.get(name, {})):
        inner = with_parameter(nested.get("params") or {}, rest.removeprefix("params."), value)
        return {**params, name: {**nested, "params": inner}}
    return {**params, path.replace(".", "__"): value}


def class_paths_in(value: Any) -> Iterator[str]:
    """Of classes, and of functions."""
    if isinstance(value, Mapping) and "class" in value:  # a custom method has other options too
        yield str(value["class"])
    elif isinstance(value, Mapping) and set(value) == {"function"}:
        yield str(value["function"])
    if isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from class_paths_in(item)


def _imported(path: str, wanted: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except (Exception, SystemExit) as error:  # importing runs the user's module
        raise InputError(
            f'cannot import "{path}": {error}. Give {wanted}, in a module that is installed or '
            "lies beside the config."
        ) from error


def _names_a_class(value: Any) -> bool:
    return isinstance(value, Mapping) and "class" in value and set(value) <= {"class", "params"}


def _wants_tuple(estimator_class: type, parameter: inspect.Parameter | None) -> bool:
    """YAML has only lists, and some parameters, such as `feature_range`, refuse one."""
    if parameter is None:
        return False
    allowed = getattr(estimator_class, "_parameter_constraints", {}).get(parameter.name, ())
    types = [each for each in allowed if isinstance(each, type)]
    return isinstance(parameter.default, tuple) or (tuple in types and list not in types)


def _value(value: Any) -> Any:
    if _names_a_class(value):
        # It may be a transformer or a kernel, which does not predict.
        return build_estimator(str(value["class"]), value.get("params") or {}, _OF_ANY_ESTIMATOR)
    return [_value(item) for item in value] if isinstance(value, list) else value
