"""MATLAB files as the multi-label toolboxes write them: a feature matrix and a target matrix."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Matrix
from pcc_bench.data.dataset import Dataset
from pcc_bench.data.formats import limits
from pcc_bench.data.formats.files import parsing, read_bytes
from pcc_bench.data.formats.number_table import NumberTable, as_dataset
from pcc_bench.data.formats.roles import Choices, assign_roles
from pcc_bench.data.formats.sparse_rows import inferred_categories
from pcc_bench.errors import InputError

_TARGETS = re.compile(r"target|label|^y|(^|_|train|test)y$|^gnd$", re.IGNORECASE)
_FEATURES = re.compile(r"data|fea|^x|(^|_|train|test)x$", re.IGNORECASE)
_TRAIN = re.compile(r"train|(^[xy]?|_)(tr|trn|app)(_|$)", re.IGNORECASE)
_TEST = re.compile(r"test|(^[xy]?|_)(te|ts|tst|gen)(_|$)", re.IGNORECASE)

_Matrices = dict[str, Matrix]


class _Part(NamedTuple):
    """Training or test rows, with a row per example in both matrices."""

    X: Matrix
    Y: Matrix
    note: str


def read_matlab(name: str, paths: Sequence[Path], choices: Choices) -> Dataset:
    """Columns are named x1, x2, ... and y1, y2, .... `labels` may name the target matrices."""
    path = paths[0]
    named = choices.labels if isinstance(choices.labels, tuple) else ()
    files = [[_part(p, matrices, named) for matrices in _split(_matrices(p))] for p in paths]
    parts = [part for file in files for part in file]
    (n_features, n_labels), *others = {(part.X.shape[1], part.Y.shape[1]) for part in parts}
    if others:
        raise InputError(f"{paths[-1]}: the training and test matrices have different columns.")
    if isinstance(choices.labels, int) and abs(choices.labels) != n_labels:
        raise InputError(f"{path}: `labels` is {choices.labels}, but there are {n_labels} targets.")
    cells = sparse.vstack([sparse.hstack([part.X, part.Y]) for part in parts], format="csr")
    names = _numbered("x", n_features) + _numbered("y", n_labels)
    training = files[0] if len(files) > 1 else parts[:1]
    test_rows = np.arange(sum(part.X.shape[0] for part in training), cells.shape[0])
    table = NumberTable(
        path,
        names,
        cells,
        inferred_categories(cells),
        lambda row: f"{path}, example {row + 1}",
        test_rows if len(test_rows) else None,
        notes=tuple(part.note for part in parts),
    )
    roles = assign_roles(path, names, choices._replace(labels=tuple(names[n_features:])))
    return as_dataset(name, paths, table, roles, choices.task)


def matlab_columns(path: Path, wanted: Sequence[str]) -> NumberTable:
    """A file's features. Its targets, if it has any, only tell which way round they are."""
    blocks = []
    for matrices in _split(_matrices(path)):
        X = next(iter(matrices.values())) if len(matrices) == 1 else _part(path, matrices, ()).X
        width = max((int(n[1:]) for n in wanted if re.fullmatch(r"x\d{1,9}", n)), default=0)
        blocks.append(X.T if X.shape[0] == width != X.shape[1] and len(matrices) == 1 else X)
    if len({block.shape[1] for block in blocks}) > 1:
        raise InputError(f"{path}: the training and test matrices have different columns.")
    cells = sparse.vstack(blocks, format="csr")
    names = _numbered("x", cells.shape[1])
    return NumberTable(
        path, names, cells, [None] * len(names), lambda r: f"{path}, example {r + 1}"
    )


def holds_split(path: Path) -> bool:
    """Whether the file has training and test matrices, by their names alone."""
    from scipy.io import whosmat

    with parsing(path, "a MATLAB file"):
        return len(_split({name: None for name, *_ in whosmat(_opened(path))})) > 1


def _opened(path: Path) -> io.BytesIO:
    content = read_bytes(path)
    if content.startswith((b"MATLAB 7.3", b"\x89HDF")):
        raise InputError(f"{path}: MATLAB's format 7.3 is not read; save it again with `-v7`.")
    return io.BytesIO(content)


def _matrices(path: Path) -> _Matrices:
    """The numeric matrices, as CSR. Names, cells, structures and single numbers are passed over."""
    from scipy.io import loadmat

    with parsing(path, "a MATLAB file"):
        variables = loadmat(_opened(path))
    matrices = {}
    for name, value in variables.items():
        if getattr(value, "ndim", 0) == 2 and value.dtype.kind in "biuf" and max(value.shape) > 1:
            limits.check_shape(path, rows=max(value.shape), columns=min(value.shape))
            matrices[name] = sparse.csr_matrix(value.astype(np.float64))
            matrices[name].eliminate_zeros()
            if np.isinf(matrices[name].data).any():
                raise InputError(f'{path}: "{name}" has an infinite value.')
    return {name: matrix for name, matrix in matrices.items() if min(matrix.shape)}


def _split(matrices: _Matrices) -> list[_Matrices]:
    """The training and the test matrices, if names such as train_data and test_data show both."""
    parts = [{n: m for n, m in matrices.items() if part.search(n)} for part in (_TRAIN, _TEST)]
    return parts if all(len(part) > 1 for part in parts) else [matrices]


def _part(path: Path, matrices: _Matrices, named: Sequence[str]) -> _Part:
    targets = [name for name in matrices if (name in named if named else _TARGETS.search(name))]
    if not targets and not named:
        targets = [name for name, matrix in matrices.items() if (abs(matrix.data) == 1).all()]
    pairs = [
        (x, y)
        for y in targets
        for x in matrices
        if x not in targets and set(matrices[x].shape) & set(matrices[y].shape)
    ]
    if len(pairs) > 1:
        pairs = [(x, y) for x, y in pairs if _FEATURES.search(x)]
    if len(pairs) != 1:
        found = ", ".join(f"{n} ({m.shape[0]} × {m.shape[1]})" for n, m in matrices.items())
        raise InputError(
            f"{path}: expected one matrix of features and one of targets for the same examples, "
            f"but found {found or 'no matrix'}. Name the targets under `labels`, or save just "
            "two matrices, called data and target."
        )
    return _oriented(path, matrices, *pairs[0])


def _oriented(path: Path, matrices: _Matrices, x: str, y: str) -> _Part:
    """Where shapes leave a choice, the toolboxes' way: examples × features, labels × examples."""
    X, Y = matrices[x], matrices[y]
    turn_x = X.shape[0] not in Y.shape
    turn_y = Y.shape[1] == X.shape[int(turn_x)]
    turned = " (a column per example)"
    note = f"{path.name}: features from {x}{turned * turn_x}, targets from {y}{turned * turn_y}."
    if unused := [name for name in matrices if name not in (x, y)]:
        note += f" Not used: {', '.join(unused)}."
    return _Part(X.T if turn_x else X, Y.T if turn_y else Y, note)


def _numbered(letter: str, count: int) -> list[str]:
    return [f"{letter}{number + 1}" for number in range(count)]
