"""A method with its learner, tuning and threshold: the one place where anything is fitted."""

import contextlib
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Self, cast, get_args

from pydantic import Field

from pcc_bench.arrays import has_missing_values
from pcc_bench.data.dataset import Dataset
from pcc_bench.data.folds import inner_folds
from pcc_bench.errors import InputError
from pcc_bench.learners.base import Learner
from pcc_bench.learners.scikit.class_path import class_paths_in, with_parameter
from pcc_bench.learners.spec import DEFAULT_LEARNERS, LearnerSpec, checked_spec
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.measures.catalog import MEASURES, Measure
from pcc_bench.methods.base import Build, Fitted, Method, Model, Share, Threshold, few_rows
from pcc_bench.methods.tuning.cuts import CutRule
from pcc_bench.methods.tuning.search import Search
from pcc_bench.validation import Checked, Real, one_of

DEFAULT_TUNE_FOLDS = 3
_TAKE_UNKNOWN = "BR, a chain, an ensemble of those, the forest or the blend"


class _Settings(Checked):
    train_share: Share = 1.0
    threshold: Threshold = 0.5
    at_least_one: bool = False


class _AnyThreshold(Checked):
    """A custom method's scores need not be probabilities."""

    threshold: Annotated[Real, Field(allow_inf_nan=False)]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    kind: str  # the method's name in the catalog
    method: Method
    learner: LearnerSpec = DEFAULT_LEARNERS["classification"]
    k: int = 1  # also where the method takes none
    tune: dict[str, list[Any]] = field(default_factory=dict)
    tune_for: Measure = MEASURES["micro_f1"]
    tune_folds: int = DEFAULT_TUNE_FOLDS
    threshold: float | CutRule | None = None  # None: the method decides, by its own option if any
    at_least_one: bool = False
    train_share: float = 1.0

    def fit_table(
        self,
        data: TrainingSet,
        build: Build,
        learner: Learner | None = None,
        *,
        keep_storage: bool = False,
    ) -> Fitted:
        """A Model from a Table. No row's labels depend on the rows that are predicted with it."""
        learner = self.build_learner(build.seed) if learner is None else learner
        encoder, train = data.encoded(learner.form, keep_storage=keep_storage)
        fitted = self.fit(train, learner, build, fixed_cut=True)
        return replace(fitted, model=Model(encoder, fitted.model))

    def check_fits(self, dataset: Dataset) -> None:
        """Raise an InputError for what would fail or mislead, before any work is done."""
        has_unknown = has_missing_values(dataset.Y)
        names = (*dataset.feature_names, *(dataset.texts or ()))
        for each in self._all_fitted():
            each._check_labels(dataset.Y.shape[1], has_unknown)
            each.method.check_label_names(dataset.label_names)
            if each.class_paths() and dataset.reading and dataset.reading.files:
                each.build_learner(0).check_columns(names, dataset.reading.columns)

    def check_learners(self) -> None:
        """Raise an InputError for options that a learner cannot serve, whatever the data."""
        for each in self._all_fitted():
            each.method.check_learner(each.learner)

    def build_learner(self, seed: int) -> Learner:
        """What `fit` is to be given. Its `form` says how the features must be stored."""
        return self.method.learner(self.learner.build()).seeded(seed)

    def fit(
        self, train: TrainingSet, learner: Learner, build: Build, *, fixed_cut: bool = False
    ) -> Fitted:
        """With `fixed_cut`, pcut's cut comes from inner folds, and not from the predicted rows."""
        self._check_labels(train.Y.shape[1], train.known is not None)
        if not self.protocol():
            return self.method.fit(train, learner, build)
        return Search(self, learner, build).fit(train, fixed_cut)

    def warm_up(self, train: TrainingSet, learner: Learner) -> None:
        """Import and compile all that `fit` needs, so that no clock sees it."""
        self.method.warm_up(train, learner, self.k)
        if self.is_tuned:
            with contextlib.suppress(InputError):  # a single row
                inner_folds(few_rows(train).Y, 2, 0)

    @property
    def uses_prepared_fold(self) -> bool:
        return self.method.uses_prepared_fold and self.train_share == 1

    @property
    def revision(self) -> int:
        learner = self.build_learner(0)
        return self.method.revision(learner) + (learner.form.coding == "frame")

    def backend(self, configured: str) -> str:
        """The kind of worker that it runs on, if it has several."""
        return "threads" if self.learner.needs_threads else self.method.backend(configured)

    @property
    def is_tuned(self) -> bool:
        return bool(self.tune) or self.threshold in ("tuned", "per_label")

    @property
    def n_candidates(self) -> int:
        return math.prod(map(len, self.tune.values()))

    def candidates(self) -> Iterator[tuple[dict[str, Any], Self]]:
        """Each combination of the tuned values, and the recipe that has them."""
        for combination in itertools.product(*self.tune.values()):
            values, recipe = dict(zip(self.tune, combination, strict=True)), self
            for option, value in values.items():
                recipe = recipe.with_option(option, value)
            yield values, recipe

    def with_option(self, option: str, value: Any) -> Self:
        """`option` is the method's, one of `_Settings`, learner.NAME or params.NAME."""
        owner, _, parameter = option.partition(".")
        if option == "threshold":
            return self._with_threshold(value)
        if option in _Settings.model_fields:
            changed = replace(self, **{option: getattr(_Settings.checked({option: value}), option)})
            if changed.at_least_one and self.learner.task == "regression":
                raise InputError('"at_least_one" is about labels; regression has none.')
            return changed
        if owner == "learner":
            path, params = self.learner.class_path, self.learner.params
            params = with_parameter(params, parameter, value)
            return replace(self, learner=checked_spec(path, params, self.learner.task))
        if owner == "params":
            params = with_parameter(self.method.options["params"], parameter, value)
            return self._with_method_option(owner, params)
        return self._with_method_option(option, value)

    def class_paths(self) -> list[str]:
        """Every class and function, given by its path, on which the results rest."""
        found = class_paths_in([self.learner.resolved(), self.method.options, self.tune])
        tuned_for = self.tune_for.function_path if self.is_tuned else None
        return sorted({path for path in (*found, tuned_for) if path and {".", ":"} & set(path)})

    def protocol(self) -> dict[str, Any]:
        """What wraps the method and can change its results. Job ids rest on this."""
        given: dict[str, Any] = {}
        if self.train_share != 1:
            given["train_share"] = self.train_share
        if self.threshold is not None:
            given["threshold"] = self.threshold
        if self.at_least_one:
            given["at_least_one"] = True
        if self.is_tuned:
            given["tune"] = [list(pair) for pair in self.tune.items()]  # their order breaks ties
            given["tune_for"] = self.tune_for.key
            given["lower_is_better"] = self.tune_for.lower_is_better
            given["tune_folds"] = self.tune_folds
        return given

    def resolved(self) -> dict[str, Any]:
        return {
            "method": self.kind,
            "k": self.k,
            "options": self.method.options,
            "learner": self.learner.resolved(),
            **self.protocol(),
        }

    def _all_fitted(self) -> Iterator["Recipe"]:
        """Each candidate of the tuning, and each member of a blend."""
        for _, candidate in self.candidates():
            yield candidate
            for member in candidate.method.recipes:
                yield from member._all_fitted()

    def _check_labels(self, n_labels: int, has_unknown: bool) -> None:
        self.method.check_label_count(n_labels)
        if has_unknown and not self.method.takes_unknown:
            able = "ST, RC, PRC or ERC" if self.learner.task == "regression" else _TAKE_UNKNOWN
            raise InputError(
                f"{self.method.name} needs every label of every row, and some are unknown. "
                f"Fill them in, or use {able}."
            )

    def _with_method_option(self, option: str, value: Any) -> Self:
        names = dict(zip(type(self.method).model_fields, self.method.known_keys(), strict=True))
        given = {names[name]: getattr(self.method, name) for name in self.method.model_fields_set}
        return replace(self, method=self.method.checked({**given, option: value}))

    def _with_threshold(self, value: Any) -> Self:
        if self.learner.task == "regression":
            raise InputError('a "threshold" turns scores into labels; regression has none.')
        if isinstance(value, str) and value.strip()[:1].isalpha():
            word = "_".join(value.replace("-", " ").split())
            rule = one_of("threshold", word, get_args(CutRule))
            return replace(self, threshold=cast(CutRule, rule))
        if "threshold" in self.method.options:
            return replace(self._with_method_option("threshold", value), threshold=None)
        numbers = _AnyThreshold if self.kind == "custom" else _Settings
        return replace(self, threshold=numbers.checked({"threshold": value}).threshold)
