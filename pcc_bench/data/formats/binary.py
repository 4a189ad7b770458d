"""Naming a binary file that was given where text is expected."""

import re
from pathlib import Path
from typing import NamedTuple

from pcc_bench.errors import InputError

_EXPORT = "Export the data as CSV, .xlsx, Parquet or ARFF."
_UNPACK = "Unpack it, and name the data file."
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1e]")
_MOST_CONTROLS = 0.02  # the share of control characters that text may have


class _Kind(NamedTuple):
    name: str
    suffixes: str
    signature: bytes | None  # a pattern for the file's first bytes
    remedy: str = _EXPORT


_KINDS = [
    _Kind("an R data file", ".rda .rdata .rds", rb"RD[ABX][23]\n|X\n\0\0"),
    _Kind("a NumPy file", ".npy .npz", rb"\x93NUMPY"),
    _Kind("a Python pickle", ".pkl .pickle .joblib", rb"\x80[\x02-\x05]"),
    _Kind("a MATLAB file", "", rb"MATLAB \d\.\d MAT", "End its name in .mat."),
    _Kind("an HDF5 file", ".h5 .hdf5 .hdf", rb"\x89HDF"),
    _Kind("an Arrow (Feather) file", ".feather .arrow", rb"ARROW1|FEA1"),
    _Kind("an SQLite database", ".sqlite .sqlite3", rb"SQLite format 3\0"),
    _Kind("an SPSS, Stata or SAS file", ".sav .dta .sas7bdat", rb"\$FL2|<stata_dta>"),
    _Kind("an old or encrypted Excel file", ".xls .xlsb", rb"\xd0\xcf\x11\xe0"),
    _Kind("an OpenDocument or Numbers spreadsheet", ".ods .numbers", None),
    _Kind("a PDF document", ".pdf", rb"%PDF-"),
    _Kind("an image", ".png .jpg .jpeg", rb"\x89PNG|\xff\xd8\xff"),
    _Kind("a tar archive", ".tar .tgz", rb".{257}ustar[\0 ]", _UNPACK),
    _Kind("a RAR, 7z or Zstandard archive", ".rar .7z .zst", rb"Rar!\x1a|7z\xbc|\(\xb5/", _UNPACK),
    _Kind("UTF-16 with no byte-order mark", "", rb"\0?(?:[\t-\xff]\0){6}", "Save it as UTF-8."),
    _Kind("a Parquet file", "", rb"PAR1\x15", "End its name in .parquet."),
    _Kind("a zip archive or workbook", "", rb"PK\x03\x04", "End its name in .zip or .xlsx."),
    _Kind("compressed", "", rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ", "End its name in .gz, .bz2 or .xz."),
]


def refuse_binary(path: Path, suffix: str, start: bytes, codec: str | None) -> None:
    """`start` is the file's first bytes, and `codec` the encoding that fits it, if one does."""
    text = start.decode(codec or "latin-1", "replace")
    is_binary = len(_CONTROL.findall(text)) > max(2, _MOST_CONTROLS * len(text))
    signed = [k for k in _KINDS if k.signature and re.match(k.signature, start, re.DOTALL)]
    if signed or is_binary:
        for kind in [k for k in _KINDS if suffix in k.suffixes.split()] or signed:
            raise InputError(f"{path}: this is {kind.name}. {kind.remedy}")
        raise InputError(f"{path}: this is a binary file, of a format that is not read. {_EXPORT}")
