"""A user's own multi-label estimator, run like any other method."""

from typing import Self, cast

from pydantic import Field, model_validator

from pcc_bench.data.dataset import Task
from pcc_bench.errors import InputError
from pcc_bench.learners.base import Learner
from pcc_bench.learners.class_path import build_estimator
from pcc_bench.learners.sklearn_learner import SklearnLearner
from pcc_bench.learners.spec import task_of
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Fitted, Method
from pcc_bench.methods.parts import timed
from pcc_bench.validation import Parameters


class CustomMethod(Method):
    takes_learner = False
    uses_prepared_fold = False
    needs_both_classes = True

    class_path: str = Field(alias="class")
    params: Parameters = Field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.class_path.rpartition(".")[2]

    def check_task(self, task: Task) -> None:
        if (own := task_of(build_estimator(self.class_path, self.params))) not in (task, None):
            raise InputError(f"{self.class_path} is for {own}, but the task is {task}.")

    def learner(self, configured: Learner) -> SklearnLearner:
        return SklearnLearner(build_estimator(self.class_path, self.params))

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        return timed(lambda: cast(SklearnLearner, learner).fit_all_labels(data))

    def warm_up(self, data: TrainingSet, learner: Learner, k: int) -> None:
        """It has no kernels, and making its learner has imported it."""

    @model_validator(mode="after")
    def _can_be_made(self) -> Self:
        build_estimator(self.class_path, self.params)
        return self
