"""`pcc predict`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from pcc_bench.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_PATH = click.Path(path_type=Path)
_OTHER_FORMATS = {".xlsx", ".xls", ".parquet", ".tsv", ".arff", ".json", ".gz", ".zip"}


@click.command()
@click.argument("model_path", metavar="MODEL", type=_PATH)
@click.argument("file", type=_PATH)
@click.option("--out", metavar="CSV", type=_PATH, help="The file to write.  [default: print]")
@click.option("--scores", is_flag=True, help="Add each label's score, as LABEL_score.")
def predict(model_path: Path, file: Path, out: Path | None, scores: bool) -> None:
    """Label the rows of FILE with a MODEL from `pcc fit`.

    FILE may have any format that a dataset can, with or without labels. Its columns are matched
    by name. Loading a model runs code, so use only models that you trust.
    """
    import pandas as pd

    from pcc_bench.models.file import load_model
    from pcc_bench.text import counted, csv_text, write_csv

    if out:
        _check_out(out, [model_path, file])
    model = load_model(model_path)
    if scores and model.task == "regression":
        raise InputError("a regression model has no scores; leave --scores out.")
    rows = model._read(file)
    for note in rows.notes:
        click.echo(f"Note: {note}", err=True)
    prediction, names = model._predict(rows), model.label_names
    parts = [pd.DataFrame(rows.ignored), pd.DataFrame(prediction.labels, columns=names)]
    if scores:
        parts.append(pd.DataFrame(prediction.scores, columns=names).add_suffix("_score"))
    table = pd.concat(parts, axis=1)
    _note_repeated_names(table)
    if out is None:
        click.echo(csv_text(table).encode(), nl=False)
        return
    out.parent.mkdir(parents=True, exist_ok=True)
    write_csv(table, out)
    click.echo(f"{out}: {counted(len(table), 'row')}, predicted by {model.method}.")


def _check_out(out: Path, inputs: list[Path]) -> None:
    if out.is_dir():
        raise InputError(f"--out {out} is a folder; name a file, such as {out / 'tagged.csv'}.")
    if out.exists() and any(each.exists() and out.samefile(each) for each in inputs):
        raise InputError(f"--out {out} would overwrite the input; give another name.")
    if out.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"--out {out}: predictions are written as CSV; end the name in .csv.")


def _note_repeated_names(table: pd.DataFrame) -> None:
    for name in table.columns[table.columns.duplicated()]:
        click.echo(f'Note: two columns are called "{name}", since a label has that name.', err=True)
