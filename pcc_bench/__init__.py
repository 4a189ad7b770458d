"""Multi-label experiments with parallel classifier chains and a compiled C4.5."""

from importlib import import_module
from typing import TYPE_CHECKING

from pcc_bench.migrations import old_names

old_names.install()

_EXPORTS = {
    "data.dataset": ["Dataset"],
    "data.pinned": ["DatasetUnavailableError"],
    "data.source": ["DataWarning", "load_dataset"],
    "errors": ["InputError", "RunError"],
    "estimators.chains": [
        "BinaryRelevance",
        "ClassifierChain",
        "EnsembleOfBinaryRelevance",
        "EnsembleOfClassifierChains",
        "EnsembleOfParallelClassifierChains",
        "ParallelClassifierChain",
        "ParallelRegressorChain",
    ],
    "estimators.learners": ["C45Classifier", "LinearClassifier"],
    "estimators.others": [
        "Blend",
        "CalibratedLabelRanking",
        "EnsembleOfPrunedSets",
        "HOMER",
        "LabelPowerset",
        "MLkNN",
        "MultiLabelForest",
        "PrunedSets",
        "RAkEL",
    ],
    "measures.by_name": ["compute_measures"],
    "model.file": ["load_model"],
    "model.trained": ["TrainedModel"],
    "store.predictions": ["Predictions"],
    "store.study": ["Study", "load_study"],
}

if TYPE_CHECKING:
    __all__: list[str]
    from pcc_bench.data.dataset import Dataset as Dataset
    from pcc_bench.data.pinned import DatasetUnavailableError as DatasetUnavailableError
    from pcc_bench.data.source import DataWarning as DataWarning
    from pcc_bench.data.source import load_dataset as load_dataset
    from pcc_bench.errors import InputError as InputError
    from pcc_bench.errors import RunError as RunError
    from pcc_bench.estimators.chains import BinaryRelevance as BinaryRelevance
    from pcc_bench.estimators.chains import ClassifierChain as ClassifierChain
    from pcc_bench.estimators.chains import EnsembleOfBinaryRelevance as EnsembleOfBinaryRelevance
    from pcc_bench.estimators.chains import EnsembleOfClassifierChains as EnsembleOfClassifierChains
    from pcc_bench.estimators.chains import (
        EnsembleOfParallelClassifierChains as EnsembleOfParallelClassifierChains,
    )
    from pcc_bench.estimators.chains import ParallelClassifierChain as ParallelClassifierChain
    from pcc_bench.estimators.chains import ParallelRegressorChain as ParallelRegressorChain
    from pcc_bench.estimators.learners import C45Classifier as C45Classifier
    from pcc_bench.estimators.learners import LinearClassifier as LinearClassifier
    from pcc_bench.estimators.others import HOMER as HOMER
    from pcc_bench.estimators.others import Blend as Blend
    from pcc_bench.estimators.others import CalibratedLabelRanking as CalibratedLabelRanking
    from pcc_bench.estimators.others import EnsembleOfPrunedSets as EnsembleOfPrunedSets
    from pcc_bench.estimators.others import LabelPowerset as LabelPowerset
    from pcc_bench.estimators.others import MLkNN as MLkNN
    from pcc_bench.estimators.others import MultiLabelForest as MultiLabelForest
    from pcc_bench.estimators.others import PrunedSets as PrunedSets
    from pcc_bench.estimators.others import RAkEL as RAkEL
    from pcc_bench.measures.by_name import compute_measures as compute_measures
    from pcc_bench.model.file import load_model as load_model
    from pcc_bench.model.trained import TrainedModel as TrainedModel
    from pcc_bench.store.predictions import Predictions as Predictions
    from pcc_bench.store.study import Study as Study
    from pcc_bench.store.study import load_study as load_study
else:
    __all__ = sorted(name for names in _EXPORTS.values() for name in names)

    def __getattr__(name: str) -> object:
        """Import on first use, which keeps scikit-learn out of workers and of `pcc --help`."""
        for module, names in _EXPORTS.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
