"""Every method by its name in a config. Its module is imported when it is first asked for."""

import pkgutil
from typing import cast

from pcc_bench.data.dataset import Task
from pcc_bench.errors import InputError
from pcc_bench.methods.base import Method
from pcc_bench.validation import one_of

METHODS = {
    "br": "chains:BRMethod",
    "cc": "chains:CCMethod",
    "pcc": "chains:PCCMethod",
    "ebr": "ensemble:EBRMethod",
    "ecc": "ensemble:ECCMethod",
    "epcc": "ensemble:EPCCMethod",
    "lp": "label_sets.powerset:LPMethod",
    "ps": "label_sets.pruned_sets:PSMethod",
    "eps": "label_sets.pruned_sets:EPSMethod",
    "rakel": "label_sets.rakel:RakelMethod",
    "homer": "homer:HomerMethod",
    "mlknn": "knn.mlknn:MLkNNMethod",
    "clr": "clr:CLRMethod",
    "forest": "forest:ForestMethod",
    "blend": "blend:BlendMethod",
    "custom": "custom:CustomMethod",
}
REGRESSION_METHODS = {
    "st": "chains:STMethod",
    "rc": "chains:RCMethod",
    "prc": "chains:PRCMethod",
    "erc": "ensemble:ERCMethod",
    "custom": METHODS["custom"],
}
DEFAULT_METHODS = {"classification": ("br", "cc", "pcc"), "regression": ("st", "rc", "prc")}


def method_kind(word: object, task: Task) -> str:
    """The catalog's name for what a config calls `word`."""
    known, name = REGRESSION_METHODS if task == "regression" else METHODS, str(word).lower()
    if name in REGRESSION_METHODS and name not in known:
        raise InputError(f'{name} predicts numeric targets; it needs "task: regression".')
    if name in METHODS and name not in known:
        raise InputError(
            f"{name} predicts labels, and the task is regression; use {', '.join(known)}."
        )
    return one_of("method", word, known)


def method_class(kind: str) -> type[Method]:
    path = (METHODS | REGRESSION_METHODS)[kind]
    return cast(type[Method], pkgutil.resolve_name(f"{__package__}.{path}"))
