"""What a cell means as a number, a label or a nominal value, in every format."""

import math
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from pcc_bench.arrays import Array, Floats, Ints
from pcc_bench.data.table import BINARY, Categories

TRUTH_WORDS = {"false": 0, "no": 0, "true": 1, "yes": 1}
_LABEL_WORDS = TRUTH_WORDS | {word[0]: bit for word, bit in TRUTH_WORDS.items()}
MARKS = ("x", "✓", "✔", "✔\ufe0f", "☑", "✅")
MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>"})
NO_VALUE = ("", "?")  # all that is missing in a column that is taken as written


def as_number(text: str) -> float:
    """NaN if the text is no number."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return not math.isnan(as_number(cell.replace(",", ".")))


def label_value(text: str) -> int | None:
    """1, 0 or -1, or None if the text says none of them."""
    number = as_number(re.sub(r",0{1,2}$", "", text).replace("−", "-"))  # 1,0 has a decimal comma
    return int(number) if number in (-1, 0, 1) else _LABEL_WORDS.get(text.strip().casefold())


def in_order(values: Iterable[str]) -> tuple[str, ...]:
    """Values that no header declares: numbers by size, then words by alphabet."""

    def key(text: str) -> tuple[float, str, str]:
        number = as_number(text)
        return (math.inf if math.isnan(number) else number, text.casefold(), text)

    return tuple(sorted(set(values), key=key))


def number_text(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def cell_texts(cells: Floats, categories: Categories) -> list[str]:
    """What a column's known cells stand for."""
    return [categories[int(cell)] if categories else number_text(cell) for cell in cells]


def is_binary(numbers: Floats) -> bool:
    return bool(((numbers == 0) | (numbers == 1) | np.isnan(numbers)).all())


def as_nominal(numbers: Floats) -> tuple[Floats, Categories]:
    """A numeric column as indices into its distinct values, and those values."""
    if is_binary(numbers):
        return numbers, BINARY
    distinct = np.unique(numbers[~np.isnan(numbers)])
    codes = np.where(np.isnan(numbers), np.nan, np.searchsorted(distinct, numbers))
    return codes, tuple(map(number_text, distinct))


def as_written(cells: Array, numbers: Floats | None = None) -> tuple[Floats, Categories]:
    """A column under `nominal`, where 1.10 is not 1.1. `numbers` are its cells, if all are such."""
    codes, texts = pd.factorize(cells)
    if numbers is None:
        return coded(codes, [None if text in NO_VALUE else text for text in texts])
    number_of = np.empty(len(texts))
    number_of[codes] = numbers
    values = [
        None if math.isnan(number) else text.replace(",", ".").replace("−", "-")
        for text, number in zip(texts, number_of, strict=True)
    ]
    n_spellings = len(set(values) - {None})
    if is_binary(numbers) and n_spellings == len(set(number_of[~np.isnan(number_of)])):
        return numbers, BINARY
    return coded(codes, values)


def coded(codes: Ints, values: list[str | None]) -> tuple[Floats, Categories]:
    """Cells that index `values`, as indices into the sorted values. None is a missing value."""
    categories = in_order(value for value in values if value is not None)
    index = {value: float(code) for code, value in enumerate(categories)}
    return np.array([np.nan if v is None else index[v] for v in values])[codes], categories
