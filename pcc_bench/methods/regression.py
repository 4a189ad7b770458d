"""ST, RC, PRC and ERC: the chains, on numeric targets (Spyromitros-Xioufis et al. 2016)."""

from dataclasses import dataclass, replace

from pcc_bench.arrays import Matrix
from pcc_bench.chain.model import Prediction
from pcc_bench.learners.base import Learner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Fitted, Model, Share, Size
from pcc_bench.methods.chains import BRMethod, CCMethod, Chained, PCCMethod
from pcc_bench.methods.ensemble import ECCMethod
from pcc_bench.methods.parts import MethodOfParts


class STMethod(BRMethod):
    title = "ST"


class RCMethod(CCMethod):
    title = "RC"


class PRCMethod(PCCMethod):
    title = "PRC"


@dataclass(frozen=True)
class MeanOfChains:
    ensemble: Model

    def predict(self, X: Matrix) -> Prediction:
        means = self.ensemble.predict(X).scores
        return Prediction(means, means)


class ERCMethod(Chained, MethodOfParts):
    """ECC without its vote."""

    title = "ERC"
    uses_prepared_fold = False

    members: Size = 10
    sample_share: Share = 1.0
    replacement: bool = True

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        fitted = ECCMethod(**self.options).fit(data, learner, build)
        return replace(fitted, model=MeanOfChains(fitted.model))
