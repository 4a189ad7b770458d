"""What every method is: its typed options, what it needs, and how it is fitted."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Annotated, Any, ClassVar, NamedTuple, Protocol, Self, cast

import numpy as np
from pydantic import Field

from pcc_bench.arrays import Matrix, Prediction
from pcc_bench.chain.plan import BuildLog
from pcc_bench.chain.workers import VirtualClock, Workers
from pcc_bench.errors import InputError
from pcc_bench.features.encoder import Encoder
from pcc_bench.learners.base import Learner
from pcc_bench.learners.spec import LearnerSpec
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.system.clocks import cpu_clock
from pcc_bench.validation import Checked, Real, Whole

Count = Annotated[Whole, Field(ge=0)]
Size = Annotated[Whole, Field(ge=1, le=100_000)]
Share = Annotated[Real, Field(gt=0, le=1)]
Threshold = Annotated[Real, Field(ge=0, le=1)]

_WARM_UP_ROWS = 32


class Predictor(Protocol):
    def predict(self, X: Matrix) -> Prediction: ...


@dataclass(frozen=True, eq=False)
class Model:
    """A predictor with the encoder of its features, so that it predicts the rows of a Table."""

    encoder: Encoder
    predictor: Any

    def predict(self, table: Matrix) -> Prediction:
        return cast(Predictor, self.predictor).predict(self.encoder.transform(table))


class Build(NamedTuple):
    """What a fit is given besides its data and learner."""

    k: int = 1
    seed: int = 0
    workers: Workers | None = None  # None: in the calling thread
    finish_order: Sequence[int] | None = None  # replays an eager build: its logs', end to end


@dataclass(frozen=True)
class Fitted:
    model: Any  # a Predictor, or a part of one
    ideal_s: float
    logs: tuple[BuildLog, ...] = ()  # one for each chain, in an ensemble by member
    chosen: dict[str, Any] = field(default_factory=dict)  # by tuning, as JSON can hold it

    def predict(self, X: Matrix) -> Prediction:
        return cast(Predictor, self.model).predict(X)


def timed(fit: Callable[..., Any], *arguments: Any) -> Fitted:
    """Fit a model that needs one worker, so that its ideal time is its CPU time."""
    started = cpu_clock()
    return Fitted(fit(*arguments), cpu_clock() - started)


class Method(Checked):
    """A subclass's fields are its options, and its class variables say what it needs."""

    title: ClassVar[str]
    takes_learner: ClassVar[bool] = True
    # False if it prepares what it needs itself, as part of its build.
    uses_prepared_fold: ClassVar[bool] = True
    many_classes: ClassVar[bool] = False
    takes_unknown: ClassVar[bool] = False  # whether it can leave unknown labels out
    needs_both_classes: ClassVar[bool] = False  # True if a label that never varies may fail it

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        raise NotImplementedError

    @property
    def name(self) -> str:
        """What it is called unless the config names it; k is not part of this."""
        return self.title

    @property
    def options(self) -> dict[str, Any]:
        """As plain data, with the defaults filled in."""
        return self.model_dump(by_alias=True)

    @property
    def recipes(self) -> list[Any]:
        """Those of the other methods that it is made of."""
        return []

    @property
    def takes_k(self) -> bool:
        return self.workers_wanted(2) > 1

    def workers_wanted(self, k: int) -> int:
        return 1

    def backend(self, configured: str) -> str:
        """The kind of worker that it runs on, if it has several."""
        return configured

    def depends_on_timing(self, k: int) -> bool:
        return False

    def repeatable(self) -> Self:
        """The nearest method whose model does not depend on timing."""
        return self

    def revision(self, learner: Learner) -> int:
        """It rises when a result is corrected, so that stored jobs are run again."""
        return 0

    def check_learner(self, spec: LearnerSpec) -> None:
        """Raise an InputError if the options do not suit the learner, or its task."""

    def given_learner(self, spec: LearnerSpec, *, is_own: bool) -> Self:
        """The method for this learner, which its own entry gives, or else the whole config."""
        if is_own and not self.takes_learner:
            raise InputError(f'{self.name} takes no "learner"; remove it.')
        return self

    def learner(self, configured: Learner) -> Learner:
        """The learner that `fit` is to be given."""
        return configured

    def check_label_count(self, n_labels: int) -> None:
        """Raise an InputError if the options do not suit so many labels."""

    def check_label_names(self, names: tuple[str, ...]) -> None:
        """Raise an InputError if the options name other labels."""

    def never_predicted(self, predictor: Predictor) -> list[int]:
        """The labels that this fitted model has no way to predict."""
        return []

    def most_classes(self, data: TrainingSet) -> int:
        """A bound on the classes of one classifier; 0 if it builds only chains."""
        return len(data.Y) if self.many_classes else 0

    def warm_up(self, data: TrainingSet, learner: Learner, k: int) -> None:
        """Import and compile all that a fit needs, so that no clock sees it."""
        learner.warm_up(data, most_classes=self.most_classes(data))
        sample = few_rows(data)
        build = Build(k, workers=VirtualClock(self.workers_wanted(k)))
        with contextlib.suppress(ValueError):  # so few rows may not suit the method
            self.fit(sample, learner.stand_in(), build).predict(sample.X)


class ParallelMethod(Method):
    """Its parts do not wait for each other, so k workers give the one-worker model."""

    parallel: bool = False

    def workers_wanted(self, k: int) -> int:
        return k if self.parallel else 1


def few_rows(data: TrainingSet) -> TrainingSet:
    return data.take(np.arange(min(_WARM_UP_ROWS, len(data.Y))))


def parts_in(model: Any) -> Iterator[Any]:
    """A fitted model, and all that it is made of, from the outside in."""
    if isinstance(model, list):
        for member in model:
            yield from parts_in(member)
    elif is_dataclass(model):
        yield model
        yield from parts_in([getattr(model, each.name) for each in fields(model)])
