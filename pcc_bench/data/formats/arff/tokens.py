"""Splitting a line of ARFF as Weka does: commas and white space alike separate, % comments."""

import re

from pcc_bench.errors import InputError

_TOKEN = re.compile(
    r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[{}]|%.*|(?:\\['"]|[^\x00- ,{}'"%])+|['"]"""
)
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|u[0-9a-fA-F]{4}|.)")
_CONTROLS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}


def split(line: str, place: str) -> list[str]:
    """The tokens, with their quotes still on: a quoted ? or brace is ordinary text."""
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
