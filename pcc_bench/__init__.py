"""Multi-label experiments with parallel classifier chains and a compiled C4.5."""

from importlib import import_module
from typing import TYPE_CHECKING

from pcc_bench import old_names

old_names.install()

_EXPORTS = {
    "data.dataset": ["Dataset"],
    "data.known.fetch": ["DatasetUnavailableError"],
    "data.source": ["DataWarning", "load_dataset"],
    "errors": ["InputError", "RunError"],
    "estimators.baselines": ["CalibratedLabelRanking", "MLkNN", "MultiLabelForest"],
    "estimators.c45": ["C45Classifier"],
    "estimators.chains": ["BinaryRelevance", "ClassifierChain", "ParallelClassifierChain"],
    "estimators.ensembles": [
        "EnsembleOfBinaryRelevance",
        "EnsembleOfClassifierChains",
        "EnsembleOfParallelClassifierChains",
        "EnsembleOfPrunedSets",
    ],
    "estimators.label_sets": ["HOMER", "LabelPowerset", "PrunedSets", "RAkEL"],
    "measures.by_name": ["compute_measures"],
    "estimators.regressor": ["ParallelRegressorChain"],
    "models.file": ["load_model"],
    "models.trained": ["TrainedModel"],
    "store.predictions": ["Predictions"],
    "store.study": ["Study", "load_study"],
}

if TYPE_CHECKING:
    from pcc_bench.data.dataset import Dataset as Dataset
    from pcc_bench.data.known.fetch import DatasetUnavailableError as DatasetUnavailableError
    from pcc_bench.data.source import DataWarning as DataWarning
    from pcc_bench.data.source import load_dataset as load_dataset
    from pcc_bench.errors import InputError as InputError
    from pcc_bench.errors import RunError as RunError
    from pcc_bench.estimators.baselines import CalibratedLabelRanking as CalibratedLabelRanking
    from pcc_bench.estimators.baselines import MLkNN as MLkNN
    from pcc_bench.estimators.baselines import MultiLabelForest as MultiLabelForest
    from pcc_bench.estimators.c45 import C45Classifier as C45Classifier
    from pcc_bench.estimators.chains import BinaryRelevance as BinaryRelevance
    from pcc_bench.estimators.chains import ClassifierChain as ClassifierChain
    from pcc_bench.estimators.chains import ParallelClassifierChain as ParallelClassifierChain
    from pcc_bench.estimators.ensembles import (
        EnsembleOfBinaryRelevance as EnsembleOfBinaryRelevance,
    )
    from pcc_bench.estimators.ensembles import (
        EnsembleOfClassifierChains as EnsembleOfClassifierChains,
    )
    from pcc_bench.estimators.ensembles import (
        EnsembleOfParallelClassifierChains as EnsembleOfParallelClassifierChains,
    )
    from pcc_bench.estimators.ensembles import EnsembleOfPrunedSets as EnsembleOfPrunedSets
    from pcc_bench.estimators.label_sets import HOMER as HOMER
    from pcc_bench.estimators.label_sets import LabelPowerset as LabelPowerset
    from pcc_bench.estimators.label_sets import PrunedSets as PrunedSets
    from pcc_bench.estimators.label_sets import RAkEL as RAkEL
    from pcc_bench.estimators.regressor import ParallelRegressorChain as ParallelRegressorChain
    from pcc_bench.measures.by_name import compute_measures as compute_measures
    from pcc_bench.models.file import load_model as load_model
    from pcc_bench.models.trained import TrainedModel as TrainedModel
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
