"""The tags in one cell, as people, Python, R, JSON, SQL and Stack Exchange write them."""

import ast
import html
import json
import re
import warnings
from collections.abc import Callable, Collection
from contextlib import suppress

from pcc_bench.data.formats.roles import folded
from pcc_bench.data.formats.values import MISSING

SEPARATOR = re.compile(r"[,;|\n]")

_QUOTED = re.compile(r"""[ub]?('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")""")
_EACH_BRACKETED = [
    re.compile(rf"{left}([^{left}{right}]*){right}")
    for left, right in (("<", ">"), (r"\[", r"\]"), (r"\(", r"\)"), (r"\{", r"\}"))
]
# A constructor around a list, such as c(...), set(), ARRAY[...] or array([...], dtype=object).
_CONSTRUCTOR = re.compile(
    r"(?:c|[\w.]*(?i:list|set|array|tuple|vector|seq)|[\w.]+(?=\([\[{'\"]))"
    r"(?:\((.*?)(?:,\s*dtype=[^()]*)?\)|(\[.*\]))",
    re.DOTALL,
)
_EMPTY_R_VECTOR = re.compile(r"(character|integer|numeric|logical|factor)\(0\)")
_NUMPY_SCALAR = re.compile(r"np\.\w+\(('[^']*'|\"[^\"]*\"|[\d.]+)\)")
_REMARK = re.compile(r"(?<=\S) ?\([^()]*\)")  # as in "Mercury (planet)"
_LEFT_OVER = re.compile(r"""[][(){}"“”]|<[^\W\d]|[^\W\d]>$|^['‘][^\W\d]|',|':""")
_NULLS = MISSING | {"none"}
_NAME_KEYS = ("name", "label", "tag", "title")


class UnreadableTagsError(ValueError):
    """Says what the cell is, in words that can follow its text in a message."""


def parse_tags(text: str) -> list[str] | str:
    """The tags of a list whose syntax shows them; otherwise, the text that is left to split."""
    if text.startswith("&lt;"):
        text = html.unescape(text)
    text = _NUMPY_SCALAR.sub(r"\1", text)
    if _EMPTY_R_VECTOR.fullmatch(text):
        return []
    if re.match(r"""\[?\s*\{\s*(['"]).*?\1\s*:""", text):
        return _from_objects(text)
    for pattern in _EACH_BRACKETED:
        tags = pattern.findall(text)
        if len(tags) > (text[:1] != "<") and not pattern.sub("", text).strip(",;| \n"):
            if any(SEPARATOR.search(tag) for tag in tags):
                raise UnreadableTagsError("a list of lists")
            return _checked(tags)
    inner = _unwrapped(text)
    bare = set(re.split(r"[,\s]+", _QUOTED.sub("", inner).lower())) - {""}
    if inner != text and bare & _NULLS and all(map(str.isdecimal, bare - _NULLS)):
        raise UnreadableTagsError("which has a missing value in its list; remove that")
    if not _QUOTED.sub("", inner).strip(", \n") and (inner != text or "," in text):
        return [tag for item in _QUOTED.findall(inner) if (tag := _unquoted(item).strip())]
    return inner


def tags_in(text: str, separators: str) -> list[str]:
    return _checked(_split(text, separators))


def _split(text: str, separators: str) -> list[str]:
    """A # separates only before a letter or digit, so that c# stays a tag."""
    if separators == " ":
        return re.findall(r"""'[^']*'|"[^"]*"|\S+""", text)
    if separators == "#":
        return [tag for part in re.split(r"#(?=\w)", text) if (tag := part.strip())]
    marks = re.escape(separators or "\0")
    parts = re.findall(rf'\s*"[^"]*"\s*(?=[{marks}]|$)|[^{marks}]+', text)
    return [tag for part in parts if (tag := part.strip())]


def find_separators(
    cells: Collection[str], tags: Collection[str], may_be_whole: bool, barred: str = ""
) -> str:
    """A column's separator, with any other that is plainly a slip for it.

    `tags` are known from elsewhere. If a cell `may_be_whole`, a comma needs proof like a slip.
    """
    chosen = ""
    for mark in "\n|;,":
        if mark not in barred and any(mark in cell for cell in cells):
            parts = {part for cell in cells for part in _split(cell, chosen)}
            is_first = not chosen and not (may_be_whole and mark == ",")
            chosen += mark * (
                is_first or _splits_into_tags(parts, mark, tags, all if mark == "," else any)
            )
    if chosen or may_be_whole:
        return chosen
    for mark, inside in (("#", r"\S#\w"), (" ", r"\s")):
        is_used = mark not in barred and any(re.search(inside, cell) for cell in cells)
        if is_used and _splits_into_tags(cells, mark, tags, any):
            return mark
    return ""


def _splits_into_tags(
    parts: Collection[str], mark: str, tags: Collection[str], needed: Callable[..., bool]
) -> bool:
    """Unlike those of "Paint, indoor", any or all of a list's pieces occur alone, or one moves."""
    lists = [[*map(folded, _split(part, mark))] for part in parts if mark in part]
    alone = {*map(folded, parts), *tags}
    moving = {p for pieces in lists for p in pieces[:1]} & {p for ps in lists for p in ps[1:]}
    proven = sum(needed(p in alone for p in ps) or not moving.isdisjoint(ps) for ps in lists)
    return 2 * proven > len(lists)


def _unwrapped(text: str) -> str:
    if call := _CONSTRUCTOR.fullmatch(text):
        text = (call[1] or call[2] or "").strip()
    return text[1:-1].strip() if text[:1] + text[-1:] in ("[]", "()", "{}") else text


def _unquoted(item: str) -> str:
    value = _literal(item) if "\\" in item else None
    return value if isinstance(value, str) else item[1:-1]


def _checked(parts: list[str]) -> list[str]:
    """A bracket or quote that is left over shows a form of list that was not understood."""
    tags = []
    for part in map(str.strip, parts):
        if len(part) > 1 and part[0] == part[-1] and part[0] in "'\"":
            part = part[1:-1].strip()
        if _LEFT_OVER.search(_REMARK.sub("", part)) or re.fullmatch(r"[\w.]+\(.*\)", part):
            raise UnreadableTagsError(f"which leaves a bracket or quote in the tag {part[:40]}")
        tags.append(part.strip("'"))
    return [tag for tag in tags if tag]


def _literal(text: str) -> object:
    """The value of JSON or of a Python literal, or None. Nothing is executed."""
    for parse in (json.loads, ast.literal_eval):
        with (
            suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            return parse(text)
    return None


def _from_objects(text: str) -> list[str]:
    value = _literal(text)
    if isinstance(value, dict) and all(flag in (0, 1) for flag in value.values()):
        return [str(tag).strip() for tag, flag in value.items() if flag]
    if isinstance(value, dict) and len(value) == 1:  # Label Studio's {"choices": [...]}
        (tags,) = value.values()
        if isinstance(tags, list) and all(isinstance(tag, str) for tag in tags):
            return [tag.strip() for tag in tags if tag.strip()]
    return [_name(item) for item in (value if isinstance(value, list) else [value])]


def _name(item: object) -> str:
    fields = {str(k).lower(): v for k, v in item.items()} if isinstance(item, dict) else {}
    key = next((key for key in _NAME_KEYS if key in fields), None)
    if key is None or not isinstance(name := fields[key], str) or not name.strip():
        raise UnreadableTagsError('which holds objects with no "name", not tags')
    if any(value is False for value in fields.values()):
        raise UnreadableTagsError("which holds objects with a false field, not plain tags")
    return name.strip()
