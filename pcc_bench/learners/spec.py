"""A learner as plain data, which is what a config gives and a study stores."""

from dataclasses import dataclass
from typing import Any

from pcc_bench.data.dataset import Task
from pcc_bench.errors import InputError, suggestion
from pcc_bench.learners.base import Estimator, Learner
from pcc_bench.learners.c45 import C45Learner
from pcc_bench.learners.class_path import build_estimator, import_class
from pcc_bench.learners.presets import PRESETS, Preprocessing
from pcc_bench.validation import plain_keys

_C45 = "c45"
_C45_SPELLINGS = {_C45, "c4.5", "j48", "pcc_bench.c45classifier"}


@dataclass(frozen=True)
class LearnerSpec:
    class_path: str  # or "c45", or the name of a preset
    params: dict[str, Any]
    task: Task = "classification"

    @property
    def is_preset(self) -> bool:
        return self.class_path in PRESETS[self.task]

    @property
    def is_foreign(self) -> bool:
        """Whether it runs code other than ours, which may crash the interpreter."""
        return self.class_path != _C45

    def build(self) -> Learner:
        if self.class_path == _C45:
            return C45Learner.checked(self.params)
        if not self.is_preset:
            return _sklearn_learner(build_estimator(self.class_path, self.params))
        path, defaults, preprocessing = PRESETS[self.task][self.class_path]
        return _sklearn_learner(build_estimator(path, defaults | self.params), preprocessing)

    def resolved(self) -> dict[str, Any]:
        return {"class": self.class_path, "params": self.params}


DEFAULT_LEARNERS: dict[Task, LearnerSpec] = {
    "classification": LearnerSpec(_C45, C45Learner().model_dump()),
    "regression": LearnerSpec("extra_trees", {}, "regression"),
}


def checked_spec(name: str, params: dict[str, Any], task: Task = "classification") -> LearnerSpec:
    """Every way to name C4.5 gives the same spec. A mistake is an InputError."""
    if name.lower() in _C45_SPELLINGS and task == "classification":
        return LearnerSpec(_C45, C45Learner.checked(plain_keys(params)).model_dump())
    if name.lower() in _C45_SPELLINGS or not {".", ":"} & set(name):
        spec = LearnerSpec(_preset_name(name, task), params, task)
        spec.build()  # checks the parameters
        return spec
    if _is_c45(import_class(name)) and "categorical_features" not in params:
        return checked_spec(_C45, params, task)
    if task_of(build_estimator(name, params)) != task:
        kind = "regressor" if task == "regression" else "classifier"
        raise InputError(f"{name} is not a scikit-learn {kind}, and the task is {task}.")
    return LearnerSpec(name, params, task)


def task_of(estimator: Estimator) -> Task | None:
    """None if the estimator does not say."""
    from sklearn.base import is_classifier, is_regressor

    if not hasattr(estimator, "__sklearn_tags__"):
        return None
    if is_classifier(estimator):
        return "classification"
    return "regression" if is_regressor(estimator) else None


def learner_of(estimator: Estimator, categorical: Any) -> tuple[Learner, Any]:
    """The learner, and the nominal columns: those given, or else those that it declares.

    Our own C4.5 estimator stands for the compiled learner, which is much faster in a chain.
    """
    if not _is_c45(type(estimator)):
        return _sklearn_learner(estimator), categorical
    declared = estimator.categorical_features
    return estimator._c45_learner(), declared if categorical is None else categorical


def _preset_name(word: str, task: Task) -> str:
    name = "_".join(word.lower().replace("-", " ").split())
    if name in PRESETS[task]:
        return name
    known = [_C45, *PRESETS[task]] if task == "classification" else list(PRESETS[task])
    remedy = f"give one of {', '.join(known)}, or a class path, such as sklearn.svm.NuSV"
    remedy += "C" if task == "classification" else "R"
    if name in _C45_SPELLINGS or any(name in presets for presets in PRESETS.values()):
        raise InputError(f'"{word}" is not a learner for {task}; {remedy}.')
    raise InputError(f'unknown learner "{word}"; {suggestion(name, known, remedy)}')


def _sklearn_learner(estimator: Estimator, preprocessing: Preprocessing = "none") -> Learner:
    # Imported late: scikit-learn costs each process a second and 110 MB.
    from pcc_bench.learners.sklearn_learner import SklearnLearner

    return SklearnLearner(estimator, preprocessing)


def _is_c45(estimator_class: type) -> bool:
    """A subclass does not count, since it may fit in its own way."""
    return "_c45_learner" in vars(estimator_class)
