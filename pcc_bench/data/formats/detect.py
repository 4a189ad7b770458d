"""Which format a file is in."""

import re
from pathlib import Path
from typing import Literal

from pcc_bench.data.formats.files import format_suffix, open_text
from pcc_bench.data.formats.tables.table import DELIMITED, JSON, PARQUET, WORKBOOKS

Format = Literal["arff", "table", "libsvm", "matlab"]

_SUFFIXES: dict[Format, tuple[str, ...]] = {
    "arff": (".arff",),
    "table": (*DELIMITED, *JSON, *WORKBOOKS, *PARQUET),
    "libsvm": (".libsvm", ".svm", ".svmlight"),
    "matlab": (".mat",),
}


def format_of(path: Path, has_text: bool = False) -> Format:
    """By the file's extension or, for one such as .txt that names no format, by its first lines."""
    suffix = format_suffix(path)
    for name, suffixes in _SUFFIXES.items():
        if suffix in suffixes:
            return name
    with open_text(path) as text:
        start = text.read(2**16)
    if re.search(r"(?im)^[ \t]*@relation\b", start):
        return "arff"
    is_libsvm = re.search(r"(?m)^([\d,]*|[+-]1)[ \t]\d+:[\d.eE+-]+(\s|$)", start)
    return "libsvm" if is_libsvm and not has_text else "table"
