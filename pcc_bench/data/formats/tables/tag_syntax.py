"""The tags in one cell, as people, Python, R, JSON, SQL and Stack Exchange write them."""

import ast
import html
import json
import re
import warnings
from contextlib import suppress

from pcc_bench.data.formats.values import MISSING

SEPARATOR = re.compile(r"[,;|\n]")

_QUOTED = re.compile(r"""[ub]?('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")""")
_PART = re.compile(r'\s*"[^"]*"\s*(?=[,;|\n]|$)|[^,;|\n]+')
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
_NAME_KEYS = ("name", "label", "tag", "title")


class UnreadableTagsError(ValueError):
    """Says what the cell is, in words that can follow its text in a message."""


def split_tags(text: str, by_spaces: bool) -> list[str]:
    """`by_spaces` makes `a b` two tags."""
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
    if inner and inner != text and (inner.lower() in MISSING or inner == "None"):
        raise UnreadableTagsError("a missing value in a list")
    if not _QUOTED.sub("", inner).strip(", \n") and (inner != text or "," in text):
        return [tag for item in _QUOTED.findall(inner) if (tag := _unquoted(item).strip())]
    if by_spaces and not SEPARATOR.search(inner):
        return _checked(re.findall(r"""'[^']*'|"[^"]*"|\S+""", inner))
    return _checked(_PART.findall(inner))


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
    return [_name(item) for item in (value if isinstance(value, list) else [value])]


def _name(item: object) -> str:
    fields = {str(k).lower(): v for k, v in item.items()} if isinstance(item, dict) else {}
    key = next((key for key in _NAME_KEYS if key in fields), None)
    if key is None or not isinstance(name := fields[key], str) or not name.strip():
        raise UnreadableTagsError('which holds objects with no "name", not tags')
    if any(value is False for value in fields.values()):
        raise UnreadableTagsError("which holds objects with a false field, not plain tags")
    return name.strip()
