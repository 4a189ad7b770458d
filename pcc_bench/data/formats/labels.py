"""Columns of yes and no as labels, in every format."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Ints
from pcc_bench.data.formats.values import MISSING, TRUTH_WORDS, Place, as_number
from pcc_bench.errors import InputError
from pcc_bench.text import listed

_WORDS = TRUTH_WORDS | {word[0]: bit for word, bit in TRUTH_WORDS.items()}
MARKS = ("x", "✓", "✔", "✔\ufe0f", "☑", "✅")


class LabelColumn(NamedTuple):
    name: str
    codes: Ints  # for each row, an index into `texts`
    texts: list[str]  # in order of appearance

    def first_row(self, code: int) -> int:
        return int(np.argmax(self.codes == code))


def label_value(text: str) -> int | None:
    """1, 0 or -1, or None if the text says none of them."""
    number = as_number(re.sub(r",0{1,2}$", "", text).replace("−", "-"))  # 1,0 has a decimal comma
    return int(number) if number in (-1, 0, 1) else _WORDS.get(text.strip().casefold())


def label_bits(columns: Iterable[LabelColumn], place: Place, notes: list[str]) -> Array:
    """uint8 or, if some labels are unknown, floats with NaN for those.

    A blank is unknown, but no among marks. -1 means no, unless a label also says no in another way.
    """
    read = [(column, _values(column, place)) for column in columns]
    found = {value for _, values in read for value in values}
    if {0, -1} <= found:
        column, values = next(pair for pair in read if -1 in pair[1])
        raise InputError(
            f'{place(column.first_row(values.index(-1)))}: label "{column.name}" is -1, but labels '
            "are also 0, so -1 may mean unknown. Use either 0/1 or -1/+1 throughout, and leave an "
            "unknown label empty."
        )
    if -1 in found:
        notes.append("A label of -1 was read as absent.")
    bits, marked = [], []
    for column, values in read:
        row = np.array([np.nan if value is None else value == 1 for value in values], float)
        if {0, -1}.isdisjoint(values if 1 in values else found):
            is_blank = np.isnan(row) & (np.array(column.texts) != "?")
            row[is_blank] = 0
            marked += [column.name] * bool(is_blank.any())
        bits.append((row if np.isnan(row).any() else row.astype(np.uint8))[column.codes])
    if marked:
        notes.append(f"A blank was read as no, since there are only marks, in {listed(marked)}.")
    return np.column_stack(bits)


def _values(column: LabelColumn, place: Place) -> list[int | None]:
    values = [1 if text.lower() in MARKS else label_value(text) for text in column.texts]
    for code, text in enumerate(column.texts):
        if values[code] is None and text.lower() not in MISSING:
            raise _bad_label(place(column.first_row(code)), column.name, text)
    return values


def _bad_label(place: str, name: str, text: str) -> InputError:
    is_number = not np.isnan(as_number(text.replace(",", ".")))
    return InputError(
        f'{place}: label "{name}" is "{text}"; a label must be 0/1, -1/+1, true/false, yes/no or '
        f"Y/N.{' For numeric targets, set `task: regression`.' * is_number}"
    )
