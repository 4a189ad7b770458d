"""ARFF files as a dataset, with labels from Mulan's XML, MEKA's `-C` or KEEL's @outputs."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import arff

from pcc_bench.data.dataset import Dataset, Source
from pcc_bench.data.formats.arff_syntax import ArffFile, Attribute, milliseconds, split, unquoted
from pcc_bench.data.formats.files import uncompressed
from pcc_bench.data.formats.number_table import NumberTable, Row, SparseRows
from pcc_bench.data.formats.roles import assign_roles, find_columns, folded
from pcc_bench.errors import InputError, RunError

_PLAIN_VALUE = re.compile(r"(?!\?$)[\w.+?-]+")
_PLAIN_DENSE = re.compile(r"[\w.+?,-]+")
_PLAIN_SPARSE = re.compile(r"\{\d{1,9} [\w.+?-]+(?:,\d{1,9} [\w.+?-]+)*+ ?\}")


def read_dataset(source: Source) -> Dataset:
    file = ArffFile(source.paths[0])
    if source.labels is None:
        source = replace(source, labels=file.declared_labels())
    roles = assign_roles(file.names, source)
    if file.inputs:
        inputs = set(find_columns(file.path, file.names, file.inputs, "@inputs"))
        unlisted = [file.names[column] for column in roles.features if column not in inputs]
        labels = tuple(file.names[column] for column in roles.labels)
        source = replace(source, labels=labels, ignore=(*source.ignore, *unlisted))
        roles = assign_roles(file.names, source)
    verbatim = {*roles.text, *([] if roles.group is None else [roles.group])}
    for column in roles.features:
        kind = file.attributes[column].kind
        if kind == "string" or (kind == "numeric" and column in roles.nominal):
            verbatim.add(column)
    typed = {*roles.features, *roles.labels} - verbatim
    dataset = _read_rows(file, source.paths[1:], typed, verbatim).dataset(source, roles)
    dataset.reading.declared += [each.name for each in file.attributes if each.kind == "date"]
    return dataset


def read_columns(path: Path, wanted: Sequence[str], as_text: Sequence[str]) -> NumberTable:
    """A file's columns, of which only the wanted ones are read."""
    file, read, text = ArffFile(path), set(map(folded, wanted)), set(map(folded, as_text))
    used = {c: a for c, a in enumerate(file.attributes) if folded(a.name) in read}
    verbatim = {c for c, a in used.items() if a.kind == "string" or folded(a.name) in text}
    return _read_rows(file, [], set(used) - verbatim, verbatim)


def label_xml_beside(path: Path) -> Path | None:
    """Mulan's custom: `birds.xml` names the labels of `birds.arff` and `birds-train.arff`."""
    stem = uncompressed(path).stem
    stems = (stem, re.sub(r"([-_](train|test|sparse))+$", "", stem))
    return next(filter(Path.is_file, (path.with_name(f"{stem}.xml") for stem in stems)), None)


def _read_rows(
    first: ArffFile, others: list[Path], typed: set[int], verbatim: set[int]
) -> NumberTable:
    """`typed` columns are read as declared, `verbatim` ones as text, and the rest not at all."""
    for column in sorted(typed):
        _refuse_unusable(first.path, first.attributes[column])
    rows, decoder, notes = SparseRows(), _Decoder(first.attributes, typed, verbatim), []
    for file in itertools.chain([first], map(ArffFile, others)):
        _check_same_columns(file, first, typed, verbatim)
        rows.start_file(file.path)
        notes += file.notes
        for number, line in file.lines:
            if (row := decoder.decode(line.strip(), f"{file.path}, line {number}")) is not None:
                rows.add(number, row)
        if not rows.n_in_file():
            raise InputError(f"{file.path}: there are no rows below @data.")
    table = rows.table(first.names, [tuple(codes) or None for codes in decoder.codes])
    return replace(table, verbatim=frozenset(verbatim), notes=notes)


