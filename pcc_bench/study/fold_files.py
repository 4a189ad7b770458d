"""A study's folds as files, for other programs: ARFF as MEKA and Mulan read it, or CSV."""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from scipy import sparse

from pcc_bench.arrays import Ints
from pcc_bench.config.study import Config
from pcc_bench.data.dataset import Dataset, Source
from pcc_bench.data.formats.values import number_text
from pcc_bench.data.table import BINARY, Categories
from pcc_bench.features.encoder import Encoder, Form
from pcc_bench.outputs import Outputs
from pcc_bench.text import escape_cell, safe_filename

_LABELS_FILE = "labels.xml"
_ARFF_ESCAPES = str.maketrans(
    {"\\": r"\\", "'": r"\'", "\n": r"\n", "\r": r"\r", "\t": r"\t", "%": r"\%"}
)


def fold_paths(config: Config, source: Source, root: Path, kind: str) -> list[Path]:
    """The training and the test file of each split in turn, and then Mulan's list of labels."""
    splits = (divmod(n, config.n_folds(source)) for n in range(config.n_splits(source)))
    names = [f"{r}-{f}-{part}.{kind}" for r, f in splits for part in ("train", "test")]
    names += [_LABELS_FILE] if kind == "arff" else []
    return [root / safe_filename(source.name) / name for name in names]


def write_folds(config: Config, dataset: Dataset, paths: list[Path], outputs: Outputs) -> None:
    is_arff = paths[0].suffix == ".arff"
    splits = (each for repeat in itertools.count() for each in config.splits(dataset, repeat))
    for files, split in zip(zip(paths[::2], paths[1::2], strict=False), splits, strict=False):
        data = _with_words(dataset, split[0]) if is_arff and dataset.texts else dataset
        for path, rows in zip(files, split, strict=True):
            with outputs.draft(path) as draft, draft.open("w", encoding="utf-8", newline="") as out:
                out.writelines(f"{line}\n" for line in (_arff if is_arff else _csv)(data, rows))
    if is_arff:
        outputs.write(paths[-1], _mulan_xml(dataset.label_names))
    for pattern in ("*-*-train", "*-*-test"):  # of an earlier config with more folds
        for stale in set(paths[0].parent.glob(pattern + paths[0].suffix)).difference(paths):
            outputs.remove(stale)


def _with_words(dataset: Dataset, train_rows: Ints) -> Dataset:
    """Weka's learners take no strings, so they get the words that our trees get."""
    encoder, _ = Encoder.fit(dataset.table[train_rows], Form("codes"))
    _, names, categories = zip(*encoder.features, strict=True)
    X = encoder.transform(dataset.table)
    return replace(dataset, X=X, feature_names=names, categories=categories, texts=None)


def _arff(dataset: Dataset, rows: Ints) -> Iterator[str]:
    """The labels come first, and MEKA finds their number in the relation's name."""
    names, kinds = _columns(dataset)
    yield f"@relation '{safe_filename(dataset.name)}: -C {len(dataset.label_names)}'\n"
    for name, values in zip(names, kinds, strict=True):
        kind = "numeric" if values is None else f"{{{','.join(map(_arff_word, values))}}}"
        yield f"@attribute {_arff_word(name)} {kind}"
    yield "\n@data"
    yield from _data_lines(dataset, rows, _arff_word, "?", as_sparse=sparse.issparse(dataset.X))


def _csv(dataset: Dataset, rows: Ints) -> Iterator[str]:
    """The labels, the features, and then the texts as they are."""
    yield ",".join(map(_csv_word, _columns(dataset)[0]))
    texts = (dataset.texts or {}).values()
    for row, line in zip(rows, _data_lines(dataset, rows, _csv_word, ""), strict=True):
        yield ",".join([line, *(_csv_word(column[row]) for column in texts)])


def _columns(dataset: Dataset) -> tuple[list[str], list[Categories]]:
    """Names must differ, though a word may be a label's name too."""
    names = dict.fromkeys(dataset.label_names)
    for name in (*dataset.feature_names, *(dataset.texts or ())):
        while name in names:
            name += "_"
        names[name] = None
    of_labels = BINARY if dataset.task == "classification" else None
    return list(names), [*[of_labels] * len(dataset.label_names), *dataset.categories]


def _data_lines(
    dataset: Dataset, rows: Ints, quote: Callable[[str], str], missing: str, as_sparse: bool = False
) -> Iterator[str]:
    """The labels and features of each row. Only the cells that are not zero are converted."""
    words = [values and tuple(map(quote, values)) for values in _columns(dataset)[1]]
    zeros = [values[0] if values else "0" for values in words]

    def text(column: int, number: float) -> str:
        if math.isnan(number):
            return missing
        return values[int(number)] if (values := words[column]) else number_text(number)

    parts = [sparse.csr_matrix(part[rows], dtype=float) for part in (dataset.Y, dataset.X)]
    table = sparse.hstack(parts, "csr").sorted_indices()
    for start, end in itertools.pairwise(table.indptr):
        columns, numbers = table.indices[start:end].tolist(), table.data[start:end].tolist()
        cells = zip(columns, map(text, columns, numbers), strict=True)
        if as_sparse:
            yield f"{{{','.join(f'{column} {cell}' for column, cell in cells)}}}"
        else:
            line = zeros.copy()
            for column, cell in cells:
                line[column] = cell
            yield ",".join(line)


def _arff_word(text: str) -> str:
    is_plain = re.fullmatch(r"[\w.-]+", text, re.ASCII)
    return text if is_plain else f"'{text.translate(_ARFF_ESCAPES)}'"


def _csv_word(text: str) -> str:
    cell = str(escape_cell(text))
    return '"' + cell.replace('"', '""') + '"' if re.search('[",\r\n]', cell) else cell


def _mulan_xml(labels: Sequence[str]) -> bytes:
    root = ElementTree.Element("labels", xmlns="http://mulan.sourceforge.net/labels")
    root.extend(ElementTree.Element("label", name=name) for name in labels)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"
