"""`pcc score`."""

import json
from pathlib import Path
from typing import Any

import click

from pcc_bench.cli.columns import print_columns
from pcc_bench.cli.predict import PATH, trust_option

_MOST_LABELS = 30
_LONGEST_TEXT = 90
_HEADINGS = {"rmse": "RMSE", "mae": "MAE"}


@click.command()
@click.argument("model_path", metavar="MODEL", type=PATH)
@click.argument("file", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print everything, as JSON.")
@trust_option
def score(model_path: Path, file: Path, as_json: bool, trust: bool) -> None:
    """Judge a MODEL on a labelled FILE: the measures, each label's, and the worst rows."""
    from pcc_bench.model.file import load_model
    from pcc_bench.tagging.scoring import scored
    from pcc_bench.text import counted, printable

    model = load_model(model_path, trust=trust)
    result = scored(model, file)
    for note in result["notes"]:
        click.echo(printable(f"Note: {note}"), err=True)
    if as_json:
        click.echo(json.dumps(result, indent=2, ensure_ascii=False))
        return
    click.echo(f"{model.method} on {counted(result['rows'], 'row')} of {file.name}.\n")
    print_columns(["Measure", "Value"], [(n, _cell(v)) for n, v in result["measures"].items()], [0])
    _print_labels(result["labels"])
    if result["worst_rows"]:
        click.secho("\nThe worst rows, which `pcc explain MODEL FILE --row N` explains", bold=True)
    for row in result["worst_rows"]:
        click.echo(printable(f"{row['row']:>6}  {_mistakes(row)}"))
        if text := row["text"]:
            more = "..." * (len(text) > _LONGEST_TEXT)
            click.echo(printable(f"        {text[:_LONGEST_TEXT]}{more}"))


def _print_labels(labels: list[dict[str, Any]]) -> None:
    from pcc_bench.text import printable

    click.echo()
    shown = sorted(labels, key=lambda label: -label.get("support", 0))[:_MOST_LABELS]
    rows = ([printable(_cell(value)) for value in label.values()] for label in shown)
    print_columns([_HEADINGS.get(name, name.capitalize()) for name in labels[0]], rows, [0])
    if len(labels) > len(shown):
        click.echo(f"These are the commonest; --json has all {len(labels)}.")


def _mistakes(row: dict[str, Any]) -> str:
    from pcc_bench.text import listed

    if "errors" in row:
        return listed([f"{name} {error:+.4g}" for name, error in row["errors"].items()])
    return "; ".join(f"{side}: {listed(row[side])}" for side in ("missed", "wrong") if row[side])


def _cell(value: Any) -> str:
    return "-" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)
