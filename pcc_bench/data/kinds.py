"""What a column holds where no type says so: ids, dates, lists of values, text or categories."""

import contextlib
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from pcc_bench.arrays import Array, Floats, Ints, dense
from pcc_bench.data.copies import copy_groups
from pcc_bench.data.formats.roles import folded
from pcc_bench.data.formats.values import coded
from pcc_bench.data.table import BINARY, Table, with_columns
from pcc_bench.data.tokens import words
from pcc_bench.text import counted

_MANY = 20  # rows or values: fewer show no pattern
_SAMPLE = 2000  # values by which a column is judged
_NEARLY_ALL = 0.8
_DAY = np.timedelta64(1, "D")

# These match a name in lower case, with spaces between its words.
_ID_NAME = re.compile(r"id( .*)?|(.* )?(id|uu?id|guid|pk|identifier|(row|user|item|doc)id)")
_NUMBERING_NAME = re.compile(r"(.* )?(no|nr|num|number|serial|ref|key)|#|index|idx|row|unnamed \d+")
_QUANTITY_NAME = re.compile(
    r"\b(price|cost|amount|total|count|quantity|salary|income|revenue|budget|sale|view|vote|score"
    r"|value|fee|rent|balance|usd|eur|cent|distance|mileage|byte"
    r"|age|size|length|weight|height|area|population|duration|year|date|time|timestamp)s?\b"
)
_ADDRESS = re.compile(r"\S+@\S+\.\w+|[{(]?[\da-fA-F-]{8,}[})]?")  # an e-mail, UUID or hash
_LIST = re.compile(r"""\[\s*(['"].*['"]|\d+(,\s*\d+)*)?\s*\]""", re.DOTALL)
_ITEM = re.compile(r"""'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)"|(\d+)""")

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_ORDINAL = r"\d\d?(st|nd|rd|th|\.)?"
_DATE = re.compile(
    r"(?:(?P<iso>\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}-\d\d)"
    r"|(?P<a>\d\d?)(?:[-/]|\.(?=\d\d\.|\d\.\d{4}))(?P<b>\d\d?)[-/.](\d\d){1,2}"
    rf"|([a-z]+,? )?({_ORDINAL}[- /]?{_MONTH}|{_MONTH} {_ORDINAL}(?=\W)|{_MONTH}(?=.\d{{4}}))"
    r",?[- /]?(\d\d){1,2})(,?[T ]\s*\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
# Values that are neither categories nor text, and cannot be turned into numbers unasked.
_MISFITS = {
    "times of day": r"\d\d?:\d\d(:[\d.]+)?( ?[apAP][mM])?",
    "lists of numbers": r"[\[({][-+\d.,eE\s]+[\])}]",
    "numbers with a unit": r"[-+]?\d+([.,]\d+)?\s?([^\W\d][^\s\d]{0,7}|°.?)",
}


class Settled(NamedTuple):
    table: Table
    left_out: list[str]
    notes: list[str]


def settle(table: Table, meant: Collection[str] = (), n_training: int | None = None) -> Settled:
    """Leave out ids, and give nominal columns that hold no categories their own kind.

    Columns in `meant` stay as they are. The first `n_training` rows, by default all, decide.
    """
    schema, meant = table.schema, set(meant)
    training = table if n_training is None else table[:n_training]
    originals = cache(lambda: _original_rows(training))
    ids = [
        column for column in _numeric_ids(training, originals) if schema.names[column] not in meant
    ]
    as_written = set(schema.as_written)
    texts, lists, dates = dict(table.texts), dict(schema.lists), dict(schema.dates)
    categories, recoded, notes = list(schema.categories), dict[int, Floats](), list[str]()
    for column, (name, values) in enumerate(zip(schema.names, schema.categories, strict=True)):
        if not values or values == BINARY or name in meant:
            continue
        codes = np.nan_to_num(dense(table.X[:, [column]])[:, 0], nan=len(values)).astype(int)
        cells = np.array([*values, ""], object)
        counts = np.bincount(codes[:n_training], minlength=len(cells))[:-1]
        used = cells[:-1][counts > 0]
        sample = used[:: len(used) // _SAMPLE + 1].tolist()
        if not sample:
            continue
        distinct = len(used) / counts.sum()
        if distinct < 0.5 and len(used) >= _MANY:
            distinct = len(used) / np.sum(codes[originals()] < len(values))
        if how := _date_order(sample, used):
            recoded[column], categories[column], dates[name] = days(cells, how)[codes], None, how
            notes.append(_date_note(name, how, used))
        elif separator := _list_separator(sample):
            texts[name], lists[name] = cells[codes], separator
            notes.append(f'Column "{name}" was read as lists of values, split at "{separator}".')
        elif _are_ids(name, sample, distinct):
            ids.append(column)
        elif _are_texts(sample, distinct):
            texts[name] = cells[codes]
            notes.append(f'Column "{name}" was read as text; `nominal` would make it categories.')
        elif name not in as_written and (twins := _commonest_spellings(values, counts)):
            recoded[column], categories[column] = coded(
                codes, [*map(twins.get, values, values), None]
            )
            rare, usual = next(iter(twins.items()))
            notes.append(
                f'In column "{name}", values such as "{rare}" and "{usual}" were taken as one; '
                "`nominal` would keep them apart."
            )
    left_out = [schema.names[column] for column in sorted(ids)]
    notes += [
        f'Column "{name}" was left out as an id; `numeric`, `nominal` or `text` would keep it.'
        for name in left_out
    ]
    if not notes:
        return Settled(table, [], [])
    gone = {*left_out, *texts}
    kept = [column for column, name in enumerate(schema.names) if name not in gone]
    schema = replace(
        schema,
        names=tuple(schema.names[column] for column in kept),
        categories=tuple(categories[column] for column in kept),
        text=tuple(texts),
        lists=lists,
        dates=dates,
        as_written=tuple(n for n in schema.as_written if n not in gone and n not in dates),
    )
    return Settled(Table(schema, with_columns(table.X, recoded, kept), texts), left_out, notes)


def days(cells: Array, how: str) -> Floats:
    """Days since 1970, in UTC if no zone is given; NaN where a cell is no date.

    `how` is "day first" or "month first". A date that starts with its year reads alike under both.
    """
    codes, texts = pd.factorize(np.asarray(cells, object), use_na_sentinel=False)
    found, alike = np.full(len(texts), np.nan), defaultdict[bool, list[int]](list)
    for code, text in enumerate(texts):
        match = _DATE.fullmatch(str(text))
        if match and match["iso"] == text and text.count("-") == 2 and len(text) == 10:
            with contextlib.suppress(ValueError):  # pandas takes far longer over a single date
                found[code] = np.datetime64(text, "D").astype(float)
        elif match and int(match["b" if how == "day first" else "a"] or 0) <= 12:
            alike[bool(match["iso"])].append(code)
    for is_iso, chosen in alike.items():
        with warnings.catch_warnings(action="ignore"):
            moments = pd.to_datetime(
                texts[chosen].astype(str),
                format="ISO8601" if is_iso else "mixed",
                dayfirst=how == "day first" and not is_iso,
                errors="coerce",
                utc=True,
            )
        found[chosen] = (moments.tz_localize(None).to_numpy() - np.datetime64(0, "D")) / _DAY
    return found[codes]


def listed_values(cell: str, separator: str) -> list[str]:
    """Without case or padding. A cell that is a JSON or Python list needs no separator."""
    is_literal = _LIST.fullmatch(cell)
    parts = map("".join, _ITEM.findall(cell)) if is_literal else cell.split(separator)
    return [value for part in parts if (value := folded(part)) not in ("", "?")]


def are_dates(values: Collection[str]) -> bool:
    return _share(_DATE, values) >= _NEARLY_ALL


def misfit(values: Sequence[str]) -> str | None:
    """What the values are, if they stand for numbers."""
    shares = {what: _share(form, values[:_SAMPLE]) for what, form in _MISFITS.items()}
    return next((what for what, share in shares.items() if share >= _NEARLY_ALL), None)


def _original_rows(table: Table) -> Ints:
    """Those that copy no earlier one. A copied row repeats its id."""
    groups = copy_groups(table)
    return np.arange(table.shape[0]) if groups is None else np.unique(groups, return_index=True)[1]


def _numeric_ids(table: Table, originals: Callable[[], Ints]) -> Iterator[int]:
    # The first rows rule out nearly every column, which keeps a wide table cheap.
    head = table.X[:_MANY]
    is_filled = 2 * np.ravel((head != 0).sum(axis=0)) >= head.shape[0]
    columns = np.flatnonzero(is_filled & (table.schema.n_values == 0))
    head = np.sort(dense(head[:, columns]), axis=0)
    is_varied = 4 * (np.diff(head, axis=0) > 0).sum(axis=0) >= len(head)
    columns = columns[is_varied & ~(head % 1 > 0).any(axis=0)]
    if not len(columns):
        return
    block = dense(table.X[:, columns])[originals()]
    n_distinct = 1 + (np.diff(np.sort(block, axis=0), axis=0) > 0).sum(axis=0)
    for place in np.flatnonzero(2 * n_distinct >= len(block)):
        name, cells = table.schema.names[columns[place]], block[:, place]
        cells = cells[~np.isnan(cells)]
        if name not in table.schema.dates and _numbers_rows(name, cells, n_distinct[place]):
            yield int(columns[place])


def _numbers_rows(name: str, cells: Floats, n_distinct: int) -> bool:
    name, n = _spaced(name), len(cells)
    if _ID_NAME.fullmatch(name):
        return not (cells % 1).any()
    if n < _MANY or n_distinct < 0.98 * n or (cells % 1).any():
        return False
    if _NUMBERING_NAME.fullmatch(name) or abs(cells).max() > 2**53:
        return True
    if _QUANTITY_NAME.search(name):
        return False
    # Measurements that lay this close together would often tie: about n / (2 * step) times.
    steps = np.diff(np.unique(cells)).astype(np.int64)
    if n / (2 * np.median(steps) / np.gcd.reduce(steps)) >= 10 * (1 + n - n_distinct):
        return True
    # A table may be sorted by a measurement, but that seldom rises as evenly as a counter.
    is_sorted = abs(np.sign(np.diff(cells)).sum()) == n - 1
    return bool(is_sorted and abs(np.corrcoef(cells, np.arange(n))[0, 1]) > 0.995)


def _are_ids(name: str, values: list[str], distinct: float) -> bool:
    """`distinct` is the number of values over the number of cells."""
    if distinct < 0.5 or len(values) < 3:
        return False
    if _ID_NAME.fullmatch(_spaced(name)):
        return True
    if len(values) < _MANY / 2 or misfit(values):
        return False
    forms = {re.sub(r"\d+", "0", value) for value in values}
    if len(forms) > 1 and np.mean([sum(map(str.isalpha, f.split())) for f in forms]) >= 3:
        return False  # messages from a few templates, as in a log
    lengths = [len(value) for value in values]
    is_code = max(lengths) - min(lengths) <= 1 and _share(r"[\w-]+", values) == 1
    return (
        len(forms) <= min(30, len(values) / 5)
        or _share(_ADDRESS, values) >= _NEARLY_ALL
        or (is_code and _share(r".*\d.*", values) > 0.2)
    )


def _are_texts(values: list[str], distinct: float) -> bool:
    """Prose, and titles or names too: new rows will have other values, but the same words."""
    if len(values) < (3 if distinct >= 0.5 else _MANY) or misfit(values):
        return False
    n_words = np.mean([len(words(value)) for value in values])
    if len(values) < _MANY:
        return bool(n_words >= 3)
    return bool(distinct >= 0.5 or (distinct >= 0.2 and n_words >= 2) or n_words >= 8)


def _list_separator(values: list[str]) -> str | None:
    if _share(_LIST, values) >= _NEARLY_ALL:
        return ","
    for separator, most_words in (("|", 4), (";", 4), (",", 3)):
        if sum(separator in value for value in values) < max(2, len(values) / 4):
            continue
        lists = [listed_values(value, separator) for value in values]
        later = {value for parts in lists for value in parts[1:]}
        # Unlike the parts of "Portland, OR", a list's values turn up in any place.
        n_moving = sum(parts[0] in later for parts in lists if parts)
        n_words = [len(value.split()) for parts in lists for value in parts]
        are_short = sum(n_words) <= most_words * len(n_words)
        if are_short and n_moving > len(lists) / 20 * (separator == ","):
            return separator
    return None


def _date_order(sample: list[str], values: Array) -> str | None:
    if not are_dates(sample):
        return None
    dated = [match for value in values if (match := _DATE.fullmatch(value)) and match["a"]]
    lead = sum((int(match["a"]) > 12) - (int(match["b"]) > 12) for match in dated)
    is_dotted = any(match[0][match.end("a")] == "." for match in dated)
    how = "day first" if lead > 0 or (is_dotted and not lead) else "month first"
    return how if np.isfinite(days(np.array(sample), how)).mean() >= _NEARLY_ALL else None


def _date_note(name: str, how: str, values: Array) -> str:
    matches = [_DATE.fullmatch(value) for value in values]
    months = [max(int(m["a"]), int(m["b"])) <= 12 for m in matches if m and m["a"]]
    note = f'Column "{name}" was read as dates{f", {how}" * bool(months)}.'
    if months and all(months):
        note += " None shows which comes first; if that is wrong, write them as 2024-01-31."
    if len(unread := values[np.isnan(days(values, how))]):
        note += f' Not dates, and so missing: {counted(len(unread), "value")}, as "{unread[0]}".'
    return note


def _commonest_spellings(values: Sequence[str], counts: Array) -> dict[str, str]:
    """For each value that another outnumbers in other case or spacing, that other."""
    usual: dict[str, str] = {}
    by_count = (values[code] for code in np.argsort(-counts, kind="stable"))
    return {v: twin for v in by_count if (twin := usual.setdefault(folded(v), v)) != v}


def _share(pattern: str | re.Pattern[str], values: Collection[str]) -> float:
    return sum(map(bool, map(re.compile(pattern).fullmatch, values))) / max(1, len(values))


def _spaced(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
