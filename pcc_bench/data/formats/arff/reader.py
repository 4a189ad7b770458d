"""ARFF files as a dataset, with labels from Mulan's XML or MEKA's `-C`."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pcc_bench.arrays import Bits, Matrix
from pcc_bench.data.dataset import Dataset, stored
from pcc_bench.data.formats import limits
from pcc_bench.data.formats.arff.header import Attribute, Header, read_header
from pcc_bench.data.formats.arff.rows import RowDecoder
from pcc_bench.data.formats.files import open_text, uncompressed
from pcc_bench.data.formats.roles import Choices, Roles, assign_roles
from pcc_bench.data.formats.sparse_rows import SparseRows, with_nominal
from pcc_bench.data.formats.values import label_bit, number_text, refuse_label
from pcc_bench.errors import InputError


def read_arff(name: str, paths: Sequence[Path], choices: Choices) -> Dataset:
    """The rows of all the files; those after the first file's are the test rows."""
    with open_text(paths[0]) as text:
        header = read_header(paths[0], enumerate(text, 1))
    if choices.labels is None:
        choices = choices._replace(labels=header.meka_labels())
    roles = assign_roles(paths[0], header.names, choices)
    used = {*roles.features, *roles.labels}
    _refuse_unusable(paths[0], [header.attributes[column] for column in sorted(used)])
    rows = SparseRows()
    are_sparse = [_read_rows(path, header, used, rows) for path in paths]
    limits.check_shape(paths[0], rows=len(rows), labels=len(roles.labels))
    cells = rows.matrix(header.names)
    features = [header.attributes[column] for column in roles.features]
    labels = [header.attributes[column] for column in roles.labels]
    X, recoded = with_nominal(cells[:, roles.features], _to_recode(header, roles))
    return Dataset(
        name,
        stored(X, written_sparse=any(are_sparse)),
        _label_bits(cells[:, roles.labels].tocsc(), labels, rows),
        tuple(feature.name for feature in features),
        tuple(label.name for label in labels),
        tuple(recoded.get(column, feature.values) for column, feature in enumerate(features)),
        rows.test_rows(),
    )


def label_xml_beside(path: Path) -> Path | None:
    """Mulan's custom: `birds.xml` names the labels of `birds.arff` and `birds-train.arff`."""
    stem = uncompressed(path).stem
    stems = (stem, re.sub(r"([-_](train|test|sparse))+$", "", stem))
    return next(filter(Path.is_file, (path.with_name(f"{stem}.xml") for stem in stems)), None)


def _refuse_unusable(path: Path, attributes: list[Attribute]) -> None:
    for attribute in attributes:
        if attribute.kind in ("string", "relational"):
            raise InputError(
                f'{path}: "{attribute.name}" is a {attribute.kind} column, which cannot be learnt '
                f"from. Drop it with `ignore: [{attribute.name}]`."
            )


def _read_rows(path: Path, header: Header, used: set[int], rows: SparseRows) -> bool:
    """Add the file's rows, and say whether any was written sparsely."""
    rows.start_file(path)
    any_sparse = False
    with open_text(path) as text:
        lines = enumerate(text, 1)
        _check_same_columns(path, read_header(path, lines), header, used)
        decoder = RowDecoder(header.attributes, used)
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


def _check_same_columns(path: Path, found: Header, wanted: Header, used: set[int]) -> None:
    for column, (ours, theirs) in enumerate(
        itertools.zip_longest(found.attributes, wanted.attributes)
    ):
        if ours is None or theirs is None or (column in used and ours != theirs):
            raise InputError(
                f'{path}: column {column + 1}, "{(ours or theirs).name}", is not declared as in '
                "the training file; both need the same names, types and nominal values."
            )


def _to_recode(header: Header, roles: Roles) -> list[int]:
    """The features, by their number among the features, that `nominal` changes."""
    return [
        feature
        for feature, column in enumerate(roles.features)
        if column in roles.nominal and not header.attributes[column].values
    ]


def _label_bits(cells: Matrix, labels: list[Attribute], rows: SparseRows) -> Bits:
    Y = np.zeros(cells.shape, np.uint8)
    for column, label in enumerate(labels):
        numbers = cells[:, column].toarray().ravel()
        for row in np.flatnonzero(np.isnan(numbers))[:1]:
            refuse_label(rows.place(int(row)), label.name, None)
        distinct, first_rows = np.unique(numbers, return_index=True)
        for first_row, number in sorted(zip(first_rows, distinct, strict=True)):
            text = label.values[int(number)] if label.values else number_text(number)
            if (bit := label_bit(text)) is None:
                refuse_label(rows.place(first_row), label.name, text)
            Y[numbers == number, column] = bit
    return Y
