"""A benchmark's output, as Markdown."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pcc_bench.study.machine import describe_machine, package_versions


class Target(NamedTuple):
    what: str
    target: str
    value: str
    met: bool | None  # None: not measured, or it has no target


def describe_hardware() -> str:
    machine = describe_machine()
    versions = ", ".join(f"{name} {version}" for name, version in package_versions().items())
    return (
        f"{machine['cpu']}, {machine['cores']} usable cores, {machine['memory_gb']} GB, "
        f"{machine['system']}; {versions}."
    )


def print_section(title: str, method: str, rows: Sequence[Mapping[str, object]]) -> None:
    print(f"## {title}\n")
    if method:
        print(textwrap.fill(" ".join(method.split()), 100, break_on_hyphens=False), end="\n\n")
    print_table(rows)


def print_table(rows: Sequence[Mapping[str, object]]) -> None:
    """`rows` all have the same keys, which head the columns."""
    if rows:
        lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
        print("\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines), end="\n\n")


def duration(seconds: float) -> str:
    return f"{_digits(seconds)} s" if seconds >= 1 else f"{_digits(seconds * 1000)} ms"


def times(ratio: float) -> str:
    return f"{_digits(ratio)}×"


def megabytes(n_bytes: float) -> str:
    return f"{_digits(n_bytes / 1e6)} MB"


def _digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"
