"""Columns of tags as labels, and the columns that only look like one."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.data.formats import limits, values
from pcc_bench.data.formats.columns import FileColumns, Tags
from pcc_bench.data.formats.roles import folded
from pcc_bench.data.formats.tables import tag_syntax as syntax
from pcc_bench.data.formats.values import MISSING, as_number, in_order, is_number, label_value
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


def hold_tags(table: FileColumns, columns: list[int]) -> bool:
    """Several columns, such as tag1 to tag3, hold tags if a row seldom has one value twice."""
    if not all(_holds_tags(cells) for cells in map(table.texts, columns) if any(cells)):
        return False
    if len(columns) == 1:
        return any(table.texts(columns[0]))
    rows = zip(*map(table.texts, columns), strict=True)
    filled = [[cell for cell in row if cell.lower() not in MISSING] for row in rows]
    are_even = len(set(map(len, filled))) == 1
    if are_even and all(is_number(cell) for row in filled for cell in row):
        return False
    return any(filled) and 10 * sum(len(set(row)) < len(row) for row in filled) <= len(filled)


def _holds_tags(cells: Array) -> bool:
    """A yes/no column with a few slips is not taken for tags; its slips are reported."""
    counts = Counter(text for text in cells if text.lower() not in MISSING)
    meant = {text: label_value(text) for text in counts}
    if all(text.lower() in values.MARKS for text in counts):
        return False
    if None in meant.values() and not (1 in meant.values() and {0, -1} & set(meant.values())):
        # With no opposite, a letter such as F is a tag.
        meant = {t: None if t.isalpha() and len(t) == 1 else v for t, v in meant.items()}
    others = [text for text in counts if meant[text] is None]
    are_most = 2 * sum(counts[text] for text in others) > counts.total()
    return are_most or any(map(syntax.SEPARATOR.search, others))


def tag_bits(table: FileColumns, columns: list[int], known: Sequence[str] = ()) -> Tags:
    """A label for each of the `known` tags or, without those, each tag of the training rows."""
    cells, name = np.column_stack(list(map(table.texts, columns))), table.names[columns[0]]
    tags_of = _tags_of(table, columns, known)
    spellings = {folded(tag): tag for tags in reversed(tags_of.values()) for tag in tags}
    training = cells if table.test_rows is None else cells[: table.test_rows[0]]
    trained = {folded(tag) for text in set(training.flat) for tag in tags_of.get(text, ())}
    names = list(known) or [spellings[tag] for tag in in_order(trained)]
    if not names:
        raise InputError(f'{table.path}: column "{name}" holds no tags.')
    limits.check_shape(table.path, rows=len(cells), labels=len(names))
    label_of = {folded(tag): label for label, tag in enumerate(names)}
    labels_of = {
        text: [label_of[tag] for tag in map(folded, tags) if tag in label_of]
        for text, tags in tags_of.items()
    }
    Y = np.zeros((len(cells), len(names)), np.uint8)
    for (row, _), text in np.ndenumerate(cells):
        Y[row, labels_of.get(text, [])] = 1
    if new := [spellings[tag] for tag in in_order(spellings.keys() - label_of.keys())]:
        whose = "the model does not know" if known else "no training row has"
        table.notes.append(f"Tags that {whose} are not scored ({len(new):,}): {listed(new)}.")
    if len(names) > 1 and not known and Y.sum(axis=1).max() == 1:
        table.warnings.append(
            f'No row has more than one tag in "{name}", so each value became a label '
            f"({listed([tag[:30] for tag in names])}). If it is one yes/no label, write it as "
            "0/1; if a cell holds several tags, separate them with , ; or |."
        )
    is_unknown = np.array([len(columns) == 1 and text not in tags_of for text in cells[:, 0]])
    return (np.where(is_unknown[:, None], np.nan, Y) if is_unknown.any() else Y), names


def _tags_of(table: FileColumns, columns: list[int], known: Sequence[str]) -> _TagsOf:
    """A cell such as NA or null is left out as missing, unless it is a tag elsewhere."""
    counts = Counter(text for column in columns for text in table.texts(column))
    try:
        parsed = {}
        for text in counts:
            parsed[text] = syntax.parse_tags(text)
        lists = [tags for tags in parsed.values() if isinstance(tags, list)]
        separators = syntax.find_separators(
            {rest for rest in parsed.values() if isinstance(rest, str)},
            {folded(tag) for tags in (known, *lists) for tag in tags},
            may_be_whole=len(columns) > 1 or any(len(tags) > 1 for tags in lists),
            barred="".join(re.findall(r"[|;, ]|#(?=\w)", "".join(known))),
        )
        tags_of = {}
        for text, rest in parsed.items():
            tags_of[text] = syntax.tags_in(rest, separators) if isinstance(rest, str) else rest
    except syntax.UnreadableTagsError as error:
        remedy = 'Write tags as a;b or, if they have such characters, as the JSON list ["a", "b"]'
        raise _refusal(table, columns, text, f"{error}. {remedy}") from None
    missing = values.NO_VALUE if table.names[columns[0]] in table.strings else MISSING
    doubtful = {text for text in counts if text and text.lower() in missing}
    sure = {folded(tag) for t in tags_of.keys() - doubtful for tag in tags_of[t]}
    for text in doubtful:
        if folded(text) not in sure | set(map(folded, known)):
            del tags_of[text]
    if not known and (fault := _not_tags({t: tags for t, tags in tags_of.items() if tags}, counts)):
        raise _refusal(table, columns, *fault)
    how = " and ".join({" ": "spaces", "\n": "line breaks"}.get(s, f'"{s}"') for s in separators)
    subject = listed([f'"{table.names[column]}"' for column in columns])
    table.notes.append(f"Tags were read from {subject}{f', separated by {how}' * bool(how)}.")
    return dict(zip(tags_of, _without_zero_decimals(list(tags_of.values())), strict=True))


def _refusal(table: FileColumns, columns: list[int], text: str, cause: str) -> InputError:
    column = next(column for column in columns if text in table.texts(column))
    place, name = table.place_of(column, text), table.names[column]
    shown = text if len(text) <= 60 else f"{text[:57]}..."
    return InputError(f'{place}: "{name}" is "{shown}", {cause}.')


def _not_tags(tags_of: _TagsOf, counts: Counter[str]) -> tuple[str, str] | None:
    """A cell that shows the column to be something else, and what."""
    for text in _indicators(tags_of) or _bit_strings(list(tags_of)):
        return text, _OWN_COLUMNS
    if any(text.startswith("c(") for text in tags_of):
        for text in filter(_R_RANGE.fullmatch, tags_of):
            return text, "which is R's short form of a run of numbers. Write each tag out"
    for text in _measurements(tags_of, counts):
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


def _measurements(tags_of: _TagsOf, counts: Counter[str]) -> list[str]:
    """Whole numbers may be tags, and so may codes such as 250.01 in lists of varying length."""
    texts = [text for text in tags_of if "'" not in text and '"' not in text]
    plain = [text.replace("−", "-").strip("%$€£ ") for text in texts]
    if not texts or len(texts) < len(tags_of):
        return []
    if all(map(is_number, plain)):
        # 3,4 is two tags among cells that have one, and a decimal among cells that are alike.
        commas = [text for text in texts if "," in text and " " not in text]
        are_decimal = len(texts) > 2 and (
            5 * sum(counts[t] for t in commas) >= 4 * sum(counts[t] for t in texts)
        )
        fractions = [t for t, p in zip(texts, plain, strict=True) if as_number(p) % 1 > 0]
        leading_zeros = [text for text in commas if re.search(r",0\d", text)]
        are_distinct = "," not in "".join(texts) and len(texts) >= max(10, 0.8 * counts.total())
        return fractions or leading_zeros or commas * are_decimal or texts * are_distinct
    lists = list(tags_of.values())
    reals = [text for text in texts if as_number(text) % 1 > 0]
    if 2 * len(reals) > len(texts) and not any(map(syntax.SEPARATOR.search, texts)):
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
