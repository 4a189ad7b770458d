"""ARFF dates, whose formats are Java's. As in Weka, a date is a number of milliseconds."""

import re
from datetime import UTC, datetime

DEFAULT_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"

_PIECE = re.compile(r"'([^']*)'|([A-Za-z])\2*|.")
_UTC = re.compile(r"(?:UTC|GMT)(?:([+-])(\d\d?):?(\d\d)?)?", re.IGNORECASE)
# By letter: the directive for a run of one, two, three, and four or more of it.
_DIRECTIVES = {
    "y": "YyYY", "M": "mmbB", "E": "aaaA", "d": "dddd", "D": "jjjj", "H": "HHHH", "h": "IIII",
    "m": "MMMM", "s": "SSSS", "S": "ffff", "a": "pppp", "Z": "zzzz", "X": "zzzz", "z": "zzzz",
}  # fmt: skip


def milliseconds(text: str, pattern: str) -> float:
    """Since 1970; a time with no zone is in UTC, so it reads alike on every machine."""
    directives = _PIECE.sub(_translate, pattern)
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