def _refuse_unusable(path: Path, attribute: Attribute) -> None:
    drop = f"drop it with `ignore: [{attribute.name}]`"
    remedies = {
        "string": "A label must be nominal or numeric",
        "relational": f"It cannot be learnt from; {drop}",
        "hierarchical": f"Clus's type is not supported; give each class a 0/1 column, or {drop}",
    }
    if remedy := remedies.get(attribute.kind):
        raise InputError(f'{path}: "{attribute.name}" is a {attribute.kind} column. {remedy}.')


def _check_same_columns(
    file: ArffFile, first: ArffFile, typed: set[int], verbatim: set[int]
) -> None:
    pairs = itertools.zip_longest(file.attributes, first.attributes)
    for column, (ours, theirs) in enumerate(pairs):
        is_same = ours and theirs and (column not in typed or ours == theirs)
        if not is_same or (column in verbatim and ours.name != theirs.name):
            raise InputError(
                f'{file.path}: column {column + 1}, "{(ours or theirs).name}", is not declared as '
                "in the training file; both need the same names, types and nominal values."
            )


class _Decoder:
    """Turns a line into numbers, and a nominal value or a text into its index in `codes[column]`.

    liac-arff reads the plain lines. Any other is read token by token, and so is one that liac-arff
    rejects, since that can say which cell is at fault.
    """

    def __init__(self, attributes: list[Attribute], typed: set[int], verbatim: set[int]) -> None:
        _check_liac_arff()
        self._attributes, self._typed, self._verbatim = attributes, typed, verbatim
        self.codes = [{v: code for code, v in enumerate(each.values or ())} for each in attributes]
        for column in verbatim:
            self.codes[column] = {_omitted(attributes[column]): 0}
        has_dates = any(attribute.kind == "date" for attribute in attributes)
        self._uses_liac = len(typed) == len(attributes) and not has_dates
        # Weka lets a file mix dense and sparse rows; a liac-arff decoder takes one kind.
        self._line = ""
        self._dense, self._sparse = self._liac(arff.DENSE_GEN), self._liac(arff.LOD_GEN)

    def decode(self, line: str, place: str) -> Row | None:
        """None for a line that holds no row."""
        self._line = line.replace(", ", ",")
        if self._uses_liac and _is_plain(self._line):
            try:
                row = next(self._sparse if line.startswith("{") else self._dense)
                if len(row) == line.count(",") + 1:  # no index is given twice
                    return row
            except arff.ArffException:
                self._uses_liac = False  # its generators end at their first error
        if not (tokens := _without_unit_weight(split(line, place), place)):
            return None
        if tokens[0] == "{":
            cells = _sparse_cells(tokens, len(self._attributes), place)
            return {column: self._cell(column, token, place) for column, token in cells.items()}
        if len(tokens) != len(self._attributes):
            raise InputError(
                f"{place}: found {len(tokens)} values, but {len(self._attributes)} columns are "
                "declared. A missing value is written ?, and a value with spaces needs quotes."
            )
        return [self._cell(column, token, place) for column, token in enumerate(tokens)]

    def _liac(self, return_type: int) -> Iterator[Row]:
        """Decodes `_line` at each step. A value that no plain line can hold has a stand-in."""
        header = ["@relation data"]
        for column, codes in enumerate(self.codes):
            values = [v if _PLAIN_VALUE.fullmatch(v) else f"#{code}" for v, code in codes.items()]
            kind = "{" + ",".join(values) + "}" if values else "numeric"
            header.append(f"@attribute a{column} {kind}")
        lines = itertools.chain(header, ["@data"], iter(lambda: self._line, None))
        yield from arff.load(lines, encode_nominal=True, return_type=return_type)["data"]

    def _cell(self, column: int, token: str, place: str) -> float | None:
        if column not in self._typed and column not in self._verbatim:
            return 0
        attribute, codes, text = self._attributes[column], self.codes[column], unquoted(token)
        if token == "?" or (token == "<null>" and text not in (attribute.values or ())):  # KEEL's
            return None
        if column in self._verbatim:
            return codes.setdefault(text, len(codes))
        try:
            if attribute.date_pattern:
                return milliseconds(text, attribute.date_pattern)
            return codes[text] if codes else float(text)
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
