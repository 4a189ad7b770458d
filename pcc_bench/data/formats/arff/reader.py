"""ARFF files as a dataset, with labels from Mulan's XML, MEKA's `-C` or KEEL's @outputs."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from pcc_bench.data.dataset import Dataset
from pcc_bench.data.formats.arff.header import Attribute, Header, Lines, read_header
from pcc_bench.data.formats.arff.rows import RowDecoder
from pcc_bench.data.formats.files import encoding_notes, open_text, uncompressed
from pcc_bench.data.formats.number_table import NumberTable, as_dataset
from pcc_bench.data.formats.roles import Choices, assign_roles, find_columns, folded
from pcc_bench.data.formats.sparse_rows import SparseRows
from pcc_bench.errors import InputError


def read_arff(name: str, paths: Sequence[Path], choices: Choices) -> Dataset:
    """The rows of all the files; those after the first file's are the test rows."""
    header = _header(paths[0])
    if choices.labels is None:
        choices = choices._replace(labels=header.declared_labels())
    roles = assign_roles(paths[0], header.names, choices)
    if header.inputs:
        inputs = set(find_columns(paths[0], header.names, header.inputs, "@inputs"))
        unlisted = [header.names[column] for column in roles.features if column not in inputs]
        choices = choices._replace(ignore=(*choices.ignore, *unlisted))
        labels = tuple(header.names[column] for column in roles.labels)
        roles = assign_roles(paths[0], header.names, choices._replace(labels=labels))
    kinds = {column: header.attributes[column].kind for column in roles.features}
    as_written = {
        column
        for column, kind in kinds.items()
        if kind == "string" or (kind == "numeric" and column in roles.nominal)
    }
    verbatim = {*roles.text, *as_written, *([] if roles.group is None else [roles.group])}
    table = _read_rows(paths, header, {*roles.features, *roles.labels} - verbatim, verbatim)
    return as_dataset(name, paths, table, roles, choices.task)


def date_columns(path: Path) -> list[str]:
    return [attribute.name for attribute in _header(path).attributes if attribute.date_pattern]


def arff_columns(path: Path, wanted: Sequence[str], as_text: Sequence[str]) -> NumberTable:
    """A file's columns, of which only the wanted ones are read."""
    header = _header(path)
    read, text = set(map(folded, wanted)), set(map(folded, as_text))
    used = {c: a for c, a in enumerate(header.attributes) if folded(a.name) in read}
    verbatim = {c for c, a in used.items() if a.kind == "string" or folded(a.name) in text}
    return _read_rows([path], header, set(used) - verbatim, verbatim)


def label_xml_beside(path: Path) -> Path | None:
    """Mulan's custom: `birds.xml` names the labels of `birds.arff` and `birds-train.arff`."""
    stem = uncompressed(path).stem
    stems = (stem, re.sub(r"([-_](train|test|sparse))+$", "", stem))
    return next(filter(Path.is_file, (path.with_name(f"{stem}.xml") for stem in stems)), None)


def end_columns(path: Path, count: int) -> tuple[str, ...]:
    """The names of the first n columns, or of the last -n, whichever of them are ignored."""
    names = _header(path).names
    return tuple(names[:count] if count > 0 else names[count:])


def _header(path: Path) -> Header:
    with open_text(path) as text:
        return read_header(path, enumerate(text, 1))


def _refuse_unusable(path: Path, attribute: Attribute) -> None:
    drop = f"drop it with `ignore: [{attribute.name}]`"
    remedies = {
        "string": "A label must be nominal or numeric",
        "relational": f"It cannot be learnt from; {drop}",
        "hierarchical": f"Clus's type is not supported; give each class a 0/1 column, or {drop}",
    }
    if remedy := remedies.get(attribute.kind):
        raise InputError(f'{path}: "{attribute.name}" is a {attribute.kind} column. {remedy}.')


def _read_rows(
    paths: Sequence[Path], header: Header, used: set[int], verbatim: set[int]
) -> NumberTable:
    for column in sorted(used):
        _refuse_unusable(paths[0], header.attributes[column])
    rows, decoder = SparseRows(), RowDecoder(header.attributes, used, verbatim)
    any_sparse, notes = False, list[str]()
    for path in paths:
        rows.start_file(path)
        with open_text(path) as text:
            lines = enumerate(text, 1)
            _check_same_columns(path, read_header(path, lines), header, used, verbatim)
            any_sparse |= _add_rows(path, lines, decoder, rows)
            notes += encoding_notes(path, text)
    values = [
        tuple(decoder.texts[column]) if column in verbatim else attribute.values
        for column, attribute in enumerate(header.attributes)
    ]
    cells = rows.matrix(header.names)
    return NumberTable(
        paths[0], header.names, cells, values, rows.place,
        rows.test_rows(), frozenset(verbatim), any_sparse, tuple(notes),
    )  # fmt: skip


def _add_rows(path: Path, lines: Lines, decoder: RowDecoder, rows: SparseRows) -> bool:
    """Add the file's rows, and say whether any was written sparsely."""
    any_sparse = False
    for number, line in lines:
        row = decoder.decode(line.strip(), f"{path}, line {number}")
        if isinstance(row, dict):
            rows.add_sparse(number, row)
            any_sparse = True
        elif row:
            rows.add_dense(number, row)
    if not rows.n_in_file():
        raise InputError(f"{path}: there are no rows below @data.")
    return any_sparse


def _check_same_columns(
    path: Path, found: Header, wanted: Header, used: set[int], verbatim: set[int]
) -> None:
    for column, (ours, theirs) in enumerate(
        itertools.zip_longest(found.attributes, wanted.attributes)
    ):
        if (
            ours is None
            or theirs is None
            or (column in used and ours != theirs)
            or (column in verbatim and ours.name != theirs.name)
        ):
            raise InputError(
                f'{path}: column {column + 1}, "{(ours or theirs).name}", is not declared as in '
                "the training file; both need the same names, types and nominal values."
            )
