"""What a cell means as a label or as a nominal value, in every format."""

import math
from collections.abc import Iterable
from typing import NoReturn

import numpy as np

from pcc_bench.arrays import Floats
from pcc_bench.data.dataset import BINARY, Categories
from pcc_bench.errors import InputError

TRUTH_WORDS = {"false": 0, "no": 0, "true": 1, "yes": 1}


def label_bit(text: str) -> int | None:
    """0 or 1, or None if the text says neither."""
    number = as_number(text)
    return int(number) if number in (0, 1) else TRUTH_WORDS.get(text.strip().casefold())


def as_number(text: str) -> float:
    """NaN if the text is no number."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def refuse_label(place: str, name: str, text: str | None) -> NoReturn:
    found = f'"{text}"' if text else "missing"
    raise InputError(
        f'{place}: label "{name}" is {found}; a label must be 0/1, true/false or yes/no.'
    )


def in_order(values: Iterable[str]) -> tuple[str, ...]:
    """Values that no header declares: numbers by size, then words by alphabet."""

    def key(text: str) -> tuple[float, str, str]:
        number = as_number(text)
        return (math.inf if math.isnan(number) else number, text.casefold(), text)

    return tuple(sorted(set(values), key=key))


def number_text(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def is_binary(numbers: Floats) -> bool:
    return bool(((numbers == 0) | (numbers == 1) | np.isnan(numbers)).all())


def as_nominal(numbers: Floats) -> tuple[Floats, Categories]:
    """A numeric column as indices into its distinct values, and those values."""
    if is_binary(numbers):
        return numbers, BINARY
    distinct = np.unique(numbers[~np.isnan(numbers)])
    codes = np.where(np.isnan(numbers), np.nan, np.searchsorted(distinct, numbers))
    return codes, tuple(map(number_text, distinct))
