"""Answers for the classes that pickles of the first two releases name, so `pickle.load` works.

Later releases pickle only public classes and plain data, so this table is complete.
"""

import functools
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import pcc_bench

_CHAINS = "BinaryRelevance ClassifierChain ParallelClassifierChain"
_ENSEMBLES = (
    "EnsembleOfBinaryRelevance EnsembleOfClassifierChains EnsembleOfParallelClassifierChains "
    "EnsembleOfPrunedSets"
)
_LABEL_SETS = "HOMER LabelPowerset PrunedSets RAkEL"
OLD_NAMES = {
    "chain.model": "Chain LabelInputs",
    "chain.plan": "BuildLog",
    "data.schema": "Schema",
    "data.words": "BagOfWords",
    "estimators.baselines": "CalibratedLabelRanking MLkNN MultiLabelForest",
    "estimators.c45": "C45Classifier",
    "estimators.chains": _CHAINS,
    "estimators.ensembles": _ENSEMBLES,
    "estimators.inputs.coding": "Coding",
    "estimators.inputs.datasets": "DatasetCoding",
    "estimators.inputs.own_columns": "OnOwnColumns RowNumbers",
    "estimators.inputs.targets": "Targets",
    "estimators.label_sets": _LABEL_SETS,
    "estimators.regressor": "ParallelRegressorChain",
    "learners.c45_chain": "ChainTrees",
    "learners.multi_output": "MultiOutputModel MultiTargetModel",
    "learners.sklearn_chain": "FittedEstimators",
    "methods.chain": "Chain Wiring",
    "methods.clr": "CalibratedRanking Duels",
    "methods.ensemble": "Ensemble",
    "methods.estimator_builder": "Estimators",
    "methods.estimators.chains": _CHAINS,
    "methods.estimators.ensembles": _ENSEMBLES,
    "methods.estimators.label_sets": _LABEL_SETS,
    "methods.estimators.regressor": "ParallelRegressorChain",
    "methods.estimators.targets": "Targets",
    "methods.forest": "LabelForest",
    "methods.homer": "Homer",
    "methods.knn.distance": "Distance",
    "methods.knn.mlknn": "NeighbourModel",
    "methods.powerset": "Powerset",
    "methods.rakel": "Rakel",
    "methods.regression": "MeanOfChains",
    "methods.schedule": "BuildLog",
    "methods.tree_builder": "Forest",
    "methods.tuning.cuts": "FixedCut",
    "models.trained": "TrainedModel",
    "study.features": "FeatureMaker",
    "tree.coding": "Coding",
    "tree.estimator": "C45Classifier",
    "tree.model": "Tree",
    "tree.predict": "Answers ClassWeights",
}
_OLD_MODULES = {f"pcc_bench.{module}" for module in OLD_NAMES}
_OLD_PACKAGES = {module.rpartition(".")[0] for module in _OLD_MODULES}


class Stored:
    """Stands for an object of an earlier release. It has that one's fields, and does nothing."""

    _items: tuple[Any, ...]  # of a named tuple

    def __new__(cls, *items: Any) -> "Stored":
        stored = super().__new__(cls)
        stored._items = items
        return stored

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)


def old_class(module: str, name: str) -> Any:
    if name not in OLD_NAMES.get(module.removeprefix("pcc_bench."), "").split():
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return getattr(pcc_bench, name, None) or type(name, (Stored,), {})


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
        vars(module)["__getattr__"] = functools.partial(old_class, module.__name__)
