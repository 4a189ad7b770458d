"""`pcc datasets`: list, fetch and describe datasets."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pcc_bench.cli.columns import print_columns

if TYPE_CHECKING:
    from pcc_bench.data.dataset import Dataset, Source

_FIGURES = {
    "rows": ("Rows", ","),
    "features": ("Features", ","),
    "labels": ("Labels", ","),
    "cardinality": ("Cardinality", ".3f"),
    "density": ("Density", ".4f"),
    "label_sets": ("Label sets", ","),
    "mean_imbalance": ("Mean IR", ".1f"),
    "max_imbalance": ("Max IR", ".1f"),
}


@click.group()
def datasets() -> None:
    """List, fetch and describe datasets."""


@datasets.command("list")
@click.option("--citations", is_flag=True, help="Show whom to cite for each dataset instead.")
def list_datasets(citations: bool) -> None:
    """Show the pinned datasets and the built-in ones, and which are at hand."""
    from pcc_bench.data.pinned import LockedDataset, read_lock, whereabouts
    from pcc_bench.data.source import known_datasets

    if citations:
        click.echo("\n".join(f"{key}: {entry.citation}" for key, entry in read_lock().items()))
        return
    rows = []
    for key, entry in known_datasets().items():
        if isinstance(entry, LockedDataset):
            where = whereabouts(entry) + " (regression)" * (entry.task == "regression")
        else:
            where = f"built in: {entry.about}"
        rows.append([key, f"{entry.rows:,}", f"{entry.features:,}", f"{entry.labels:,}", where])
    print_columns(["Dataset", "Rows", "Features", "Labels", "Where"], rows, left=(0, 4))


@datasets.command()
@click.argument("names", nargs=-1)
def fetch(names: tuple[str, ...]) -> None:
    """Download and verify datasets, for use offline.

    NAMES are datasets or configs; by default, the paper's 20 datasets.
    """
    from pcc_bench.data.pinned import paper_names

    for dataset in _load_each(_sources(names or paper_names())):
        (rows, features), labels = dataset.X.shape, dataset.Y.shape[1]
        noun = "targets" if dataset.task == "regression" else "labels"
        click.echo(
            f"{dataset.name}: ready ({rows:,} rows, {features:,} features, {labels:,} {noun})"
        )


@datasets.command()
@click.argument("names", nargs=-1)
@click.option("--labels", help="A file's labels: a,b,c | an XML file | n (first n) | -n (last n).")
@click.option("--nominal", multiple=True, help="Columns to treat as nominal: a,b,c.")
@click.option("--numeric", multiple=True, help="Columns to treat as numbers: a,b,c.")
@click.option("--ignore", multiple=True, help="Columns to drop: a,b,c.")
@click.option("--text", multiple=True, help="Columns of free text: a,b,c.")
@click.option("--groups", help="The column whose rows no fold may split.")
@click.option("--task", type=click.Choice(["classification", "regression"]), help="A file's task.")
@click.option("--header/--no-header", default=None, help="Whether a table has one.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with further figures.")
def describe(names: tuple[str, ...], labels: str | None, as_json: bool, **options: Any) -> None:
    """Show datasets' shape, label cardinality, density and imbalance (IR).

    NAMES are datasets, data files or configs; by default, those of the paper's datasets that
    need no download. For a file, it also says what was read, dropped or guessed.
    """
    from pcc_bench.data.describe import describe_dataset, reading_lines

    options |= {key: _split(options[key]) for key in ("nominal", "numeric", "ignore", "text")}
    sources = _sources(names or _names_at_hand(), labels=_labels(labels), **options)
    described = []
    try:
        for dataset in _load_each(sources):
            for line in reading_lines(dataset):
                click.echo(line, err=True)
            described.append((dataset.name, describe_dataset(dataset)._asdict()))
    finally:  # one unavailable dataset does not hide the others
        if as_json and described:
            click.echo(json.dumps([{"name": n, **figures} for n, figures in described], indent=2))
        elif described:
            titles = ["Dataset", *(title for title, _ in _FIGURES.values())]
            rows = [[name, *_formatted(figures)] for name, figures in described]
            print_columns(titles, rows, left=(0,))


def _names_at_hand() -> list[str]:
    from pcc_bench.data.pinned import absent_files, paper_names, read_lock

    absent = [key for key in paper_names() if absent_files(read_lock()[key])]
    if absent:
        click.echo(f"Not downloaded yet (see `pcc datasets fetch`): {', '.join(absent)}", err=True)
    return [key for key in paper_names() if key not in absent]


def _sources(names: Sequence[str], **columns: Any) -> list["Source"]:
    from pcc_bench.config.study import load_config, packaged
    from pcc_bench.data.source import as_source

    sources: list[Source] = []
    for name in names:
        if name.lower().endswith((".yaml", ".yml")) or name.lower() in packaged("configs"):
            sources += load_config(Path(name)).datasets
        else:
            sources.append(as_source(name, **columns))
    return sources


def _load_each(sources: list["Source"]) -> Iterator["Dataset"]:
    """The datasets that can be had. The others are reported, and fail the command at the end."""
    from pcc_bench.data.pinned import DatasetUnavailableError
    from pcc_bench.data.source import load, pending_downloads

    failed = []
    for source in sources:
        if pending_downloads(source):
            click.echo(f"Fetching {source.name} ...", err=True)
        try:
            yield load(source)
        except DatasetUnavailableError as error:
            click.echo(error, err=True)
            failed.append(source.name)
    if failed:
        raise DatasetUnavailableError(f"unavailable: {', '.join(failed)}.")


def _labels(text: str | None) -> Sequence[str] | int | None:
    if text is None or text.lower().endswith(".xml"):
        return text
    return int(text) if re.fullmatch(r"[+-]?\d{1,18}", text) else _split([text])


def _split(lists: Sequence[str]) -> list[str]:
    return [name.strip() for names in lists for name in names.split(",") if name.strip()]


def _formatted(figures: dict[str, float | None]) -> list[str]:
    return [
        "-" if figures[key] is None else format(figures[key], spec)
        for key, (_, spec) in _FIGURES.items()
    ]
