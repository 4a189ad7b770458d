"""The `learner:` of a config and the entries under `methods:`."""

import itertools
from dataclasses import dataclass, replace
from typing import Annotated, Any, cast

from pydantic import BeforeValidator, Field, PlainValidator, ValidationInfo

from pcc_bench.config.fields import Name, WorkerCounts, as_word_list
from pcc_bench.config.measures import parse_measure
from pcc_bench.config.outside import OutsideMethod
from pcc_bench.data.dataset import Task
from pcc_bench.errors import InputError
from pcc_bench.learners.spec import DEFAULT_LEARNERS, LearnerSpec, checked_spec
from pcc_bench.measures.catalog import Convention, Measure
from pcc_bench.methods.base import Method, Share
from pcc_bench.methods.catalog import method_class, method_kind
from pcc_bench.methods.recipe import DEFAULT_TUNE_FOLDS, Recipe
from pcc_bench.validation import (
    Parameters,
    Real,
    Section,
    Whole,
    one_of,
    plain_keys,
    without_repeats,
)

MAX_CANDIDATES = 10_000
DEFAULT_TUNE_FOR = {"classification": "micro_f1", "regression": "arrmse"}

Seconds = Annotated[Real, Field(gt=0, allow_inf_nan=False)]
Grid = dict[str, list[Any]]


@dataclass(frozen=True, kw_only=True)
class Variant(Recipe):
    """A recipe at one k and one swept value: one column of a study's results."""

    name: str = ""
    family: str = ""  # the name without its k
    timeout: float | None = None
    sweep: dict[str, Any] | None = None  # swept values; once named, as `StoredSweep`

    def resolved(self) -> dict[str, Any]:
        limit = {"timeout": self.timeout} if self.timeout else {}
        return {"name": self.name} | super().resolved() | limit


class _LearnerEntry(Section):
    class_path: Name | None = Field(None, alias="class")
    params: Parameters = Field(default_factory=dict)


def parse_learner(value: Any, task: Task) -> LearnerSpec:
    """From a name, a mapping of `class` and `params`, or None for the task's default."""
    if value is None:
        return DEFAULT_LEARNERS[task]
    entry = _LearnerEntry.model_validate({"class": value} if isinstance(value, str) else value)
    return checked_spec(entry.class_path or DEFAULT_LEARNERS[task].class_path, entry.params, task)


def _task(info: ValidationInfo) -> Task:
    return cast(Task, info.data.get("task", "classification"))


def _parse_tune_for(value: Any, info: ValidationInfo) -> Measure:
    task = _task(info)
    measure = parse_measure(value or DEFAULT_TUNE_FOR[task], task, info.data["convention"])
    # For these the convention hardly matters, so a change of it should not cost a refit.
    if measure.name.startswith("micro_") and not measure.function_path:
        return replace(measure, convention="mulan")
    # Mulan's macro AUC is the same, except that one constant label leaves it undefined.
    return replace(measure, convention="sklearn") if measure.name == "macro_auc" else measure


def _lists_of_values(grid: Any) -> Any:
    if not isinstance(grid, dict):
        raise InputError("give an option and its values, such as {members: [5, 10]}.")
    if empty := [option for option, values in grid.items() if values in (None, [], "")]:
        raise InputError(f"{empty[0]} has no values.")
    return {option: as_word_list(values) for option, values in grid.items()}


# Each needs `task`, and `tune_for` also `convention`, among the fields before it.
LearnerField = Annotated[LearnerSpec, PlainValidator(lambda v, info: parse_learner(v, _task(info)))]
_TuneFor = Annotated[Measure, PlainValidator(_parse_tune_for)]
_Grid = Annotated[Parameters, BeforeValidator(_lists_of_values)]


