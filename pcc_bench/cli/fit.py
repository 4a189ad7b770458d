"""`pcc fit`."""

from __future__ import annotations

import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pcc_bench.cli import INTERRUPTED
from pcc_bench.cli.columns import print_scores
from pcc_bench.errors import InputError, RunError
from pcc_bench.system.console import stop_on_signal

if TYPE_CHECKING:
    from pcc_bench.config.study import Config
    from pcc_bench.data.dataset import Dataset
    from pcc_bench.model.trained import TrainedModel
    from pcc_bench.outputs import Outputs

_PATH = click.Path(path_type=Path)
_RIVALS_SHOWN = 3
_LONGEST_VALUE = 60
_TASKS = click.Choice(["classification", "regression"], case_sensitive=False)


@click.command()
@click.argument("file", metavar="FILE|CONFIG", type=_PATH)
@click.option("--out", metavar="MODEL", type=_PATH, required=True, help="The file to write.")
@click.option(
    "--labels", metavar="A,B", multiple=True, help="FILE's column of tags, or of each label."
)
@click.option("--text", metavar="C", multiple=True, help="FILE's columns of free text.")
@click.option("--ignore", metavar="D", multiple=True, help="FILE's columns to leave out.")
@click.option("--task", type=_TASKS, help="What FILE's labels are.  [default: classification]")
@click.option("--best", metavar="MEASURE", help="The measure that chooses among the methods.")
@click.option("--method", metavar="NAME", help="The config's method to fit, such as CC or PCC-2.")
@click.option("--dataset", "name", metavar="NAME", help="Needed if the config has several.")
@click.option("--study", metavar="DIR", type=_PATH, help="The config's study, if it is elsewhere.")
@click.option("--force", is_flag=True, help="Replace files that pcc did not write.")
def fit(file: Path, out: Path, force: bool, **flags: Any) -> None:
    """Train a model for `pcc predict`, on a FILE of examples or as a CONFIG says.

    A few methods that suit FILE are compared on held-out rows, and the best is fitted on all
    rows. MODEL.yaml is the config that was used, and MODEL.study has the scores.

    Of a CONFIG, --method fits one method and --best the winner of its finished study. With
    neither, the study is run first, and its first metric chooses.

    A chain also gets a picture of which labels it uses to predict which, in MODEL.png.
    """
    with stop_on_signal("Interrupted.", INTERRUPTED):
        from pcc_bench.model.file import is_model_file, model_bytes
        from pcc_bench.outputs import Outputs, refuse_input

        outputs = Outputs(force, is_ours=is_model_file)
        refuse_input(out, file)
        outputs.check(out)
        columns = {key: flags.pop(key) for key in ("labels", "text", "ignore", "task")}
        if not _is_config(file):
            file = _write_config(file, out, outputs, columns, **flags)
            flags |= {"best": None, "study": file.with_suffix(".study")}
        elif given := [f"--{key}" for key, value in columns.items() if value]:
            raise InputError(
                f"{given[0]} is for a data file; {file} is a config, which has its own."
            )
        model = _fitted(file, force, **flags)
        outputs.write(out, model_bytes(model))
        _describe(model, out)
        _draw(model, out.with_name(f"{out.name}.png"), outputs)


def _is_config(path: Path) -> bool:
    if path.suffix.lower() in (".yaml", ".yml") or not (path.suffix or path.is_file()):
        return True  # the latter is a packaged one's name
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    with path.open("rb") as file:
        return bool(re.search(rb'(?im)^[ {"]*datasets"?[ ]*:', file.read(1 << 12)))


def _write_config(
    file: Path,
    out: Path,
    outputs: Outputs,
    columns: dict[str, Any],
    best: str | None,
    **others: Any,
) -> Path:
    from pcc_bench.data.source import as_source, load
    from pcc_bench.tagging.first_config import first_config

    if any(others.values()):
        raise InputError("--method, --dataset and --study are for a config, and not a data file.")
    path, task = out.with_name(f"{out.name}.yaml"), columns.pop("task")
    outputs.check(path)
    names: dict[str, Any] = {
        key: [n.strip() for v in given for n in v.split(",") if n.strip()]
        for key, given in columns.items()
    }
    labels: Any = names.pop("labels") or None
    if labels and len(labels) == 1:  # it may also be a count of columns, or an XML file
        labels = int(labels[0]) if re.fullmatch(r"-?\d+", labels[0]) else labels[0]
    source = as_source(file, labels, task=task, **names)
    try:
        dataset = load(source)
    except InputError as error:  # it names a config's keys
        message = re.sub(r"`(labels|text|ignore|task)(?::( \w+))?`", r"--\1\2", str(error))
        raise InputError(message) from None
    outputs.write(path, first_config(source, dataset, best, path))
    click.echo(f"{path}: the config, which you can edit and fit again.", err=True)
    return path


