"""The entries under `metrics:`, turned into Measures."""

import re
from typing import Annotated, Any

from pydantic import ValidationInfo

from pcc_bench.config.fields import Name, as_word_list
from pcc_bench.config.own_code import code_hashes
from pcc_bench.errors import InputError
from pcc_bench.learners.scikit.class_path import import_function
from pcc_bench.measures.catalog import (
    MEASURES,
    PAPER_MEASURES,
    REGRESSION_MEASURES,
    TOP_K_EXAMPLES,
    ZERO_CONVENTION,
    Convention,
    Measure,
    Needs,
    find_measure,
)
from pcc_bench.validation import ANY_CASE, Section, unknown, without_repeats

# The columns of runs.csv that are not measures, and what `pcc stats` calls a table's scores.
RESERVED_NAMES = {
    "dataset", "method", "k", "fold", "seed", "repeat", "job_id", "status", "error", "host",
    "cores", "backend", "started_at", "timing", "prepare_s", "build_s", "predict_s", "total_s",
    "ideal_build_s", "ideal_total_s", "chosen", "dnf_cause", "limit_s", "versions", "score",
}  # fmt: skip


class _FunctionEntry(Section):
    function: Name
    name: Name | None = None
    needs: Annotated[Needs, ANY_CASE] = "labels"
    lower_is_better: bool = False


def parse_measures(value: Any, info: ValidationInfo) -> tuple[Measure, ...]:
    """All that a study stores. `task` and `convention` are validated before this."""
    task = info.data.get("task", "classification")
    convention = info.data.get("convention", "sklearn")
    if task == "regression":
        default, every, always = tuple(REGRESSION_MEASURES), tuple(REGRESSION_MEASURES), []
    else:
        default, every, always = PAPER_MEASURES, tuple(MEASURES), list(ZERO_CONVENTION.values())
    entries = list(default if value is None else as_word_list(value))
    if not entries:
        raise InputError('give at least one metric, or "all".')
    named = [parse_measure(each, task, convention) for each in entries if _plain(each) != "all"]
    without_repeats(tuple(measure.name for measure in named))
    if len(named) < len(entries):
        named = [*(parse_measure(name, task, convention) for name in every), *named]
    first = dict.fromkeys(measure for measure in named if measure.name not in always)
    return (*first, *(MEASURES[name] for name in always))


def parse_measure(value: Any, task: str, convention: Convention) -> Measure:
    """From a measure's name, or a mapping that names the user's function."""
    if isinstance(value, dict):
        return _function_measure(_FunctionEntry.model_validate(value))
    name, is_regression = _plain(value), task == "regression"
    measure = find_measure(name, convention)
    if measure is None:
        if "." in name:
            raise InputError(f'to use a function of your own, write "{{function: {value}}}".')
        if re.fullmatch("(precision|recall|ndcg|psp)_at_.*", name):
            raise InputError(f'"{name}" must end in a whole number from 1, as in ndcg_at_5.')
        known = REGRESSION_MEASURES if is_regression else [*MEASURES, *TOP_K_EXAMPLES]
        raise unknown("metric", name, [*known, "all"])
    if is_regression and name not in REGRESSION_MEASURES:
        raise InputError(
            f"{name} judges labels, but the task is regression; choose from "
            f"{', '.join(REGRESSION_MEASURES)}."
        )
    if not is_regression and name in REGRESSION_MEASURES:
        raise InputError(f'{name} judges numeric targets; it needs "task: regression".')
    return measure


def measure_as_json(measure: Measure) -> str | dict[str, Any]:
    """As a config would spell it."""
    if measure.function_path is None:
        return measure.name
    entry = {"function": measure.function_path, "name": measure.name, "needs": measure.needs}
    return entry | {"lower_is_better": measure.lower_is_better}


def _plain(word: Any) -> str:
    return "_".join(str(word).casefold().replace("-", " ").replace("@", " at ").split())


def _function_measure(entry: _FunctionEntry) -> Measure:
    path = entry.function
    import_function(path)
    name = entry.name or re.split("[.:]", path)[-1]
    if not re.fullmatch(r"[^\W\d]\w*", name):  # it names a column, and the files of its tables
        raise InputError(f'the name "{name}" may hold only letters, digits and underscores.')
    if name.casefold() in RESERVED_NAMES or find_measure(name.casefold()):
        raise InputError(
            f'"{name}" is already a column of runs.csv or a built-in measure; give {path} '
            'another "name".'
        )
    code = "".join(code_hashes([path]).values())
    return Measure(name, name, name, entry.lower_is_better, entry.needs, "mulan", path, code)
