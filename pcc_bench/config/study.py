"""A study's config: read, checked and resolved before any work starts (docs/config.md)."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from pcc_bench.config import fields
from pcc_bench.config.datasets import declared_shape, parse_source, source_as_json
from pcc_bench.config.fields import Name, WorkerCounts
from pcc_bench.config.measures import measure_as_json, parse_measures
from pcc_bench.config.methods import LearnerField, MethodEntry, Seconds, Variant, parse_method
from pcc_bench.config.names import named_variants
from pcc_bench.config.outside import OutsideMethod
from pcc_bench.config.own_code import import_from
from pcc_bench.config.yaml_file import read_yaml
from pcc_bench.data.dataset import Dataset, Source
from pcc_bench.data.folds import Fold, make_folds, make_holdout
from pcc_bench.errors import InputError, placed
from pcc_bench.measures.catalog import Convention, Measure
from pcc_bench.methods.base import Share
from pcc_bench.methods.catalog import DEFAULT_METHODS
from pcc_bench.paths import bundled
from pcc_bench.validation import (
    ANY_CASE,
    Real,
    Section,
    Whole,
    explain,
    one_of,
    plain_keys,
    without_repeats,
)

MAX_JOBS = 1_000_000
DEFAULT_FOLDS = 5

_LIST = BeforeValidator(fields.as_word_list)
_FILLED = Field(min_length=1)
_Seed = Annotated[Whole, Field(ge=0, lt=2**32)]


class Config(Section):
    """Paths are absolute, `seeds` is spelled out, and `measures` holds all that is stored."""

    task: Annotated[Literal["classification", "regression"], ANY_CASE] = "classification"
    convention: Convention = "sklearn"
    split: Literal["random", "stratified", "published"] = "random"
    datasets: Annotated[tuple[Annotated[Source, PlainValidator(parse_source)], ...], _FILLED, _LIST]
    name: Name
    methods: Annotated[
        tuple[Annotated[MethodEntry, PlainValidator(parse_method)], ...], _FILLED, _LIST
    ] = Field(None, validate_default=True)
    k: WorkerCounts = (2,)
    holdout: Annotated[Real, Field(gt=0, lt=1)] | None = None
    folds: Annotated[Whole, Field(ge=2)] = Field(None, validate_default=True)  # 1 for a holdout
    repeats: Annotated[Whole, Field(ge=1, le=MAX_JOBS)] = 1
    split_seed: _Seed = 0
    seeds: Annotated[tuple[_Seed, ...], _FILLED, AfterValidator(without_repeats)] = (0,)
    measures: Annotated[tuple[Measure, ...], PlainValidator(parse_measures)] = Field(
        None, alias="metrics", validate_default=True
    )
    learner: LearnerField = Field(None, validate_default=True)
    train_share: Share = 1.0
    backend: Literal["processes", "threads"] = "processes"
    timeout: Seconds | None = None
    keep_predictions: bool = True
    alpha: Annotated[Real, Field(gt=0, lt=1)] = 0.01
    margin: Annotated[Real, Field(gt=0, allow_inf_nan=False)] = 0.01
    baseline: Name | None = None
    claims: str | None = None
    _file: Path | None = None

    @property
    def file(self) -> Path | None:
        return self._file

    @property
    def measure_keys(self) -> dict[str, str]:
        return {measure.name: measure.key for measure in self.measures}

    def variants(self) -> list[Variant]:
        return named_variants(self.methods, self.k, self.learner, self.train_share)

    def named_methods(self, names: Iterable[str]) -> frozenset[str]:
        """The variants that these names mean: "PCC" is each of PCC-2 and PCC-4."""
        variants = self.variants()
        known = dict.fromkeys(name for each in variants for name in (each.name, each.family))
        wanted = {one_of("method", name, known) for name in names}
        return frozenset(each.name for each in variants if {each.name, each.family} & wanted)

    def outside_predictions(self) -> dict[str, Path]:
        """By name, the folders of the methods that another program has run."""
        methods = {variant.name: variant.method for variant in self.variants()}
        return {name: m.folder for name, m in methods.items() if isinstance(m, OutsideMethod)}

    def code_paths(self) -> list[str]:
        """Every class and function that the config names."""
        functions = [measure.function_path for measure in self.measures if measure.function_path]
        return [*(path for each in self.variants() for path in each.class_paths()), *functions]

    def n_folds(self, source: Source) -> int:
        return 1 if source.test or source.published else self.folds

    def n_splits(self, source: Source) -> int:
        """Over all repeats."""
        return 1 if source.test or source.published else self.folds * self.repeats

    def splits(self, dataset: Dataset, repeat: int = 0) -> list[Fold]:
        if self.holdout and dataset.test_rows is None:
            return [make_holdout(dataset, self.holdout, self.split_seed, self.split, repeat)]
        return make_folds(dataset, self.folds, self.split_seed, self.split, repeat)

    def resolved(self) -> dict[str, Any]:
        """Plain data for study.json, with every default filled in."""
        parsed = {"datasets", "methods", "learner", "measures"}
        return self.model_dump(mode="json", exclude=parsed) | {
            "metrics": [measure_as_json(measure) for measure in self.measures],
            "datasets": [source_as_json(source) for source in self.datasets],
            "methods": [variant.resolved() for variant in self.variants()],
            "learner": self.learner.resolved(),
        }

    def narrowed(
        self, only: Iterable[str] = (), seeds: int | None = None, folds: int | None = None
    ) -> Self:
        """The config under `--only`, `--seeds` (the first n) and `--folds`."""
        names = [source.name for source in self.datasets]
        wanted = {one_of("dataset for --only", name, names) for name in only} or set(names)
        if folds is not None and folds < 2:
            raise InputError(f"--folds is {folds}; it must be at least 2.")
        config = self.model_copy(
            update={
                "datasets": tuple(source for source in self.datasets if source.name in wanted),
                "seeds": self.seeds if seeds is None else first_seeds(seeds, self.seeds),
                "folds": folds or self.folds,
                "holdout": None if folds else self.holdout,
            }
        )
        config._check_size()
        return config

    def check_fits(self, dataset: Dataset) -> None:
        """The checks that have to wait for the data."""
        n_rows, n_labels = dataset.Y.shape
        self._check_shape(dataset.name, n_rows if dataset.test_rows is None else None, n_labels)
        for variant in self.variants():
            with placed(f"methods, {variant.family}, on {dataset.name}"):
                variant.check_fits(dataset)

    def _check_shape(self, name: str, rows_to_fold: int | None, n_labels: int) -> None:
        if rows_to_fold is not None and self.folds > rows_to_fold:
            raise InputError(f"folds is {self.folds}, but {name} has only {rows_to_fold} rows.")
        for variant in self.variants():
            with placed(f"methods, {variant.family}, on {name}"):
                variant.method.check_label_count(n_labels)

    def _check_size(self) -> None:
        for source in self.datasets:
            if not source.ignore and (shape := declared_shape(source)):
                self._check_shape(source.name, None if source.published else shape[0], shape[1])
        splits = sum(map(self.n_splits, self.datasets))
        if (jobs := splits * len(self.seeds) * len(self.variants())) > MAX_JOBS:
            raise InputError(
                f"datasets × folds × seeds × methods make {jobs:,} jobs; the limit is {MAX_JOBS:,}."
            )

    @field_validator("methods", mode="before")
    @classmethod
    def _default_methods(cls, value: Any, info: ValidationInfo) -> Any:
        return DEFAULT_METHODS[info.data.get("task", "classification")] if value is None else value

    @field_validator("folds", mode="wrap")
    @classmethod
    def _folds_or_holdout(cls, value: Any, check: Any, info: ValidationInfo) -> Any:
        if info.data.get("holdout") is None:
            return check(DEFAULT_FOLDS if value is None else value)
        if value is not None:
            raise InputError('"holdout" takes the place of the folds; remove one of the two.')
        return 1

    @field_validator("seeds", mode="before")
    @classmethod
    def _count_or_list(cls, value: Any) -> Any:
        words = fields.as_word_list(value)
        is_count = not isinstance(value, list) and len(words) == 1
        return first_seeds(words[0]) if is_count else words

    @field_validator("convention", "split", "backend", mode="before")
    @classmethod
    def _known_word(cls, word: Any, info: ValidationInfo) -> str:
        key = str(info.field_name)
        if key == "convention" and str(word).lower() == "scikit-learn":
            return "sklearn"
        kind = "back end" if key == "backend" else key
        return one_of(kind, word, get_args(cls.model_fields[key].annotation))

    @field_validator("baseline")
    @classmethod
    def _known_baseline(cls, name: str, info: ValidationInfo) -> str:
        if not {"methods", "k", "learner", "train_share"} <= set(info.data):
            return name  # the mistake in one of those is reported first
        names = [variant.name for variant in cls.model_construct(**info.data).variants()]
        return one_of("method", name, names)

    @field_validator("claims")
    @classmethod
    def _known_claims(cls, text: str, info: ValidationInfo) -> str:
        if not Path(text).suffix:
            return one_of("set of claims", text, packaged("configs/claims"))
        return str(fields.existing_file(text, info))

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        for key, named in (("datasets", self.datasets), ("methods", self.variants())):
            try:
                without_repeats(tuple(each.name for each in named))
            except InputError as error:
                raise InputError(f'{key}: {error} Remove one, or give it its own "name".') from None
        if self.split == "published" and self.repeats > 1:
            raise InputError("a published split is the same each time: use seeds, not repeats.")
        if self.split == "published" and self.holdout:
            raise InputError('a published split has its own test rows: remove "holdout".')
        self._check_size()
        return self


def load_config(path_or_name: str | Path) -> Config:
    """From a file, or by the name of a packaged config. Any mistake is an InputError."""
    path = _locate(Path(path_or_name))
    content = read_yaml(path)
    import_from(path.parent)
    with placed(path):
        if isinstance(content, dict):
            content = {"name": path.stem} | plain_keys(content)
        try:
            config = Config.model_validate(content, context=path.parent)
        except ValidationError as error:  # --debug shows the cause
            raise InputError(explain(error)) from error.errors()[0].get("ctx", {}).get("error")
    config._file = path.resolve()
    return config


def _locate(path: Path) -> Path:
    if os.path.exists(path) and not path.is_dir():  # noqa: PTH110 (never raises)
        return path
    configs = packaged("configs")
    if str(path).lower() in configs:
        return configs[str(path).lower()]
    raise InputError(
        f"{path}: there is no such config file. The packaged configs are {', '.join(configs)}."
    )


def packaged(folder: str) -> dict[str, Path]:
    """The YAML files of a bundled folder, by name."""
    return {path.stem: path for path in sorted(bundled(folder).glob("*.yaml"))}


def first_seeds(count: Any, listed: tuple[int, ...] = ()) -> tuple[int, ...]:
    """The first of the listed seeds; if they are too few, the smallest others make up the count."""
    if not (str(count).isdecimal() and len(str(count)) < 10 and 1 <= int(count) <= MAX_JOBS):
        raise InputError(
            f"the number of seeds is {count}; it must be a whole number from 1 to "
            f"{MAX_JOBS:,}. To name seeds in a config, list them: [0, 7]."
        )
    return tuple(dict.fromkeys([*listed, *range(int(count))]))[: int(count)]
