"""Plain aligned text: a narrow terminal or a pipe must not cut a name or a figure short."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

_MOST_ROWS, _MOST_MEASURES = 20, 5


def print_columns(header: list[str], rows: Iterable[Iterable[object]], left: Sequence[int]) -> None:
    """The columns numbered in `left` are words; the others are figures, aligned on the right."""
    lines = [header, *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (f"{cell:{'<' if i in left else '>'}{widths[i]}}" for i, cell in enumerate(line))
        click.secho("  ".join(cells).rstrip(), bold=line is header)


def print_scores(folder: Path) -> None:
    """Each method's means: by dataset while that fits a screen, or else over the datasets."""
    from pcc_bench.measures.catalog import ZERO_CONVENTION
    from pcc_bench.store.study import load_study

    study = load_study(folder)
    names = [name for name in study.info["measures"] if name not in ZERO_CONVENTION.values()]
    names = (names or study.info["measures"])[:_MOST_MEASURES]
    runs = study.runs.assign(status=study.runs["status"] == "ok")
    groups = runs.groupby(["dataset", "method"], sort=False)
    # A mean over some of the folds or datasets could not be compared with the others.
    is_whole = groups["status"].all()
    means, over = groups[names].mean()[is_whole], "folds and seeds"
    if means.empty:
        return
    n_methods = means.groupby("dataset").size()
    shared = n_methods.index[n_methods == len(means.index.unique("method"))]
    if len(means) > _MOST_ROWS and len(shared) > 1:
        means = means[means.index.isin(shared, "dataset")].groupby("method", sort=False).mean()
        over = f"{len(shared)} datasets"
    shown = means.head(_MOST_ROWS).map(lambda value: "-" if math.isnan(value) else f"{value:.4f}")
    keys = [str(name).capitalize() for name in means.index.names]
    print_columns([*keys, *names], shown.reset_index().to_numpy(), left=range(len(keys)))
    more = f", and {len(means) - len(shown)} more rows" if len(means) > len(shown) else ""
    click.echo(f"Means over {over}{more}. `pcc stats {folder}` has all the scores and their tests.")
