"""Tables as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable

from pcc_bench.report.tables.table import Strong, TextTable

# An underscore inside a word, as in stackex_chess, is already text.
_MARKUP = re.compile(r"[\\`*\[\]<>|&$~#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)")


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def to_markdown(table: TextTable) -> str:
    columns = range(len(table.header))
    rule = ["---:" if column and column not in table.prose else ":---" for column in columns]
    rows = [map(escape, table.header), rule, *(map(_cell, row) for row in table.rows)]
    lines = [f"### {escape(table.title)}", "", *map(_row, rows), "", escape(table.note)]
    return "\n".join(lines).rstrip() + "\n"


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(text: str) -> str:
    return f"**{escape(text)}**" if isinstance(text, Strong) else escape(text)
