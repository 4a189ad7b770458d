"""Decoding the lines below `@data` with liac-arff."""

import itertools
import re
from collections.abc import Iterator, Sequence

import arff

from pcc_bench.data.formats.arff import dates
from pcc_bench.data.formats.arff.header import Attribute
from pcc_bench.data.formats.arff.tokens import split, unquoted
from pcc_bench.errors import InputError, RunError

Row = list[float | None] | dict[int, float | None]

_PLAIN_VALUE = re.compile(r"[\w.+-]+")
_PLAIN_DENSE = re.compile(r"[\w.+?,-]+")
_PLAIN_SPARSE = re.compile(r"\{\d{1,9} [\w.+?-]+(?:,\d{1,9} [\w.+?-]+)*+ ?\}")


class RowDecoder:
    """Turns a line into numbers, a nominal value into its index, and a missing one into None.

    A plain line goes straight to liac-arff. Any other is first rewritten as a plain one, and so is
    one that liac-arff rejects, since the rewriting can say which cell is at fault.

    A cell of a `verbatim` column is kept as text: its number is an index into `texts[column]`.
    """

    def __init__(self, attributes: Sequence[Attribute], used: set[int], verbatim: set[int]) -> None:
        _check_liac_arff()
        self._attributes, self._used = attributes, used - verbatim
        self.texts = {column: {_omitted(attributes[column]): 0} for column in verbatim}
        self._spellings = [_spellings(attribute) for attribute in attributes]
        has_dates = any(attribute.kind == "date" for attribute in attributes)
        self._always_rewrite = has_dates or len(self._used) < len(attributes)
        self._line = ""
        self._restart()

    def decode(self, line: str, place: str) -> Row | None:
        """None for a line that holds no row."""
        if not self._always_rewrite and _is_plain(compact := line.replace(", ", ",")):
            try:
                row = self._through_liac(compact)
                if isinstance(row, list) or len(row) == line.count(",") + 1:
                    return row
            except arff.ArffException:
                self._restart()  # its generators end at their first error
        tokens = split(line, place)
        return self._through_liac(self._rewritten(tokens, place)) if tokens else None

    def _restart(self) -> None:
        # Weka lets a file mix dense and sparse rows; a liac-arff decoder takes one kind.
        self._dense, self._sparse = self._decoder(arff.DENSE_GEN), self._decoder(arff.LOD_GEN)

    def _decoder(self, return_type: int) -> Iterator[Row]:
        header = ["@relation data"]
        for column, spellings in enumerate(self._spellings):
            is_nominal = spellings and column in self._used
            kind = "{" + ",".join(spellings.values()) + "}" if is_nominal else "numeric"
            header.append(f"@attribute a{column} {kind}")
        lines = itertools.chain(header, ["@data"], iter(lambda: self._line, None))
        rows: Iterator[Row] = arff.load(lines, encode_nominal=True, return_type=return_type)["data"]
        return rows

    def _through_liac(self, line: str) -> Row:
        self._line = line
        return next(self._sparse if line.startswith("{") else self._dense)

    def _rewritten(self, tokens: list[str], place: str) -> str:
        tokens = _without_unit_weight(tokens, place)
        if tokens[0] == "{":
            cells = _sparse_cells(tokens, len(self._attributes), place).items()
            return "{" + ",".join(f"{i} {self._cell(i, token, place)}" for i, token in cells) + "}"
        if len(tokens) != len(self._attributes):
            raise InputError(
                f"{place}: found {len(tokens)} values, but {len(self._attributes)} columns are "
                "declared. A missing value is written ?, and a value with spaces needs quotes."
            )
        return ",".join(self._cell(column, token, place) for column, token in enumerate(tokens))

    def _cell(self, column: int, token: str, place: str) -> str:
        if column not in self._used and column not in self.texts:
            return "0"
        attribute, text = self._attributes[column], unquoted(token)
        if token == "?" or (token == "<null>" and text not in self._spellings[column]):  # KEEL's
            return "?"
        if (texts := self.texts.get(column)) is not None:
            return str(texts.setdefault(text, len(texts)))
        try:
            if attribute.values:
                return self._spellings[column][text]
            if attribute.date_pattern:
                return repr(dates.milliseconds(text, attribute.date_pattern))
            return repr(float(text))
        except (KeyError, ValueError, re.error):
            raise InputError(
                f'{place}: column "{attribute.name}" is "{text}", {_expectation(attribute)}.'
            ) from None


def _check_liac_arff() -> None:
    if not hasattr(arff, "DENSE_GEN"):
        where = getattr(arff, "__file__", None) or "a folder of that name"
        raise RunError(
            f'another package called "arff" ({where}) hides liac-arff, which reads ARFF files. '
            "Rename it if it is yours; otherwise run "
            "`pip uninstall arff` and `pip install --force-reinstall liac-arff`."
        )


def _omitted(attribute: Attribute) -> str:
    """What a sparse row means by leaving this column out."""
    return attribute.values[0] if attribute.values else "0" * (attribute.kind == "numeric")


def _is_plain(line: str) -> bool:
    if line.startswith("{"):
        return bool(_PLAIN_SPARSE.fullmatch(line))
    return bool(_PLAIN_DENSE.fullmatch(line)) and ",," not in f",{line},"


def _spellings(attribute: Attribute) -> dict[str, str]:
    """How each declared value is given to liac-arff, which never has to read quotes or escapes."""
    return {
        value: value if _PLAIN_VALUE.fullmatch(value) else f"#{index}"
        for index, value in enumerate(attribute.values or ())
    }


def _expectation(attribute: Attribute) -> str:
    if values := attribute.values:
        shown = ", ".join(values[:8]) + (", ..." if len(values) > 8 else "")
        return f"which is not among its declared values {{{shown}}}"
    if attribute.date_pattern:
        zones = " (write a zone as UTC, GMT or an offset)" * ("z" in attribute.date_pattern.lower())
        return f"which cannot be read as a date of the form {attribute.date_pattern}{zones}"
    return "which is not a number"


def _without_unit_weight(tokens: list[str], place: str) -> list[str]:
    if len(tokens) <= 3 or tokens[-3] != "{" or tokens[-1] != "}":
        return tokens
    if not re.fullmatch(r"1(\.0*)?", tokens[-2]):
        raise InputError(f"{place}: row weights, here {{{tokens[-2]}}}, are not supported.")
    return tokens[:-3]


def _sparse_cells(tokens: list[str], n_columns: int, place: str) -> dict[int, str]:
    if tokens[-1] != "}" or len(tokens) % 2:
        raise InputError(f"{place}: a sparse row is written {{index value, index value, ...}}.")
    cells: dict[int, str] = {}
    for index, token in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
        if not re.fullmatch(r"\d{1,9}", index) or int(index) >= n_columns:
            raise InputError(f'{place}: "{index}" is not a column index from 0 to {n_columns - 1}.')
        if int(index) in cells:
            raise InputError(f"{place}: column index {index} is given twice.")
        cells[int(index)] = token
    return cells
