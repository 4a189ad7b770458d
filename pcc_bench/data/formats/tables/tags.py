"""One column of tag lists as labels, and the columns that only look like one."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pcc_bench.arrays import Bits
from pcc_bench.data.dataset import Reading
from pcc_bench.data.formats import limits
from pcc_bench.data.formats.labels import label_value
from pcc_bench.data.formats.roles import folded
from pcc_bench.data.formats.tables.column import CellColumn
from pcc_bench.data.formats.tables.layout import is_number
from pcc_bench.data.formats.tables.tag_syntax import SEPARATOR, UnreadableTagsError, split_tags
from pcc_bench.data.formats.values import MISSING, as_number, in_order
from pcc_bench.errors import InputError
from pcc_bench.text import listed

_TagsOf = dict[str, list[str]]  # the tags of each distinct cell

_BIT_STRING = re.compile(r"(?:0b|b?')?([01]+|[yn]+|[tf]+)'?", re.IGNORECASE)
_R_RANGE = re.compile(r"\d+:\d+")
_OWN_COLUMNS = "a value for each label rather than a list of tags. Give each label its own column"
_NUMBERS = (
    "and the column holds numbers rather than tags. For a numeric target, set `task: regression`; "
    'if they are tags, write each cell as a list such as ["1.5"]'
)


def holds_tags(column: CellColumn) -> bool:
    """A yes/no column with a few slips is not taken for tags; its slips are reported."""
    values = {text: label_value(text) for text in set(column.cells) if text}
    if None in values.values() and not (1 in values.values() and {0, -1} & set(values.values())):
        # With no opposite, a letter such as F is a tag.
        values = {
            text: None if text.isalpha() and len(text) == 1 else v for text, v in values.items()
        }
    filled = [text for text in column.cells if text]
    others = [text for text in filled if values[text] is None]
    return 2 * len(others) > len(filled) or any(map(SEPARATOR.search, others))


def tag_bits(column: CellColumn, reading: Reading) -> tuple[Bits, tuple[str, ...]]:
    codes, texts = pd.factorize(column.cells)
    by_spaces = not any(map(SEPARATOR.search, texts))
    tags_of = {text: _tags(column, text, by_spaces) for text in texts}
    if fault := _not_tags({text: tags for text, tags in tags_of.items() if tags}, len(codes)):
        raise _refusal(column, *fault)
    tag_lists = _without_zero_decimals(list(tags_of.values()))
    spellings = {folded(tag): tag for tags in reversed(tag_lists) for tag in tags}
    if not spellings:
        raise InputError(f'{column.path}: column "{column.name}" holds no tags.')
    limits.check_shape(column.path, rows=len(codes), labels=len(spellings))
    label_of = {tag: label for label, tag in enumerate(in_order(spellings))}
    Y = np.zeros((len(texts), len(label_of)), np.uint8)
    for row, tags in enumerate(tag_lists):
        Y[row, [label_of[folded(tag)] for tag in tags]] = 1
    names = tuple(spellings[tag] for tag in label_of)
    how = ", separated by spaces" * (by_spaces and any(" " in text for text in texts))
    reading.notes.append(f'Column "{column.name}" was read as lists of tags{how}.')
    if len(names) > 1 and Y.sum(axis=1).max() == 1:
        reading.warnings.append(
            f'No row has more than one tag in "{column.name}", so each value became a label '
            f"({listed([name[:30] for name in names])}). If it is one yes/no label, write it as "
            "0/1; if a cell holds several tags, separate them with , ; or |."
        )
    return Y[codes], names


def _tags(column: CellColumn, text: str, by_spaces: bool) -> list[str]:
    if text and text.lower() in MISSING:
        cause = "but labels cannot be missing. Leave the cell empty for a row with no tags"
        raise _refusal(column, text, cause)
    try:
        return split_tags(text, by_spaces)
    except UnreadableTagsError as error:
        remedy = 'Write tags as a;b or, if they have such characters, as the JSON list ["a", "b"]'
        raise _refusal(column, text, f"{error}. {remedy}") from None


def _refusal(column: CellColumn, text: str, cause: str) -> InputError:
    shown = text if len(text) <= 60 else f"{text[:57]}..."
    return InputError(f'{column.place_of(text)}: "{column.name}" is "{shown}", {cause}.')


def _not_tags(tags_of: _TagsOf, n_rows: int) -> tuple[str, str] | None:
    """A cell that shows the column to be something else, and what."""
    for text in _indicators(tags_of) or _bit_strings(list(tags_of)):
        return text, _OWN_COLUMNS
    if any(text.startswith("c(") for text in tags_of):
        for text in filter(_R_RANGE.fullmatch, tags_of):
            return text, "which is R's short form of a run of numbers. Write each tag out"
    for text in _measurements(tags_of, n_rows):
        return text, _NUMBERS
    return None


def _indicators(tags_of: _TagsOf) -> list[str]:
    """`[1, 0, 1]` would pass for the tags 0 and 1, and `a:1;b:0` for a tag of each pair."""
    tags = {tag for tags in tags_of.values() for tag in tags}
    if all(label_value(tag) is not None for tag in tags):
        is_even = {len(tags) for tags in tags_of.values()} == {2}
        return [text for text, tags in tags_of.items() if is_even or len(set(tags)) < len(tags)]
    pairs = [re.fullmatch(r".*[^\d\s]\s*[:=]\s*([^:=]+)", tag) for tag in tags]
    are_flags = all(p and (label_value(p[1]) is not None or 0 < as_number(p[1]) < 1) for p in pairs)
    return list(tags_of) if are_flags else []


def _bit_strings(texts: list[str]) -> list[str]:
    """A spreadsheet drops the leading zeros of 0011, so the lengths may differ."""
    matches = [match for text in texts if (match := _BIT_STRING.fullmatch(text))]
    if len(matches) < len(texts):
        return []
    return [m[0] for m in matches if len(m[1]) > 2 or (len(m[1]) == 2 and m[1] not in ("10", "11"))]


def _measurements(tags_of: _TagsOf, n_rows: int) -> list[str]:
    """Whole numbers may be tags, and so may codes such as 250.01 in lists of varying length."""
    texts = [text for text in tags_of if "'" not in text and '"' not in text]
    plain = [text.replace("−", "-").strip("%$€£ ") for text in texts]
    if not texts or len(texts) < len(tags_of):
        return []
    if all(map(is_number, plain)):
        # 3,4 is two tags among cells that have one, and a decimal among cells that are alike.
        commas = [text for text in texts if "," in text and " " not in text]
        are_decimal = 5 * len(commas) >= 4 * len(texts) and len(texts) > 2
        fractions = [t for t, p in zip(texts, plain, strict=True) if as_number(p) % 1 > 0]
        leading_zeros = [text for text in commas if re.search(r",0\d", text)]
        are_distinct = "," not in "".join(texts) and len(texts) >= max(10, 0.8 * n_rows)
        return fractions or leading_zeros or commas * are_decimal or texts * are_distinct
    lists = list(tags_of.values())
    reals = [text for text in texts if as_number(text) % 1 > 0]
    if 2 * len(reals) > len(texts) and not any(map(SEPARATOR.search, texts)):
        return reals  # among a few fillers, such as - or "unknown"
    if len({len(tags) for tags in lists}) == 1 and all(is_number(t) for ts in lists for t in ts):
        return [text for text, tags in tags_of.items() if any(as_number(t) % 1 > 0 for t in tags)]
    return []


def _without_zero_decimals(tag_lists: Sequence[list[str]]) -> Sequence[list[str]]:
    """A spreadsheet writes the tag 3 as 3.0. Among codes such as 3.1 that is another tag."""
    tags = {tag for tags in tag_lists for tag in tags}
    decimals = [match for tag in tags if (match := re.fullmatch(r"(\d+)\.(\d*)", tag))]
    if any(match[2].strip("0") for match in decimals):
        return tag_lists
    whole = {match[0]: match[1] for match in decimals}
    return [[whole.get(tag, tag) for tag in tags] for tags in tag_lists]
