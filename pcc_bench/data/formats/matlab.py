"""MATLAB files as the multi-label toolboxes write them: a feature matrix and a target matrix."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Matrix
from pcc_bench.data.dataset import Dataset, Source
from pcc_bench.data.formats import limits
from pcc_bench.data.formats.files import parsing, read_bytes
from pcc_bench.data.formats.number_table import NumberTable, inferred_values
from pcc_bench.data.formats.roles import assign_roles
from pcc_bench.errors import InputError

_TARGETS = re.compile(r"target|label|^y|(^|_|train|test)y$|^gnd$", re.IGNORECASE)
_FEATURES = re.compile(r"data|fea|^x|(^|_|train|test)x$", re.IGNORECASE)
_TRAIN = re.compile(r"train|(^[xy]?|_)(tr|trn|app)(_|$)", re.IGNORECASE)
_TEST = re.compile(r"test|(^[xy]?|_)(te|ts|tst|gen)(_|$)", re.IGNORECASE)

_Matrices = dict[str, Matrix]
_Pair = tuple[Matrix, Matrix]  # features and targets, with a row per example in both


def read_dataset(source: Source) -> Dataset:
    """Columns are named x1, x2, ... and y1, y2, .... `labels` may name the target matrices."""
    path, notes = source.paths[0], list[str]()
    named = source.labels if isinstance(source.labels, tuple) else ()
    files = [[_pair(p, part, named, notes) for part in _split(_matrices(p))] for p in source.paths]
    table = _table(source.paths, [pair for pairs in files for pair in pairs])
    labels = tuple(name for name in table.names if name.startswith("y"))
    if isinstance(source.labels, int) and abs(source.labels) != len(labels):
        raise InputError(
            f"{path}: `labels` is {source.labels}, but there are {len(labels)} targets."
        )
    n_training = sum(X.shape[0] for X, _ in (files[0] if source.test else files[0][:1]))
    if n_training < table.cells.shape[0]:
        table.test_rows = np.arange(n_training, table.cells.shape[0])
    table.values, table.notes = inferred_values(table.cells), notes
    return table.dataset(source, assign_roles(table.names, replace(source, labels=labels)))


def read_columns(path: Path, wanted: Sequence[str]) -> NumberTable:
    """A file's features. Its targets, if it has any, only tell which way round they are."""
    width = max((int(name[1:]) for name in wanted if re.fullmatch(r"x\d{1,9}", name)), default=0)
    blocks = []
    for matrices in _split(_matrices(path)):
        if len(matrices) == 1:
            (X,) = matrices.values()
            blocks.append(X.T if X.shape[0] == width != X.shape[1] else X)
        else:
            blocks.append(_pair(path, matrices, (), [])[0])
    return _table([path], [(X, X[:, :0]) for X in blocks])


def _table(paths: list[Path], pairs: list[_Pair]) -> NumberTable:
    (n_features, n_labels), *others = {(X.shape[1], Y.shape[1]) for X, Y in pairs}
    if others:
        raise InputError(f"{paths[-1]}: the training and test matrices have different columns.")
    names = [f"x{j + 1}" for j in range(n_features)] + [f"y{j + 1}" for j in range(n_labels)]
    cells = sparse.vstack([sparse.hstack(pair) for pair in pairs], format="csr")
    return NumberTable(
        paths[0], names, lambda row: f"{paths[0]}, example {row + 1}", cells, [None] * len(names)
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


def _pair(path: Path, matrices: _Matrices, named: Sequence[str], notes: list[str]) -> _Pair:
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
    ((x, y),) = pairs
    X, Y = matrices[x], matrices[y]
    # Where shapes leave a choice, the toolboxes' way: examples × features, labels × examples.
    turn_x = X.shape[0] not in Y.shape
    turn_y = Y.shape[1] == X.shape[int(turn_x)]
    turned = " (a column per example)"
    note = f"{path.name}: features from {x}{turned * turn_x}, targets from {y}{turned * turn_y}."
    if unused := [name for name in matrices if name not in (x, y)]:
        note += f" Not used: {', '.join(unused)}."
    notes.append(note)
    return X.T if turn_x else X, Y.T if turn_y else Y
