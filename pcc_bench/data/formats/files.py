"""Opening a data file, compressed or not, and telling its format."""

import bz2
import gzip
import hashlib
import io
import lzma
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal, TextIO

from pcc_bench.data.formats import limits
from pcc_bench.errors import InputError

Format = Literal["arff", "table", "libsvm", "matlab"]

DELIMITED = (".csv", ".tsv", ".tab")
JSON = (".json", ".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm")
_SUFFIXES: dict[Format, tuple[str, ...]] = {
    "arff": (".arff",),
    "table": (*DELIMITED, *JSON, *WORKBOOKS, *PARQUET),
    "libsvm": (".libsvm", ".svm", ".svmlight"),
    "matlab": (".mat",),
}
_CHUNK_BYTES = 2**24
# charset-normalizer's names and the codecs to read with. Of those that fit, the first wins.
_ENCODINGS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1e]")
_MOST_CONTROLS = 0.02  # the share of control characters that text may have
_EXPORT = "Export the data as CSV, .xlsx, Parquet or ARFF."
_UNPACK = "Unpack it, and name the data file."
# What may be given in place of text: its name, its extensions, its first bytes, and the remedy.
_BINARY_KINDS = [
    ("an R data file", ".rda .rdata .rds", rb"RD[ABX][23]\n|X\n\0\0", _EXPORT),
    ("a NumPy file", ".npy .npz", rb"\x93NUMPY", _EXPORT),
    ("a Python pickle", ".pkl .pickle .joblib", rb"\x80[\x02-\x05]", _EXPORT),
    ("a MATLAB file", "", rb"MATLAB \d\.\d MAT", "End its name in .mat."),
    ("an HDF5 file", ".h5 .hdf5 .hdf", rb"\x89HDF", _EXPORT),
    ("an Arrow (Feather) file", ".feather .arrow", rb"ARROW1|FEA1", _EXPORT),
    ("an SQLite database", ".sqlite .sqlite3", rb"SQLite format 3\0", _EXPORT),
    ("an SPSS, Stata or SAS file", ".sav .dta .sas7bdat", rb"\$FL2|<stata_dta>", _EXPORT),
    ("an old or encrypted Excel file", ".xls .xlsb", rb"\xd0\xcf\x11\xe0", _EXPORT),
    ("an OpenDocument or Numbers spreadsheet", ".ods .numbers", b"", _EXPORT),
    ("a PDF document", ".pdf", rb"%PDF-", _EXPORT),
    ("an image", ".png .jpg .jpeg", rb"\x89PNG|\xff\xd8\xff", _EXPORT),
    ("a tar archive", ".tar .tgz", rb".{257}ustar[\0 ]", _UNPACK),
    ("a RAR, 7z or Zstandard archive", ".rar .7z .zst", rb"Rar!\x1a|7z\xbc|\(\xb5/", _UNPACK),
    ("UTF-16 with no byte-order mark", "", rb"\0?(?:[\t-\xff]\0){6}", "Save it as UTF-8."),
    ("a Parquet file", "", rb"PAR1\x15", "End its name in .parquet."),
    ("a zip archive or workbook", "", rb"PK\x03\x04", "End its name in .zip or .xlsx."),
    ("compressed", "", rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ", "End its name in .gz, .bz2 or .xz."),
]


@contextmanager
def _open_zip(path: Path, mode: str) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive, archive.open(_only_member(path, archive)) as member:
        yield member


_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}


def uncompressed(path: Path) -> Path:
    """The name without its `.gz`, `.bz2`, `.xz` or `.zip`."""
    return path.with_suffix("") if path.suffix.lower() in _DECOMPRESSORS else path


def format_suffix(path: Path) -> str:
    """The extension of the file or, if it is compressed, of the file inside."""
    if path.suffix.lower() == ".zip":
        with reading(path), zipfile.ZipFile(path) as archive:
            return PurePosixPath(_only_member(path, archive).filename).suffix.lower()
    return uncompressed(path).suffix.lower()