def _fitted(
    path: Path,
    force: bool,
    method: str | None,
    best: str | None,
    name: str | None,
    study: Path | None,
) -> TrainedModel:
    from rich.console import Console
    from rich.text import Text

    from pcc_bench.config.study import load_config
    from pcc_bench.data.describe import reading_lines
    from pcc_bench.data.source import load
    from pcc_bench.tagging.fitting import fit_model, named_source, named_variant

    if method and (best or study):
        raise InputError("give either --method or --best; --study goes with --best.")
    config = load_config(path)
    source, folder = named_source(config, name), study or _study_folder(path, config)
    variant = named_variant(config, method) if method else None
    if not (method or best):
        _run(config, source.name, folder, force)
    dataset = load(source)
    for line in reading_lines(dataset) if method or best else ():
        click.echo(line, err=True)
    variant = variant or named_variant(config, _winner(config, dataset, best, folder))
    if variant.train_share < 1:
        click.echo("Note: train_share is for studies; the model learns from all rows.", err=True)
    with Console(stderr=True).status(Text(f"Fitting {variant.name} on all rows")):
        return fit_model(dataset, variant, config.seeds[0], force=force)


def _study_folder(path: Path, config: Config) -> Path:
    """Where `pcc run` puts it or, until that has run, where `pcc fit FILE` did."""
    from pcc_bench.text import safe_filename

    usual, beside = Path("results", safe_filename(config.name)), path.with_suffix(".study")
    return beside if beside.is_dir() and not usual.exists() else usual


def _run(config: Config, dataset: str, folder: Path, force: bool) -> None:
    import time

    from pcc_bench.study.plan import Request
    from pcc_bench.study.run import run_study

    request = Request(config, folder, only=[dataset], force=force)
    for job, cause in run_study(request, time.monotonic()).failures:
        raise RunError(f"{job.method} failed on {job.dataset}: {cause}")
    print_scores(folder)


def _winner(config: Config, dataset: Dataset, measure: str | None, folder: Path) -> str:
    from pcc_bench.tagging.best import find_winner

    winner = find_winner(config, dataset, measure or config.measures[0].name, folder)
    best, *others = (f"{name} {mean:.4f}" for name, mean in winner.means.items())
    rivals = f", then {', '.join(others[:_RIVALS_SHOWN])}" if others else ""
    click.echo(f"Best mean {winner.measure.name}: {best}{rivals}.")
    return winner.method


def _describe(model: TrainedModel, out: Path) -> None:
    from pcc_bench.text import counted

    labels = counted(len(model.label_names), "target" if model.task == "regression" else "label")
    click.echo(
        f"{out}: {model.method}, fitted on {model.n_rows} rows of {model.dataset}, {labels}."
    )
    for option, value in model.chosen.items():
        is_long = len(str(value)) > _LONGEST_VALUE and option in ("threshold", "cut", "order")
        shown = f"{value:.4g}" if isinstance(value, float) else value
        click.echo(f"  {option}: {'one for each label' if is_long else shown}")


def _draw(model: TrainedModel, path: Path, outputs: Outputs) -> None:
    from pcc_bench.model.label_picture import chains_of

    outputs.remove(path)  # it shows an earlier model
    if not any(chain.inputs(chain.order[-1]) for chain in chains_of(model._model)):
        return
    try:
        outputs.check(path)
        figure = model.plot_dependencies()
    except (AttributeError, InputError) as error:
        click.echo(f"Note: there is no picture, since {error}", err=True)
        return
    with outputs.draft(path) as draft, warnings.catch_warnings(action="ignore"):  # missing glyphs
        figure.savefig(draft, format="png")
    click.echo(f"{path}: which labels it uses to predict which.")
