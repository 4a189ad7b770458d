"""ARFF's tokens, declarations and dates, as Weka accepts them."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from pcc_bench.data.formats import limits
from pcc_bench.data.formats.files import encoding_notes, open_text
from pcc_bench.errors import InputError

_TOKEN = re.compile(
    r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[{}]|%.*|(?:\\['"]|[^\x00- ,{}'"%])+|['"]"""
)
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|u[0-9a-fA-F]{4}|.)")
_CONTROLS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_TYPE = re.compile(r"(numeric|real|integer|string|date|relational|hierarchical)\b", re.IGNORECASE)

_DEFAULT_DATE = "yyyy-MM-dd'T'HH:mm:ss"
_DATE_PIECE = re.compile(r"'([^']*)'|([A-Za-z])\2*|.")
_UTC = re.compile(r"(?:UTC|GMT)(?:([+-])(\d\d?):?(\d\d)?)?", re.IGNORECASE)
# By letter: the directive for a run of one, two, three, and four or more of it.
_DIRECTIVES = {
    "y": "YyYY", "M": "mmbB", "E": "aaaA", "d": "dddd", "D": "jjjj", "H": "HHHH", "h": "IIII",
    "m": "MMMM", "s": "SSSS", "S": "ffff", "a": "pppp", "Z": "zzzz", "X": "zzzz", "z": "zzzz",
}  # fmt: skip


class Attribute(NamedTuple):
    name: str
    kind: str  # numeric, nominal, date, string, relational or hierarchical
    values: tuple[str, ...] | None = None
    date_pattern: str | None = None


class ArffFile:
    """A file's declarations, and its numbered `lines` below `@data`."""

    def __init__(self, path: Path) -> None:
        text = open_text(path)
        self.path, self.notes, self.lines = path, encoding_notes(path, text), enumerate(text, 1)
        self.relation = ""
        self.inputs = self.outputs = tuple[str, ...]()  # KEEL lists the features and the labels
        self.attributes = self._read_declarations()
        self.names = [attribute.name for attribute in self.attributes]

    def end_columns(self, count: int) -> tuple[str, ...]:
        """The names of the first n columns, or of the last -n, whichever of them are ignored."""
        return tuple(self.names[:count] if count > 0 else self.names[count:])

    def declared_labels(self) -> tuple[str, ...] | None:
        """KEEL's @outputs, or MEKA's `-C n` in the relation name."""
        meka = re.search(r"(?:^|[\s:])-[Cc]\s+(-?\d{1,9})\b", self.relation)
        return self.outputs or (self.end_columns(int(meka[1])) if meka and int(meka[1]) else None)

    def _read_declarations(self) -> list[Attribute]:
        attributes: dict[str, Attribute] = {}
        for number, line in self.lines:
            place = f"{self.path}, line {number}"
            keyword, *tokens = split(line, place) or [""]
            match keyword.lower():
                case "":
                    pass
                case "@relation":
                    self.relation = " ".join(map(unquoted, tokens))
                case "@attribute":
                    attribute = _attribute(tokens, place)
                    if attributes.setdefault(attribute.name, attribute) is not attribute:
                        raise InputError(f'{place}: column "{attribute.name}" is declared twice.')
                    limits.check_shape(place, columns=len(attributes))
                    if attribute.kind == "relational":
                        _skip_nested(self.lines, attribute.name, place)
                case "@inputs" | "@input":
                    self.inputs += tuple(map(unquoted, tokens))
                case "@outputs" | "@output":
                    self.outputs += tuple(map(unquoted, tokens))
                case "@data" if tokens:
                    raise InputError(f"{place}: the rows must start on the line below @data.")
                case "@data" if attributes:
                    return list(attributes.values())
                case _:
                    expected = "@attribute or @data" if attributes else "@relation or @attribute"
                    raise InputError(f'{place}: expected {expected}, found "{keyword[:40]}".')
        cause = "the file is cut short or is not ARFF"
        raise InputError(f"{self.path}: there is no @data line; {cause}.")


def _attribute(tokens: list[str], place: str) -> Attribute:
    if len(tokens) < 2:
        raise InputError(f"{place}: @attribute needs a name and a type.")
    name, declared, details = unquoted(tokens[0]), tokens[1], tokens[2:]
    if declared == "{":
        return Attribute(name, "nominal", _nominal_values(details, f'{place}: column "{name}"'))
    if not (known := _TYPE.match(declared)):
        raise InputError(
            f'{place}: column "{name}" has the unknown type "{declared}"; '
            "a name with spaces needs quotes."
        )
    kind = known[1].lower()
    if kind == "date":
        return Attribute(name, kind, None, unquoted(details[0]) if details else _DEFAULT_DATE)
    # Weka gives no meaning to `integer`, nor to a range after the type.
    return Attribute(name, "numeric" if kind in ("real", "integer") else kind)


def _nominal_values(tokens: list[str], subject: str) -> tuple[str, ...]:
    if "}" not in tokens[1:]:
        raise InputError(f"{subject} needs one or more values between {{ and }}.")
    values = tuple(map(unquoted, tokens[: tokens.index("}")]))
    for value, count in Counter(values).most_common(1):
        if count > 1:
            raise InputError(
                f'{subject} declares "{value}" twice; a value with spaces needs quotes.'
            )
    return values


def _skip_nested(lines: Iterator[tuple[int, str]], name: str, place: str) -> None:
    for _, line in lines:
        tokens = split(line, place)
        if len(tokens) > 1 and tokens[0].lower() == "@end" and unquoted(tokens[1]) == name:
            return
    raise InputError(f'{place}: relational column "{name}" has no @end.')


def split(line: str, place: str) -> list[str]:
    """Commas and white space separate alike. Quotes stay on: a quoted ? or brace is just text."""
    tokens: list[str] = _TOKEN.findall(line)
    if tokens and tokens[-1].startswith("%"):
        tokens.pop()
    if "'" in tokens or '"' in tokens:
        raise InputError(f"{place}: a quote is opened and never closed.")
    return tokens


def unquoted(token: str) -> str:
    if token[0] in "'\"":
        return _ESCAPE.sub(_unescape, token[1:-1])
    return token.replace("\\'", "'").replace('\\"', '"')


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROLS.get(code, code)


def milliseconds(text: str, pattern: str) -> float:
    """Since 1970, by a pattern of Java's. With no zone it is UTC, to read alike everywhere."""
    directives = _DATE_PIECE.sub(_translate, pattern)
    if "%z" in directives and not _UTC.search(directives):
        text = _UTC.sub(_offset, text)
    moment = datetime.strptime(text, directives)
    return float(round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000))


def _offset(zone: re.Match[str]) -> str:
    """Other zones' names stay unread: CST and IST each mean several."""
    return f"{zone[1] or '+'}{int(zone[2] or 0):02}{zone[3] or '00'}"


def _translate(piece: re.Match[str]) -> str:
    if letter := piece[2]:
        if letter not in _DIRECTIVES:
            raise ValueError(f'the pattern letter "{letter}" is not supported')
        return "%" + _DIRECTIVES[letter][min(len(piece[0]), 4) - 1]
    literal = piece[0] if piece[1] is None else piece[1] or "'"
    return literal.replace("%", "%%")