def format_of(path: Path, has_text: bool = False) -> Format:
    """By the file's extension or, for one such as .txt that names no format, by its first lines."""
    suffix = format_suffix(path)
    for name, suffixes in _SUFFIXES.items():
        if suffix in suffixes:
            return name
    start = open_text(path).read(2**16)
    if re.search(r"(?im)^[ \t]*@relation\b", start):
        return "arff"
    is_libsvm = re.search(r"(?m)^([\d,]*|[+-]1)[ \t]\d+:[\d.eE+-]+(\s|$)", start)
    return "libsvm" if is_libsvm and not has_text else "table"


def read_bytes(path: Path) -> bytes:
    """The file's content, decompressed."""
    content = io.BytesIO()
    with reading(path), _DECOMPRESSORS.get(path.suffix.lower(), open)(path, "rb") as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            content.write(chunk)
            limits.check_size(path, content.tell())
    return content.getvalue()


def open_text(path: Path) -> TextIO:
    from charset_normalizer import from_bytes

    content = read_bytes(path)
    # Data is not prose, so no encoding is ruled out for giving odd characters.
    matches = from_bytes(
        content, cp_isolation=list(_ENCODINGS), threshold=math.inf, preemptive_behaviour=False
    )
    fitting = {name for match in matches for name in match.could_be_from_charset}
    codec = next((codec for name, codec in _ENCODINGS.items() if name in fitting), None)
    _refuse_binary(path, content[:4096], codec)
    if codec is None:
        raise InputError(
            f"{path}: this text is not in UTF-8, UTF-16 or Windows-1252; save it again as UTF-8."
        )
    return io.TextIOWrapper(io.BytesIO(content), codec)


def _refuse_binary(path: Path, start: bytes, codec: str | None) -> None:
    """`start` is the file's first bytes, and `codec` the encoding that fits it, if one does."""
    text = start.decode(codec or "latin-1", "replace")
    signed = [kind for kind in _BINARY_KINDS if kind[2] and re.match(kind[2], start, re.DOTALL)]
    if signed or len(_CONTROL.findall(text)) > max(2, _MOST_CONTROLS * len(text)):
        named = [kind for kind in _BINARY_KINDS if format_suffix(path) in kind[1].split()]
        for name, _, _, remedy in named or signed:
            raise InputError(f"{path}: this is {name}. {remedy}")
        raise InputError(f"{path}: this is a binary file, of a format that is not read. {_EXPORT}")


def encoding_notes(path: Path, text: TextIO) -> list[str]:
    """Almost any bytes pass for Windows-1252, so that choice is a guess."""
    note = f"{path.name}: read as Windows-1252. If letters look wrong, save it as UTF-8."
    return [note] if text.encoding == "cp1252" else []


def sha256(path: Path) -> str:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report a failure to read this file as an InputError."""
    try:
        if path.is_fifo():  # a file is read more than once
            raise InputError(f"{path}: this is a pipe; save its contents to a file.")
        yield
    except (
        OSError, EOFError, NotImplementedError, zlib.error, lzma.LZMAError, zipfile.BadZipFile
    ) as error:  # fmt: skip
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read: {cause}.") from None


@contextmanager
def parsing(path: Path, kind: str) -> Iterator[None]:
    """Around a library's reader, which has many ways to reject a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"{path}: cannot be read as {kind} ({error}). It is damaged, or of another format."
        ) from None


def _only_member(path: Path, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    # macOS adds hidden files to an archive.
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        names = ", ".join(member.filename for member in members[:5]) or "none"
        found = f"this has {len(members)} ({names})"
        raise InputError(f"{path}: a zip archive must hold one file, but {found}. {_UNPACK}")
    if members[0].flag_bits & 1:
        raise InputError(f"{path}: this archive needs a password; unpack it first.")
    return members[0]
