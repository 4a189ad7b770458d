"""`pcc predict`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pcc_bench.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from pcc_bench.model.trained import TrainedModel
    from pcc_bench.tagging.answers import AnswerTable

PATH = click.Path(path_type=Path)
trust_option = click.option(
    "--trust",
    is_flag=True,
    help="Open a model that holds a class of your own, which runs its code.",
)
_OTHER_FORMATS = {".xlsx", ".xls", ".parquet", ".tsv", ".arff", ".json", ".jsonl", ".gz", ".zip"}


@click.command()
@click.argument("model_path", metavar="MODEL", type=PATH)
@click.argument("file", type=PATH)
@click.option("--out", metavar="CSV", type=PATH, help="The file to write.  [default: print]")
@click.option("--force", is_flag=True, help="Replace a file that pcc did not write.")
@click.option("--scores", is_flag=True, help="Add each label's score, as LABEL_score.")
@click.option("--tags", is_flag=True, help="Write one column of tags, the best first.")
@click.option("--top", metavar="K", type=click.IntRange(1), help="Give each row its K best labels.")
@click.option("--threshold", metavar="T", type=float, help="Give the labels that score at least T.")
@trust_option
def predict(
    model_path: Path,
    file: Path,
    out: Path | None,
    force: bool,
    scores: bool,
    tags: bool,
    top: int | None,
    threshold: float | None,
    trust: bool,
) -> None:
    """Label the rows of FILE with a MODEL from `pcc fit`.

    FILE may have any format that a dataset can, with or without labels. Its columns are matched
    by name, and each of its rows gets one row of output.
    """
    from pcc_bench.model.file import load_model
    from pcc_bench.outputs import Outputs, refuse_input
    from pcc_bench.tagging.answers import AnswerTable
    from pcc_bench.text import counted, csv_text

    outputs, layout, n_rows = Outputs(force), AnswerTable(scores, tags, top, threshold), 0
    if out:
        refuse_input(out, model_path, file)
        _check_suffix(out)
        outputs.check(out)
    model = load_model(model_path, trust=trust)
    layout.check(model)
    if out is None:
        for number, frame in enumerate(_answers(model, file, layout)):
            click.echo(csv_text(frame, header=not number).encode(), nl=False)
        return
    with outputs.draft(out) as draft, draft.open("wb") as written:
        for frame in _answers(model, file, layout):
            written.write(csv_text(frame, header=not n_rows).encode())
            n_rows += len(frame)
    click.echo(f"{out}: {counted(n_rows, 'row')}, predicted by {model.method}.")


def _answers(model: TrainedModel, file: Path, layout: AnswerTable) -> Iterator[pd.DataFrame]:
    said = set()
    for batch in model._batches(file):
        for rows, prediction in model._predictions(batch.table):
            frame = layout.frame(model, prediction, {n: c[rows] for n, c in batch.ignored.items()})
            repeated = frame.columns[frame.columns.duplicated()]
            for note in (*batch.notes, *(f'Two columns are called "{name}".' for name in repeated)):
                if note not in said:
                    said.add(note)
                    click.echo(f"Note: {note}", err=True)
            yield frame


def _check_suffix(out: Path) -> None:
    if out.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"--out {out}: predictions are written as CSV; end the name in .csv.")
