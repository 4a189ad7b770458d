"""Opening a data file, compressed or not, as bytes or as text."""

import bz2
import gzip
import hashlib
import io
import lzma
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, TextIO

from pcc_bench.data.formats import limits
from pcc_bench.data.formats.binary import refuse_binary
from pcc_bench.errors import InputError

_CHUNK_BYTES = 2**24
# charset-normalizer's names and the codecs to read with. Of those that fit, the first wins.
_ENCODINGS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}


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
    refuse_binary(path, format_suffix(path), content[:4096], codec)
    if codec is None:
        raise InputError(
            f"{path}: this text is not in UTF-8, UTF-16 or Windows-1252; save it again as UTF-8."
        )
    return io.TextIOWrapper(io.BytesIO(content), codec)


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
        raise InputError(
            f"{path}: a zip archive must hold one file, but this has {len(members)} ({names}). "
            "Unpack it, and name the data file."
        )
    if members[0].flag_bits & 1:
        raise InputError(f"{path}: this archive needs a password; unpack it first.")
    return members[0]
