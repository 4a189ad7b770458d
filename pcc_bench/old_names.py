"""Where the classes that a released pickle may name are now.

A pickle holds a module and a class name. Importing `pcc_bench` installs a finder that answers for
the names in this table, so that a plain `pickle.load` works. Entries are never removed.
"""

import functools
import pkgutil
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

# Both sides are below pcc_bench.
MOVED = {
    "data.schema:Schema": "data.schema:ModelSchema",
    "methods.chain:Chain": "chain.model:Chain",
    "methods.chain:Prediction": "chain.model:Prediction",
    "methods.chain:Wiring": "chain.model:LabelInputs",
    "methods.estimator_builder:Estimators": "learners.sklearn_chain:FittedEstimators",
    "methods.estimators.chains:BinaryRelevance": "estimators.chains:BinaryRelevance",
    "methods.estimators.chains:ClassifierChain": "estimators.chains:ClassifierChain",
    "methods.estimators.chains:ParallelClassifierChain": (
        "estimators.chains:ParallelClassifierChain"
    ),
    "methods.estimators.ensembles:EnsembleOfBinaryRelevance": (
        "estimators.ensembles:EnsembleOfBinaryRelevance"
    ),
    "methods.estimators.ensembles:EnsembleOfClassifierChains": (
        "estimators.ensembles:EnsembleOfClassifierChains"
    ),
    "methods.estimators.ensembles:EnsembleOfParallelClassifierChains": (
        "estimators.ensembles:EnsembleOfParallelClassifierChains"
    ),
    "methods.estimators.ensembles:EnsembleOfPrunedSets": (
        "estimators.ensembles:EnsembleOfPrunedSets"
    ),
    "methods.estimators.label_sets:HOMER": "estimators.label_sets:HOMER",
    "methods.estimators.label_sets:LabelPowerset": "estimators.label_sets:LabelPowerset",
    "methods.estimators.label_sets:PrunedSets": "estimators.label_sets:PrunedSets",
    "methods.estimators.label_sets:RAkEL": "estimators.label_sets:RAkEL",
    "methods.estimators.regressor:ParallelRegressorChain": (
        "estimators.regressor:ParallelRegressorChain"
    ),
    "methods.estimators.targets:Targets": "estimators.inputs.targets:Targets",
    "methods.schedule:BuildLog": "chain.plan:BuildLog",
    "methods.tree_builder:Forest": "learners.c45_chain:ChainTrees",
    "tree.coding:Coding": "estimators.inputs.coding:Coding",
    "tree.estimator:C45Classifier": "estimators.c45:C45Classifier",
    "tree.predict:Answers": "tree.predict:ClassWeights",
}

_OLD_MODULES = {f"{__package__}.{old.partition(':')[0]}" for old in MOVED}
_OLD_PACKAGES = {module.rpartition(".")[0] for module in _OLD_MODULES}


def renaming(**new_by_old: str) -> Callable[[Any, dict[str, Any]], None]:
    """A `__setstate__` for a class whose fields had other names in a release."""

    def set_state(self: Any, state: dict[str, Any]) -> None:
        vars(self).update({new_by_old.get(name, name): value for name, value in state.items()})

    return set_state


def install() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _OLD_MODULES and name not in _OLD_PACKAGES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.loader is None:
            spec = ModuleSpec(name, None, is_package=True)
        elif name not in _OLD_MODULES:
            return None
        spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    """Runs the module if it still exists, and lets it answer for the classes that have left."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if self._loader:
            self._loader.exec_module(module)
        vars(module)["__getattr__"] = functools.partial(_moved_class, module.__name__)


def _moved_class(module: str, name: str) -> Any:
    if new := MOVED.get(f"{module.partition('.')[2]}:{name}"):
        return pkgutil.resolve_name(f"{__package__}.{new}")
    raise AttributeError(f"module {module!r} has no attribute {name!r}")
