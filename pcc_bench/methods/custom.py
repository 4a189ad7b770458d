"""A user's own multi-label estimator, run like any other method."""

import inspect
from dataclasses import dataclass, replace
from typing import Any, Self, cast

from pydantic import Field, model_validator
from sklearn.pipeline import Pipeline

from pcc_bench.errors import InputError
from pcc_bench.learners.base import Estimator, Learner
from pcc_bench.learners.scikit.class_path import build_estimator, import_class
from pcc_bench.learners.scikit.fitting import parts_of
from pcc_bench.learners.scikit.learner import SklearnLearner
from pcc_bench.learners.spec import DEFAULT_LEARNERS, LearnerSpec, task_of
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Fitted, Method, few_rows, timed
from pcc_bench.validation import Parameters

_LEARNER_PARAMETERS = ("estimator", "base_estimator", "learner", "classifier")


@dataclass(frozen=True, eq=False)
class _OwnClass(Learner):
    """One of pcc_bench's estimators takes the table, and so gives what its method does."""

    estimator: Estimator
    learner: Learner | None


class CustomMethod(Method):
    uses_prepared_fold = False
    needs_both_classes = True

    class_path: str = Field(alias="class")
    params: Parameters = Field(default_factory=dict)
    learner_as: str | None = None  # the parameter that is given the learner

    @property
    def name(self) -> str:
        return self.class_path.rpartition(".")[2]

    @property
    def takes_learner(self) -> bool:  # type: ignore[override]
        return self.learner_as is not None

    @property
    def takes_unknown(self) -> bool:  # type: ignore[override]
        return self._is_ours  # its recipe then answers

    @property
    def recipes(self) -> list[Any]:
        return [self._estimator(None)._recipe()] if self._is_ours else []

    def revision(self, learner: Learner) -> int:
        return int(self._is_ours or bool(cast(SklearnLearner, learner).nominal))

    def check_learner(self, spec: LearnerSpec) -> None:
        if (own := task_of(self._estimator(None))) not in (spec.task, None):
            raise InputError(f"{self.class_path} is for {own}, but the task is {spec.task}.")
        for recipe in self.recipes if self.learner_as else ():
            replace(recipe, learner=spec).check_learners()

    def given_learner(self, spec: LearnerSpec, *, is_own: bool) -> Self:
        parameter = self.learner_as or self._open_parameter
        if is_own and parameter is None:
            raise InputError(
                f'{self.name} has no open parameter for a "learner". Name one with "learner_as", '
                'or put the learner under "params".'
            )
        follows_config = self._is_ours and spec != DEFAULT_LEARNERS[spec.task]
        is_meant = is_own or self.learner_as or follows_config or self._needs(parameter)
        return self.model_copy(update={"learner_as": parameter}) if is_meant and parameter else self

    def learner(self, configured: Learner) -> Learner:
        if self._is_ours:
            return _OwnClass(self._estimator(None), configured if self.learner_as else None)
        estimator = self._estimator(configured.as_estimator() if self.learner_as else None)
        if self.learner_as and getattr(configured, "preprocessing", "none") != "none":
            return replace(cast(SklearnLearner, configured), estimator=estimator)  # as a preset's
        return SklearnLearner(estimator, nominal=_nominal_parameters(estimator))

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        if isinstance(learner, _OwnClass):
            return timed(learner.estimator._model_of, data, build.seed, learner.learner)
        return timed(cast(SklearnLearner, learner).fit_all_labels, data)

    def warm_up(self, data: TrainingSet, learner: Learner, k: int) -> None:
        """Making its learner has imported it, and only ours have kernels."""
        if self._is_ours:
            super().warm_up(few_rows(data), learner, k)

    @property
    def _is_ours(self) -> bool:
        found = import_class(self.class_path)
        return "_method" in vars(found) and "categorical_features" not in self.params

    @property
    def _open_parameter(self) -> str | None:
        known = inspect.signature(import_class(self.class_path)).parameters
        names = [name for name in _LEARNER_PARAMETERS if name in known]
        return names[0] if names and not self.params.keys() & set(names) else None

    def _needs(self, parameter: str | None) -> bool:
        found = inspect.signature(import_class(self.class_path)).parameters.get(str(parameter))
        return found is not None and found.default is found.empty

    def _estimator(self, learner: Estimator | None) -> Estimator:
        name = self.learner_as or self._open_parameter
        if learner is None and self._needs(name):
            learner = DEFAULT_LEARNERS["classification"].build().as_estimator()  # for the checks
        given: dict[str, Any] = {} if learner is None else {str(name): learner}
        return build_estimator(self.class_path, given | self.params)

    @model_validator(mode="after")
    def _can_be_made(self) -> Self:
        self._estimator(None)
        return self


def _nominal_parameters(estimator: Estimator) -> tuple[str, ...]:
    """Each `categorical_features` that was left open. A pipeline's steps would spoil the codes."""
    if any(isinstance(part, Pipeline) for part in parts_of(estimator)):
        return ()
    open_ones = (name for name, value in estimator.get_params().items() if value is None)
    return tuple(name for name in open_ones if name.rpartition("__")[2] == "categorical_features")
