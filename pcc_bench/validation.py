"""Checking what users give, in a config or to an estimator, and putting a mistake into words."""

import contextlib
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    model_validator,
)

from pcc_bench.errors import InputError, suggestion

T = TypeVar("T", bound=Hashable)


def unknown(kind: str, word: str, known: Sequence[str]) -> InputError:
    hint = suggestion(word, known, f"choose from {', '.join(known)}" if known else "it takes none")
    return InputError(f'unknown {kind} "{word}"; {hint}')


def one_of(kind: str, word: object, known: Iterable[str]) -> str:
    """The member of `known` that the word names, in whatever letter case."""
    names, text = list(known), str(word).strip()
    if word in names:
        return str(word)
    for name in names:
        if name.casefold() == text.casefold():
            return name
    raise unknown(kind, text, names)


def plain_keys(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    """Keys in lower case with underscores. A key that was left empty keeps its default."""
    plain = ["_".join(str(key).lower().replace("-", " ").split()) for key in mapping]
    pairs = zip(without_repeats(tuple(plain)), mapping.values(), strict=True)
    return {key: value for key, value in pairs if value is not None}


def without_repeats(values: tuple[T, ...]) -> tuple[T, ...]:
    seen = set()
    for value in values:
        if (key := value.casefold() if isinstance(value, str) else value) in seen:
            raise InputError(f'"{value}" is given twice.')
        seen.add(key)
    return values


def _not_a_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise InputError(f"it is {str(value).lower()}; it must be a number.")
    return value


def _parameter(value: Any) -> Any:
    """Data that JSON can hold. Numbers stay keys, as in `class_weight`, and None is Python's."""
    if isinstance(value, dict):
        if {type(key) for key in value} not in ({str}, {int}, set()):
            raise InputError("its keys must be all text or all whole numbers.")
        return {key: _parameter(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_parameter(each) for each in value]
    if not isinstance(value, str | int | float | None):
        raise InputError(f"{value!r:.80} is not a number, text, list or mapping.")
    return None if value == "None" else value


def number_or(word: str) -> AfterValidator:
    def validate(value: Any) -> Any:
        if str(value).lower() == word:
            return word
        with contextlib.suppress(TypeError, ValueError):
            if not isinstance(value, bool) and 0 < float(value) < math.inf:
                return float(value)
        raise InputError(f'it is {value!r}; it must be "{word}" or a number above 0.')

    return AfterValidator(validate)


ANY_CASE = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)
Whole = Annotated[int, BeforeValidator(_not_a_boolean)]
Real = Annotated[float, BeforeValidator(_not_a_boolean)]
Parameters = dict[str, Annotated[Any, AfterValidator(_parameter)]]


class Checked(BaseModel):
    """Typed values under known keys."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    def checked(cls, values: Mapping[str, Any], *, strict: bool = False) -> Self:
        """A mistake is an InputError."""
        try:
            return cls.model_validate(values, strict=strict)
        except ValidationError as error:
            raise InputError(explain(error)) from None

    @classmethod
    def known_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def _keys_as_meant(cls, given: Mapping[Any, Any]) -> Mapping[str, Any]:
        return given

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, value: Any) -> Any:
        known = cls.known_keys()
        if not isinstance(value, Mapping):
            raise InputError(f'expected "key: value" pairs, such as "{known[0]}: ...".')
        given = cls._keys_as_meant(value)
        for key in given:
            if key not in known:
                raise unknown("key", key, known)
        return given


class Section(Checked):
    """A mapping in a YAML file, whose keys may be typed in any letter case."""

    @classmethod
    def _keys_as_meant(cls, given: Mapping[Any, Any]) -> Mapping[str, Any]:
        return plain_keys(given)


def explain(failure: ValidationError) -> str:
    """The first mistake, as `methods, entry 2, members is 0; it must be ...`."""
    error = failure.errors()[0]
    place = ", ".join(f"entry {p + 1}" if isinstance(p, int) else p for p in error["loc"])
    if error["type"] == "value_error":
        cause = str(error["ctx"]["error"])
    elif error["type"] == "missing":
        cause = "this key is required."
    elif error["type"] in ("too_short", "string_too_short"):
        cause = "it must not be empty."
    else:
        rule = error["msg"].partition(" should ")[2].partition(", unable")[0].partition(", got")[0]
        rule = rule.replace("a valid ", "of type ") or "be valid"
        cause = f"it is {error['input']!r:.80}; it must {rule}."
    if place and cause.startswith("it is "):
        return place + cause.removeprefix("it")
    return f"{place}: {cause}" if place else cause
