"""A table's labels: a column for each, or one column of tag lists."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pcc_bench.arrays import Bits
from pcc_bench.data.formats import limits
from pcc_bench.data.formats.roles import folded
from pcc_bench.data.formats.tables.column import CellColumn
from pcc_bench.data.formats.tables.table import MISSING
from pcc_bench.data.formats.values import in_order, label_bit, refuse_label
from pcc_bench.errors import InputError

_TAG_SEPARATOR = re.compile(r"[,;|\n]")
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_BRACKETS = ("[]", "()", "{}")


def read_labels(columns: Sequence[CellColumn]) -> tuple[Bits, tuple[str, ...]]:
    if len(columns) == 1 and _holds_tags(columns[0]):
        return _tag_bits(columns[0])
    return np.column_stack([_bits(c) for c in columns]), tuple(c.name for c in columns)


def _bit(text: str) -> int | None:
    return label_bit(re.sub(r",0{1,2}$", "", text))  # 1,0 is 1.0 with a decimal comma


def _bits(column: CellColumn) -> Bits:
    codes, texts = pd.factorize(column.cells)
    for text in texts:
        if _bit(text) is None:
            refuse_label(column.place_of(text), column.name, text)
    return np.array([_bit(text) for text in texts], np.uint8)[codes]


def _holds_tags(column: CellColumn) -> bool:
    """A yes/no column with a few slips is not taken for tags; its slips are reported."""
    filled = [text for text in column.cells if text]
    others = [text for text in filled if _bit(text) is None]
    return 2 * len(others) > len(filled) or any(map(_TAG_SEPARATOR.search, others))


def _split(text: str, has_separators: bool) -> list[str]:
    """The tags of `a, b`, `a;b`, `a|b` or `['a', 'b']`; of `a b` if no cell has a separator."""
    if text[:1] + text[-1:] in _BRACKETS:
        text = text[1:-1]
        if not _QUOTED.sub("", text).strip(", \n"):
            return [tag for item in _QUOTED.findall(text) if (tag := item[1:-1].strip())]
    parts = _TAG_SEPARATOR.split(text)
    if not has_separators and len(parts) == 1:
        parts = re.findall(r"'[^']*'|\S+", text)
    return [tag for part in parts if (tag := part.strip().strip("'\""))]


def _tag_bits(column: CellColumn) -> tuple[Bits, tuple[str, ...]]:
    codes, texts = pd.factorize(column.cells)
    has_separators = any(map(_TAG_SEPARATOR.search, texts))
    for text in texts:
        if text and text.lower() in MISSING:
            raise InputError(
                f'{column.place_of(text)}: "{column.name}" is "{text}", but labels cannot be '
                "missing. Leave the cell empty for a row with no tags."
            )
    tag_lists = [_split(text, has_separators) for text in texts]
    _refuse_indicators(column, dict(zip(texts, tag_lists, strict=True)))
    spellings = {folded(tag): tag for tags in reversed(tag_lists) for tag in tags}
    if not spellings:
        raise InputError(f'{column.path}: column "{column.name}" holds no tags.')
    limits.check_shape(column.path, rows=len(codes), labels=len(spellings))
    label_of = {tag: label for label, tag in enumerate(in_order(spellings))}
    Y = np.zeros((len(texts), len(label_of)), np.uint8)
    for row, tags in enumerate(tag_lists):
        Y[row, [label_of[folded(tag)] for tag in tags]] = 1
    return Y[codes], tuple(spellings[tag] for tag in label_of)


def _refuse_indicators(column: CellColumn, tags_of: dict[str, list[str]]) -> None:
    """`[1, 0, 1]` gives three labels' values, which would pass for the two tags 0 and 1."""
    if all(label_bit(tag) is not None for tags in tags_of.values() for tag in tags):
        for text, tags in tags_of.items():
            if len(set(tags)) < len(tags):
                raise InputError(
                    f'{column.place_of(text)}: "{column.name}" is "{text}", a value for each label '
                    "rather than a list of tags. Give each label a column of its own."
                )
