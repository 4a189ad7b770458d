"""`pcc explain`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from pcc_bench.cli.predict import PATH, trust_option
from pcc_bench.errors import InputError

if TYPE_CHECKING:
    from pcc_bench.data.table import Table
    from pcc_bench.model.trained import TrainedModel
    from pcc_bench.tagging.explaining import Reason

_MOST_LABELS, _MOST_IN_FULL = 40, 10
_BRIEF, _FULL = 5, 15  # reasons
_MOST_TREE_LINES = 12  # unless its label is asked for


@click.command()
@click.argument("model_path", metavar="MODEL", type=PATH)
@click.argument("file", type=PATH, required=False)
@click.option("--row", metavar="N", type=click.IntRange(1), help="FILE's Nth row of data, from 1.")
@click.option("--label", metavar="NAME", help="Only this label, in full.")
@trust_option
def explain(
    model_path: Path, file: Path | None, row: int | None, label: str | None, trust: bool
) -> None:
    """Show what a MODEL's labels rest on or, with FILE and --row, what decided one row."""
    from pcc_bench.model.file import load_model
    from pcc_bench.validation import one_of

    if (file is None) != (row is None):
        raise InputError("to explain a row, give both FILE and --row N.")
    model = load_model(model_path, trust=trust)
    names = model.label_names
    asked = None if label is None else names.index(one_of("label", label, names))
    if file is None or row is None:
        _explain_labels(model, asked)
    else:
        _explain_row(model, *_row_of(model, file, row), asked)


def _explain_labels(model: TrainedModel, asked: int | None) -> None:
    from pcc_bench.tagging.explaining import check_has_label_models, heaviest, tree_lines

    check_has_label_models(model)
    names = model.label_names
    in_full = asked is not None or len(names) <= _MOST_IN_FULL
    for label in range(len(names))[:_MOST_LABELS] if asked is None else [asked]:
        if in_full and (lines := tree_lines(model, label)):
            shown = lines if asked is not None else lines[:_MOST_TREE_LINES]
            more = [f"... and {len(lines) - len(shown)} more lines"] * (shown != lines)
            _say(names[label], *shown, *more)
            continue
        reasons, is_signed = heaviest(model, label)
        if not in_full:
            strongest = [name for name, effect in reasons if effect > 0][:_BRIEF]
            _say(f"{names[label]}: {', '.join(strongest) or 'nothing'}")
        elif is_signed:
            _say(names[label], *_for_and_against(reasons, _BRIEF if asked is None else _FULL))
        else:
            shares = (f"{name} {effect:.0%}" for name, effect in reasons[:_FULL])
            _say(names[label], f"rests on: {', '.join(shares) or 'nothing'}")
    if asked is None:
        left = f"{len(names) - _MOST_LABELS} more labels. " * (len(names) > _MOST_LABELS)
        click.echo(f"{left}--label NAME shows one in full.")


def _explain_row(model: TrainedModel, row: Table, others: Table, asked: int | None) -> None:
    import numpy as np

    from pcc_bench.tagging.explaining import row_reasons, tree_lines

    (decided,), (scores,) = model._predict(row)
    is_numeric, best_first = model.task == "regression", np.argsort(-scores, kind="stable").tolist()
    labels = [label for label in best_first if is_numeric or decided[label]] or best_first[:1]
    labels = labels if asked is None else [asked]
    for label, reasons in zip(labels, row_reasons(model, row, labels, others), strict=True):
        verdict = "" if is_numeric else "yes, score " if decided[label] else "no, score "
        path = tree_lines(model, label, row)
        lines = [f"path: {' and '.join(path)}"] if path else []
        lines += _for_and_against(reasons, _BRIEF if asked is None else _FULL)
        _say(f"{model.label_names[label]}: {verdict}{scores[label]:.3g}", *lines)
    raised = "value" if is_numeric else "log-odds"
    click.echo(f"A figure is how much that word, cell or label raises the {raised}.")


def _row_of(model: TrainedModel, file: Path, number: int) -> tuple[Table, Table]:
    """That row, and those that were read with it."""
    n_before = 0
    for batch in model._batches(file):
        if (place := number - 1 - n_before) < batch.table.shape[0]:
            return batch.table[place : place + 1], batch.table
        n_before += batch.table.shape[0]
    raise InputError(f"--row is {number}, but {file} has only {n_before} rows of data.")


def _for_and_against(reasons: list[Reason], count: int) -> list[str]:
    largest = max((abs(effect) for _, effect in reasons), default=0)
    form, least = ("+.2f", 0.005) if largest >= 0.1 else ("+.2g", 0)  # a target may be tiny
    sides = {
        side: [f"{name} {size:{form}}" for name, size in reasons if sign * size > least][:count]
        for side, sign in (("for", 1), ("against", -1))
    }
    lines = [f"{side}: {', '.join(found)}" for side, found in sides.items() if found]
    return lines or ["no single word or column matters"]


def _say(heading: str, *lines: str) -> None:
    from pcc_bench.text import printable

    click.secho(printable(heading), bold=bool(lines))
    for line in lines:
        click.echo(f"  {printable(line)}")
