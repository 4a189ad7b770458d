"""A learner as plain data, which is what a config gives and a study stores."""

import pkgutil
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from pcc_bench.data.dataset import Task
from pcc_bench.errors import InputError, suggestion
from pcc_bench.learners.base import Estimator, Learner
from pcc_bench.learners.c45 import C45Learner
from pcc_bench.learners.scikit.class_path import build_estimator, import_class
from pcc_bench.validation import one_of, plain_keys


class Preset(NamedTuple):
    class_path: str
    params: dict[str, Any]
    preprocessing: str


_NO_VALIDATION_SPLIT = {"early_stopping": False}  # it would refuse a label with one positive row

PRESETS: dict[Task, dict[str, Preset]] = {
    "classification": {
        "logistic": Preset("sklearn.linear_model.LogisticRegression", {"max_iter": 1000}, "scaled"),
        "svm": Preset("sklearn.svm.LinearSVC", {"dual": False}, "scaled"),
        "forest": Preset("sklearn.ensemble.RandomForestClassifier", {}, "filled"),
        "boosting": Preset(
            "sklearn.ensemble.HistGradientBoostingClassifier", _NO_VALIDATION_SPLIT, "filled"
        ),
        "naive_bayes": Preset("pcc_bench.learners.naive_bayes.MixedNaiveBayes", {}, "filled"),
    },
    "regression": {
        "extra_trees": Preset(
            "sklearn.ensemble.ExtraTreesRegressor",
            {"n_estimators": 10, "max_features": "sqrt", "min_samples_leaf": 3},
            "filled",
        ),
        "ridge": Preset("sklearn.linear_model.Ridge", {}, "scaled"),
        "svm": Preset("sklearn.svm.SVR", {}, "scaled"),
        "forest": Preset("sklearn.ensemble.RandomForestRegressor", {}, "filled"),
        "boosting": Preset("sklearn.ensemble.HistGradientBoostingRegressor", {}, "filled"),
    },
}
_OWN = {"c45": "c45:C45Learner", "linear": "linear:LinearLearner"}
_SPELLINGS = {
    **dict.fromkeys(["c45", "c4.5", "j48", "pcc_bench.c45classifier"], "c45"),
    **dict.fromkeys(["linear", "pcc_bench.linearclassifier"], "linear"),
}


@dataclass(frozen=True)
class LearnerSpec:
    class_path: str  # or the name of a preset, or of one of our own learners
    params: dict[str, Any]
    task: Task = "classification"
    estimator: Estimator | None = None  # given as an object, in Python

    @property
    def names_its_method(self) -> bool:
        """Whether a method's default name ends in the learner's."""
        return self.class_path in (*PRESETS[self.task], "linear")

    @property
    def is_foreign(self) -> bool:
        """Whether it runs code other than ours, which may crash the interpreter."""
        return self.class_path not in _OWN

    @property
    def needs_threads(self) -> bool:
        """Whether its workers must share one process."""
        return self.class_path == "linear"

    def build(self) -> Learner:
        if not self.is_foreign:
            return cast(Learner, _own_class(self.class_path).checked(self.params))
        # Imported late: scikit-learn costs each process a second and 110 MB.
        from pcc_bench.learners.scikit.learner import SklearnLearner

        if self.estimator is not None:
            return SklearnLearner(self.estimator)
        preset: Any = PRESETS[self.task].get(self.class_path, (self.class_path, {}, "none"))
        return SklearnLearner(build_estimator(preset[0], preset[1] | self.params), preset[2])

    def resolved(self) -> dict[str, Any]:
        return {"class": self.class_path, "params": self.params}


DEFAULT_LEARNERS: dict[Task, LearnerSpec] = {
    "classification": LearnerSpec("c45", C45Learner().params),
    "regression": LearnerSpec("extra_trees", {}, "regression"),
}


def checked_spec(name: str, params: dict[str, Any], task: Task = "classification") -> LearnerSpec:
    """Every way to name one of our learners gives the same spec. A mistake is an InputError."""
    own = _SPELLINGS.get(name.lower())
    if own and task == "classification":
        keys = _own_class(own).known_keys()
        params = {one_of("key", key, keys): value for key, value in plain_keys(params).items()}
        return LearnerSpec(own, _own_class(own).checked(params).params)
    if own or not {".", ":"} & set(name):
        spec = LearnerSpec(_preset_name(name, task), params, task)
        spec.build()  # checks the parameters
        return spec
    if (own := _own_name(import_class(name))) and "categorical_features" not in params:
        return checked_spec(own, params, task)
    if task_of(build_estimator(name, params)) != task:
        kind = "regressor" if task == "regression" else "classifier"
        raise InputError(f"{name} is not a scikit-learn {kind}, and the task is {task}.")
    return LearnerSpec(name, params, task)


def spec_of(estimator: Estimator, task: Task) -> LearnerSpec:
    """An estimator of ours stands for its compiled learner, which is much faster in a chain."""
    if own := _own_name(type(estimator)):
        return LearnerSpec(own, estimator._learner().params)
    return LearnerSpec(type(estimator).__name__, {}, task, estimator)


def task_of(estimator: Estimator) -> Task | None:
    """None if the estimator does not say."""
    from sklearn.base import is_classifier, is_regressor

    if not hasattr(estimator, "__sklearn_tags__"):
        return None
    if is_classifier(estimator):
        return "classification"
    return "regression" if is_regressor(estimator) else None


def _own_class(name: str) -> Any:
    return pkgutil.resolve_name(f"{__package__}.{_OWN[name]}")


def _own_name(estimator_class: type) -> str | None:
    """A subclass does not count, since it may fit in its own way."""
    return _SPELLINGS.get(f"{estimator_class.__module__}.{estimator_class.__name__}".lower())


def _preset_name(word: str, task: Task) -> str:
    name = "_".join(word.lower().replace("-", " ").split())
    if name in PRESETS[task]:
        return name
    known = [*_OWN, *PRESETS[task]] if task == "classification" else list(PRESETS[task])
    remedy = f"give one of {', '.join(known)}, or a class path, such as sklearn.svm.NuSV"
    remedy += "C" if task == "classification" else "R"
    if name in _SPELLINGS or any(name in presets for presets in PRESETS.values()):
        raise InputError(f'"{word}" is not a learner for {task}; {remedy}.')
    raise InputError(f'unknown learner "{word}"; {suggestion(name, known, remedy)}')
