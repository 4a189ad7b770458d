"""The parts of a model that are other libraries' objects: storing them, and which are safe."""

import pickle
import pickletools
import pkgutil
import sys
from importlib import import_module
from typing import Any

import pcc_bench

_PLAIN = {
    "numpy.dtype",
    "pcc_bench.learners.naive_bayes.MixedNaiveBayes",
    *(f"builtins.{name}" for name in ("range", "slice", "set", "frozenset", "bytearray")),
    *(f"collections.{name}" for name in ("OrderedDict", "defaultdict", "Counter")),
    *(f"scipy.sparse._{form}.{form}_matrix" for form in ("csr", "csc")),
    *(f"scipy.sparse._{form}.{form}_array" for form in ("csr", "csc")),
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
    if module == "_loss":  # scikit-learn 1.6 calls its compiled losses so
        is_theirs = import_module("sklearn._loss._loss") is sys.modules.get(module)
        return is_theirs and last.startswith(("Cy", "__pyx_unpickle_Cy"))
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


def _foreign_names_in(pickled: bytes) -> list[str]:
    """The classes that a pickle names, for a message. It is only read, and never run."""
    found, texts = [], ["", ""]
    for operation, argument, _ in pickletools.genops(pickled):
        texts = [texts[1], argument] if isinstance(argument, str) else texts
        if operation.name == "STACK_GLOBAL":
            found.append(".".join(texts))
    usual = ("numpy", "scipy", "sklearn", "builtins", "cloudpickle")
    return sorted({name for name in found if not name.startswith(usual)})
