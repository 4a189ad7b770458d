"""Ensembles of models that each learn from a sample of the rows."""

from dataclasses import dataclass

from pcc_bench.chain.workers import Threads, Workers
from pcc_bench.estimators.base import MultiLabelClassifier
from pcc_bench.estimators.chain_base import UsesLabels
from pcc_bench.methods.chains import ChainOn, Schedule
from pcc_bench.methods.ensemble import EBRMethod, ECCMethod, EPCCMethod, Voting
from pcc_bench.methods.pruned_sets import EPSMethod, Strategy, Ties


@dataclass(eq=False, repr=False, kw_only=True)
class _Ensemble(MultiLabelClassifier):
    members: int = 10
    sample_share: float = 1.0
    replacement: bool = True
    voting: Voting = "soft"
    threshold: float = 0.5
    n_jobs: int | None = None

    def _workers(self) -> Workers | None:
        size = min(self._n_jobs(), int(self.members)) * self._k()
        return Threads(size) if size > 1 else None


class EnsembleOfBinaryRelevance(_Ensemble):
    """EBR: the vote of BinaryRelevance models.

    Parameters
    ----------
    estimator : a scikit-learn classifier; None is C4.5.
    members : how many models vote.
    sample_share : the size of a member's sample, as a share of the rows.
    replacement : whether a sample may hold a row more than once.
    voting : a label's score is the mean of the members' confidences ("soft") or votes ("hard").
    threshold : the least score at which a label is predicted.
    n_jobs : members built at once, on threads; the model is the same for any number.
    """

    _method = EBRMethod


@dataclass(eq=False, repr=False, kw_only=True)
class EnsembleOfClassifierChains(_Ensemble, UsesLabels):
    """ECC: the vote of chains, each with its own order.

    The parameters are those of EnsembleOfBinaryRelevance, and ClassifierChain's `chain_on`.
    """

    _method = ECCMethod

    chain_on: ChainOn = "predictions"


@dataclass(eq=False, repr=False, kw_only=True)
class EnsembleOfParallelClassifierChains(_Ensemble, UsesLabels):
    """EPCC: the vote of parallel chains, each with its own order, on `n_jobs` × `k` threads.

    The parameters are those of EnsembleOfBinaryRelevance, and ParallelClassifierChain's `k`,
    `schedule` and `chain_on`.
    """

    _method = EPCCMethod

    k: int = 2
    schedule: Schedule = "window"
    chain_on: ChainOn = "predictions"


@dataclass(eq=False, repr=False, kw_only=True)
class EnsembleOfPrunedSets(_Ensemble):
    """EPS: the vote of PrunedSets models, each of which prunes its own sample.

    The parameters are those of PrunedSets and EnsembleOfBinaryRelevance.
    """

    _method = EPSMethod

    p: int = 3
    strategy: Strategy = "a"
    b: int = 2
    ties: Ties = "first"
    sample_share: float = 0.63
    replacement: bool = False
    voting: Voting = "hard"