class MethodEntry(Section):
    """`learner`, `k`, `train_share` and `timeout`, where given, override the config's."""

    task: Task
    convention: Convention
    kind: str
    method: Annotated[Method, PlainValidator(lambda method: method)]
    name: Name | None = None
    learner: LearnerField | None = None
    k: WorkerCounts | None = None
    of: tuple[Any, ...] = ()  # a blend's members, as entries
    threshold: Any = None
    at_least_one: bool = False
    tune: _Grid = Field(default_factory=dict)
    tune_for: _TuneFor = Field(None, validate_default=True)
    tune_folds: Annotated[Whole, Field(ge=1, le=100)] = DEFAULT_TUNE_FOLDS
    sweep: _Grid = Field(default_factory=dict)
    train_share: Share | None = None
    timeout: Seconds | None = None

    def variant(self, learner: LearnerSpec, train_share: float) -> Variant:
        """The method before it is given its k and its swept value, and with no name."""
        method = self.method.given_learner(self.learner or learner, is_own=self.learner is not None)
        if self.of:
            method = method.model_copy(update={"of": [each.member(learner) for each in self.of]})
        variant = Variant(
            kind=self.kind,
            method=method,
            learner=self.learner
            or (learner if method.takes_learner else DEFAULT_LEARNERS[self.task]),
            tune_for=self.tune_for,
            tune=self._spelled_out(self.tune, "tune"),
            tune_folds=self.tune_folds,
            train_share=self.train_share or train_share,
            timeout=self.timeout,
        ).with_option("at_least_one", self.at_least_one)
        if self.threshold is not None:
            variant = variant.with_option("threshold", self.threshold)
        return variant

    def member(self, learner: LearnerSpec) -> Variant:
        """As one of a blend's."""
        if self.sweep or len(self.k or ()) > 1 or self.timeout:
            raise InputError("a blend's member takes no sweep, no timeout, and at most one k.")
        (variant,) = self.swept(self.variant(learner, 1.0))
        return replace(variant, k=(self.k or (2,))[0] if self.method.takes_k else 1)

    def swept(self, variant: Variant) -> list[Variant]:
        """A checked variant for each combination of swept values, or else just this one."""
        sweep = self._spelled_out(self.sweep, "sweep")
        if len(sweep) > 2:
            raise InputError("a sweep takes one or two options; give a third its own entries.")
        if both := sweep.keys() & variant.tune.keys():
            raise InputError(f"{both.pop()} cannot be both tuned and swept.")
        variants = [
            self._with_swept(variant, dict(zip(sweep, values, strict=True)))
            for values in itertools.product(*sweep.values())
        ]
        unused = self.model_fields_set & {"tune_for", "tune_folds"}
        if unused and not any(each.is_tuned for each in variants):
            raise InputError(
                f'"{min(unused)}" has no effect without "tune", "threshold: tuned" or '
                '"threshold: per_label".'
            )
        for each in variants:
            _check_tuning(each)
            each.check_learners()
        return variants

    def _with_swept(self, variant: Variant, values: dict[str, Any]) -> Variant:
        if "learner" in values:  # first, since the other option may be its parameter
            variant = replace(variant, learner=parse_learner(values["learner"], self.task))
        for option, value in values.items():
            variant = variant if option == "learner" else variant.with_option(option, value)
        return replace(variant, sweep=values or None)

    def _spelled_out(self, grid: Grid, key: str) -> Grid:
        options = without_repeats(tuple(self._option(word, key) for word in grid))
        return dict(zip(options, grid.values(), strict=True))

    def _option(self, word: str, key: str) -> str:
        """An option's name as `Variant.with_option` takes it."""
        owner, _, parameter = word.replace("learner__", "learner.", 1).partition(".")
        (owner,) = plain_keys({owner: ""})
        known = ["threshold", "at_least_one", *["train_share"] * (key == "sweep")]
        if self.kind == "custom":
            if owner in known and not parameter:
                return owner
            if owner == "learner" and self.learner:
                return f"learner.{parameter}" if parameter else owner
            return f"params.{parameter if owner in ('params', 'learner') else word}"
        if self.method.takes_learner:
            if owner == "learner" and parameter:
                return f"learner.{parameter.removeprefix('params.')}"
            known += ["learner", "learner.PARAMETER"] if key == "sweep" else ["learner.PARAMETER"]
        # These decide the workers and a replay, which must be known before the fit.
        fixed = {"of", "parallel", "schedule"} if key == "tune" else {"of"}
        known += [name for name in self.method.options if name not in {*fixed, *known}]
        if owner == "learner" and "learner" not in known and self.method.takes_learner:
            raise InputError('name the parameter to tune, as in "learner.C".')
        return one_of(f"option to {key}", word if parameter else owner, known)


def _check_tuning(variant: Variant) -> None:
    if variant.n_candidates > MAX_CANDIDATES:
        raise InputError(
            f"tune has {variant.n_candidates:,} combinations; the limit is {MAX_CANDIDATES:,}."
        )
    thresholds = {candidate.threshold for _, candidate in variant.candidates()}
    if variant.tune_for.needs == "scores" and thresholds & {"tuned", "per_label"}:
        raise InputError(
            f"{variant.tune_for.name} judges scores, which no threshold changes; tune it for a "
            'measure of labels, or use "threshold: pcut".'
        )


def parse_method(value: Any, info: ValidationInfo) -> MethodEntry:
    task, convention = _task(info), info.data.get("convention", "sklearn")
    if isinstance(value, dict) and "predictions" in (given := plain_keys(value)):
        entry = {"kind": "predictions", "method": OutsideMethod.of_entry(given, info.context)}
        context = {"task": task, "convention": convention, "name": given.get("name")}
        return MethodEntry.model_validate(context | entry)
    return method_entry(value, task, convention)


def method_entry(value: Any, task: Task, convention: Convention) -> MethodEntry:
    """From a short name, or a mapping of `method`, its options and the keys of MethodEntry."""
    given = _keys_given(value) if isinstance(value, dict) else {"method": value}
    if "method" not in given and "class" not in given:
        raise InputError('"method" is missing; write, for instance, {method: cc, chain_on: truth}.')
    kind = method_kind(given.pop("method", "custom"), task)
    context = {"task": task, "convention": convention}
    unasked = (*context, "kind", "method", *["of"] * (kind != "blend"))
    keys = [key for key in MethodEntry.model_fields if key not in unasked]
    for key in given:
        one_of("key", key, dict.fromkeys([*method_class(kind).known_keys(), *keys]))
    own = {key: given.pop(key) for key in keys if key in given}
    if "of" in own:
        own["of"] = [method_entry(each, task, convention) for each in as_word_list(own["of"])]
        if not own["of"]:
            raise InputError('"of" is empty; list the methods to blend, or leave it out.')
    method = method_class(kind).model_validate(given)
    if "k" in own and not method.takes_k:
        raise InputError(f'{method.name} runs on one worker here; remove "k".')
    return MethodEntry.model_validate(context | {"kind": kind, "method": method} | own)


def _keys_given(entry: dict[Any, Any]) -> dict[str, Any]:
    """A key that is left empty keeps its default, but no `order` is that of the columns."""
    is_empty = any(str(key).strip().lower() == "order" and v is None for key, v in entry.items())
    return plain_keys(entry) | ({"order": "columns"} if is_empty else {})
