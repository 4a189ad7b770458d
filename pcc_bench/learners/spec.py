"""A learner as plain data, which is what a config gives and a study stores."""

from dataclasses import dataclass
from typing import Any

from pcc_bench.errors import InputError
from pcc_bench.learners.base import Estimator, Learner
from pcc_bench.learners.c45 import C45Learner
from pcc_bench.learners.class_path import build_estimator, import_class
from pcc_bench.validation import plain_keys

_C45 = "c45"
_C45_SPELLINGS = {_C45, "c4.5", "j48", "pcc_bench.c45classifier"}


@dataclass(frozen=True)
class LearnerSpec:
    class_path: str  # or "c45"
    params: dict[str, Any]

    @property
    def is_foreign(self) -> bool:
        """Whether it runs code other than ours, which may crash the interpreter."""
        return self.class_path != _C45

    def build(self) -> Learner:
        if self.class_path == _C45:
            return C45Learner.checked(self.params)
        return _sklearn_learner(build_estimator(self.class_path, self.params))

    def resolved(self) -> dict[str, Any]:
        return {"class": self.class_path, "params": self.params}


DEFAULT_LEARNER = LearnerSpec(_C45, C45Learner().model_dump())


def checked_spec(name: str, params: dict[str, Any]) -> LearnerSpec:
    """Every way to name C4.5 gives the same spec. A mistake is an InputError."""
    if name.lower() in _C45_SPELLINGS:
        return LearnerSpec(_C45, C45Learner.checked(plain_keys(params)).model_dump())
    if not {".", ":"} & set(name):
        raise InputError(
            f'unknown learner "{name}"; give "c45" or a class path, such as '
            '"sklearn.linear_model.LogisticRegression".'
        )
    if _is_c45(import_class(name)) and "categorical_features" not in params:
        return checked_spec(_C45, params)
    _check_is_classifier(build_estimator(name, params), name)
    return LearnerSpec(name, params)


def learner_of(estimator: Estimator, categorical: Any) -> tuple[Learner, Any]:
    """The learner, and the nominal columns: those given, or else those that it declares.

    Our own C4.5 estimator stands for the compiled learner, which is much faster in a chain.
    """
    if not _is_c45(type(estimator)):
        return _sklearn_learner(estimator), categorical
    declared = estimator.categorical_features
    return estimator._c45_learner(), declared if categorical is None else categorical


def _sklearn_learner(estimator: Estimator) -> Learner:
    # Imported late: scikit-learn costs each process a second and 110 MB.
    from pcc_bench.learners.sklearn_learner import SklearnLearner

    return SklearnLearner(estimator)


def _is_c45(estimator_class: type) -> bool:
    """A subclass does not count, since it may fit in its own way."""
    return "_c45_learner" in vars(estimator_class)


def _check_is_classifier(estimator: Estimator, class_path: str) -> None:
    from sklearn.base import is_classifier

    if not (hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)):
        raise InputError(f"{class_path} is not a scikit-learn classifier.")
