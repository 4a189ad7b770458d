from .data.dataset import Dataset as Dataset
from .data.pinned import DatasetUnavailableError as DatasetUnavailableError
from .data.source import load_dataset as load_dataset
from .errors import DataWarning as DataWarning
from .errors import InputError as InputError
from .errors import RunError as RunError
from .estimators.chains import BinaryRelevance as BinaryRelevance
from .estimators.chains import ClassifierChain as ClassifierChain
from .estimators.chains import EnsembleOfBinaryRelevance as EnsembleOfBinaryRelevance
from .estimators.chains import EnsembleOfClassifierChains as EnsembleOfClassifierChains
from .estimators.chains import (
    EnsembleOfParallelClassifierChains as EnsembleOfParallelClassifierChains,
)
from .estimators.chains import ParallelClassifierChain as ParallelClassifierChain
from .estimators.chains import ParallelRegressorChain as ParallelRegressorChain
from .estimators.learners import C45Classifier as C45Classifier
from .estimators.learners import LinearClassifier as LinearClassifier
from .estimators.others import HOMER as HOMER
from .estimators.others import Blend as Blend
from .estimators.others import CalibratedLabelRanking as CalibratedLabelRanking
from .estimators.others import EnsembleOfPrunedSets as EnsembleOfPrunedSets
from .estimators.others import LabelPowerset as LabelPowerset
from .estimators.others import MLkNN as MLkNN
from .estimators.others import MultiLabelForest as MultiLabelForest
from .estimators.others import PrunedSets as PrunedSets
from .estimators.others import RAkEL as RAkEL
from .measures.by_name import compute_measures as compute_measures
from .model.file import load_model as load_model
from .model.trained import TrainedModel as TrainedModel
from .store.predictions import Predictions as Predictions
from .store.study import Study as Study
from .store.study import load_study as load_study
