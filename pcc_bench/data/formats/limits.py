"""Bounds, far above real use, that turn a runaway file into a quick refusal."""

from pathlib import Path

from pcc_bench.errors import InputError

MAX_BYTES = 2**30  # of one file, once decompressed
MAX_ROWS = 10_000_000
MAX_COLUMNS = 5_000_000
MAX_LABELS = 100_000
MAX_TABLE_CELLS = 100_000_000  # of a table, whose zeros are all read
MAX_LABEL_CELLS = 1_000_000_000  # labels are held densely, a byte each


def check_shape(
    place: Path | str, *, rows: int = 0, columns: int = 0, labels: int = 0, cells: int = 0
) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (cells, MAX_TABLE_CELLS, "cells"),
        (labels, MAX_LABELS, "labels"),
        (rows * labels, MAX_LABEL_CELLS, "label cells (rows × labels)"),
    ):
        if count > limit:
            raise InputError(f"{place}: {count:,} {what} is past the limit of {limit:,}.")


def check_table(path: Path, rows: int, columns: int) -> None:
    check_shape(path, rows=rows, columns=columns, cells=rows * columns)


def check_size(path: Path, n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise InputError(f"{path}: its content is past the limit of {MAX_BYTES:,} bytes.")
