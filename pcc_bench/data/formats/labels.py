"""Label columns as bits, and target columns as numbers, in every format."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Bits, Floats, Ints
from pcc_bench.data.formats.values import TRUTH_WORDS, Place, as_number
from pcc_bench.errors import InputError

_WORDS = TRUTH_WORDS | {word[0]: bit for word, bit in TRUTH_WORDS.items()}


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


def label_bits(columns: Iterable[LabelColumn], place: Place, notes: list[str]) -> Bits:
    """-1 means no, unless a label also says no in another way: then it may mean unknown."""
    bits, first = [], dict[int, tuple[str, int]]()
    for column in columns:
        values = [label_value(text) for text in column.texts]
        for code, value in enumerate(values):
            if value is None:
                raise _bad_label(place(column.first_row(code)), column.name, column.texts[code])
            if value not in first:
                first[value] = column.name, column.first_row(code)
        bits.append((np.array(values) == 1)[column.codes])
    if -1 in first and 0 in first:
        name, row = first[-1]
        raise InputError(
            f'{place(row)}: label "{name}" is -1, but labels are also 0, so -1 may mean unknown. '
            "Use either 0/1 or -1/+1 throughout; a label cannot be missing."
        )
    if -1 in first:
        notes.append("A label of -1 was read as absent.")
    return np.column_stack(bits).astype(np.uint8)


def _bad_label(place: str, name: str, text: str) -> InputError:
    found = f'"{text}"' if text else "missing"
    is_number = not np.isnan(as_number(text.replace(",", ".")))
    return InputError(
        f'{place}: label "{name}" is {found}; a label must be 0/1, -1/+1, true/false, yes/no or '
        f"Y/N.{' For numeric targets, set `task: regression`.' * is_number}"
    )


def complete_target(name: str, numbers: Floats, place: Place) -> Floats:
    for row in np.flatnonzero(np.isnan(numbers))[:1]:
        raise InputError(
            f'{place(int(row))}: target "{name}" is missing. Fill it in, or remove the row.'
        )
    return numbers
