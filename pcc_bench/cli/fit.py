"""`pcc fit`."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pcc_bench.errors import InputError

if TYPE_CHECKING:
    from pcc_bench.models.best import Winner
    from pcc_bench.models.trained import TrainedModel

_PATH = click.Path(path_type=Path)
_RIVALS_SHOWN = 3
_LONGEST_VALUE = 60


@click.command()
@click.argument("config_name", metavar="CONFIG")
@click.option("--method", metavar="NAME", help="The config's method to fit, such as CC or PCC-2.")
@click.option("--best", metavar="MEASURE", help="Fit the winner of the config's finished study.")
@click.option("--dataset", "name", metavar="NAME", help="Needed if the config has several.")
@click.option("--study", metavar="DIR", type=_PATH, help="For --best.  [default: results/<name>]")
@click.option("--out", metavar="MODEL", type=_PATH, required=True, help="The file to write.")
def fit(
    config_name: str,
    method: str | None,
    best: str | None,
    name: str | None,
    study: Path | None,
    out: Path,
) -> None:
    """Train a method on all rows of a dataset, for `pcc predict`.

    A chain also gets a picture of which labels it uses to predict which, in MODEL.png.
    """
    if (method is None) == (best is None):
        raise click.UsageError("give either --method or --best.")
    if study and best is None:
        raise click.UsageError("--study goes with --best.")

    from pcc_bench.config.study import load_config
    from pcc_bench.data.describe import reading_lines
    from pcc_bench.data.source import load
    from pcc_bench.models.best import find_winner
    from pcc_bench.models.file import save_model
    from pcc_bench.models.fitting import fit_model, named_source, named_variant
    from pcc_bench.study.cautions import moved_columns_warning
    from pcc_bench.text import counted, safe_filename

    config = load_config(config_name)
    source, replaces_model = named_source(config, name), _check_out(out)
    variant = None if method is None else named_variant(config, method)
    dataset = load(source)
    for line in reading_lines(dataset):
        click.echo(line, err=True)
    if variant is None:
        folder = study or Path("results", safe_filename(config.name))
        winner = find_winner(config, dataset, str(best), folder)
        click.echo(_verdict(winner))
        variant = named_variant(config, winner.method)
    if warning := moved_columns_warning(dataset, [variant]):
        click.echo(warning, err=True)
    if variant.train_share < 1:
        click.echo("Note: train_share is for studies; the model learns from all rows.", err=True)
    model = fit_model(dataset, variant, config.seeds[0])
    out.parent.mkdir(parents=True, exist_ok=True)
    save_model(model, out)
    labels = counted(len(model.label_names), "target" if model.task == "regression" else "label")
    click.echo(f"{out}: {model.method}, fitted on {model.n_rows} rows of {source.name}, {labels}.")
    for option, value in model.chosen.items():
        is_long = len(str(value)) > _LONGEST_VALUE and option in ("threshold", "cut")
        click.echo(f"  {option}: {'one for each label' if is_long else value}")
    _draw(model, out.with_name(f"{out.name}.png"), replaces_model)


def _check_out(out: Path) -> bool:
    """Whether there is an earlier model to replace. Nothing else is ever overwritten."""
    from pcc_bench.models.file import is_model_file

    if out.is_dir():
        raise InputError(f"--out {out} is a folder; name a file, such as {out / 'tags.model'}.")
    if not out.exists() or (out.is_file() and out.stat().st_size == 0):
        return False
    if not (out.is_file() and is_model_file(out)):
        raise InputError(f"--out {out} exists and is not a model; give another name.")
    return True


def _verdict(winner: Winner) -> str:
    best, *others = (f"{name} {mean:.4f}" for name, mean in winner.means.items())
    rivals = f", then {', '.join(others[:_RIVALS_SHOWN])}" if others else ""
    return f"Best mean {winner.measure.name}: {best}{rivals}."


def _draw(model: TrainedModel, path: Path, replaces_model: bool) -> None:
    from pcc_bench.text import replacing

    if replaces_model:
        path.unlink(missing_ok=True)  # it shows the earlier model
    if not model._uses_labels():
        return
    try:
        figure = model.plot_dependencies()
    except AttributeError as error:
        click.echo(f"Note: there is no picture, since {error}", err=True)
        return
    with replacing(path) as draft, warnings.catch_warnings(action="ignore"):  # missing glyphs
        figure.savefig(draft, format="png")
    click.echo(f"{path}: which labels it uses to predict which.")
