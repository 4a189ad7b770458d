"""The parts of a model that are other libraries' objects: storing them, and which are safe."""

import pickle
import pickletools
import pkgutil
from collections.abc import Iterator
from typing import Any

import numpy as np

import pcc_bench
from pcc_bench.arrays import are_below, require

_PLAIN = {
    "numpy.dtype",
    "pcc_bench.learners.naive_bayes.MixedNaiveBayes",
    *(f"builtins.{name}" for name in ("range", "slice", "set", "frozenset", "bytearray")),
    *(f"collections.{name}" for name in ("OrderedDict", "defaultdict", "Counter")),
}
_NOT_MODELS = {"externals", "datasets", "tests", "_testing", "conftest", "_build_utils"}
_SCORE_FUNCTIONS = ("sklearn.feature_selection.", "sklearn.metrics.")


class UntrustedError(Exception):
    """Its arguments name what a file would build, or call, that is not known to be harmless."""


def check_names(trust: bool, *names: str) -> None:
    if not trust and (unknown := [name for name in names if not _is_known(name)]):
        raise UntrustedError(*unknown)


def _is_known(name: str) -> bool:
    """Our estimators, and scikit-learn's classes. Nothing else is imported to find that out."""
    module, _, last = name.rpartition(".")
    if module == "pcc_bench":
        return hasattr(getattr(pcc_bench, last, None), "get_params")
    if name in _PLAIN:
        return True
    if not name.startswith("sklearn.") or _NOT_MODELS.intersection(name.split(".")):
        return False
    found = pkgutil.resolve_name(f"{module}:{last}")
    is_its_own = getattr(found, "__module__", None) == module
    return is_its_own and (isinstance(found, type) or name.startswith(_SCORE_FUNCTIONS))


def dumps(objects: list[Any]) -> tuple[str, bytes]:
    """With skops or, for what that cannot give back, as a pickle, which only trust will open."""
    import cloudpickle
    import skops.io

    try:
        content = skops.io.dumps(objects)
        skops.io.loads(content, trusted=skops.io.get_untrusted_types(data=content))
    except Exception:  # such as a lambda, or a handle of a compiled library
        return "pickle", cloudpickle.dumps(objects, protocol=5)
    return "skops", content


def loads(how: str, content: bytes, trust: bool) -> Any:
    if how == "pickle":
        if not trust:
            raise UntrustedError(*_foreign_names_in(content) or ["pickled objects"])
        return pickle.loads(content)
    import skops.io

    unusual = skops.io.get_untrusted_types(data=content)
    check_names(trust, *unusual)
    return skops.io.loads(content, trusted=unusual)


def check_trees(value: Any) -> None:
    """scikit-learn walks its trees without checking a bound."""
    for owner, part in _parts(value, None, set()):
        if (name := type(part).__name__) == "Tree" and hasattr(part, "children_left"):
            nodes = part.__getstate__()["nodes"]
            tests, links = nodes["left_child"] != -1, ("left_child", "right_child", "feature")
        elif name == "TreePredictor":
            nodes = part.nodes
            tests, links = nodes["is_leaf"] == 0, ("left", "right", "feature_idx")
        else:
            continue
        left, right, columns = (nodes[link][tests] for link in links)
        require(len(nodes) and (np.minimum(left, right) > np.flatnonzero(tests)).all(), "nodes")
        require(are_below(np.append(left, right), len(nodes)), "nodes")
        require(are_below(columns, getattr(owner, "n_features_in_", 0)), "columns")


def _parts(value: Any, owner: Any, seen: set[int]) -> Iterator[tuple[Any, Any]]:
    """All that can be reached, each with the nearest estimator that holds it."""
    if isinstance(value, str | int | float | type) or id(value) in seen:
        return
    seen.add(id(value))
    yield owner, value
    owner = value if "n_features_in_" in getattr(value, "__dict__", ()) else owner
    if isinstance(value, np.ndarray):
        inner: Any = value.flat if value.dtype == object else ()
    elif isinstance(value, dict | list | tuple):
        inner = value.values() if isinstance(value, dict) else value
    else:
        inner = getattr(value, "__dict__", {}).values()
    for part in inner:
        yield from _parts(part, owner, seen)


def _foreign_names_in(pickled: bytes) -> list[str]:
    """The classes that a pickle names, for a message. It is only read, and never run."""
    found, texts = [], ["", ""]
    for operation, argument, _ in pickletools.genops(pickled):
        texts = [texts[1], argument] if isinstance(argument, str) else texts
        if operation.name == "STACK_GLOBAL":
            found.append(".".join(texts))
    usual = ("numpy", "scipy", "sklearn", "builtins", "cloudpickle")
    return sorted({name for name in found if not name.startswith(usual)})
