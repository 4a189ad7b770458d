"""`pcc folds`."""

from pathlib import Path

import click

from pcc_bench.cli import PATH, force_option


@click.command()
@click.argument("config_name", metavar="CONFIG")
@click.option("--out", metavar="DIR", type=PATH, required=True, help="Where to write.")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["arff", "csv"], case_sensitive=False),
    default="arff",
    show_default=True,
)
@force_option
def folds(config_name: str, out: Path, kind: str, force: bool) -> None:
    """Write a study's folds, for another program to learn from.

    They go to DIR/<dataset>/<repeat>-<fold>-train.arff and -test.arff. The method
    {predictions: FOLDER} brings that program's predictions back into the study.
    """
    from pcc_bench.config.study import load_config
    from pcc_bench.data.describe import reading_lines
    from pcc_bench.data.source import load
    from pcc_bench.outputs import Outputs
    from pcc_bench.study.fold_files import fold_paths, write_folds
    from pcc_bench.text import counted

    config, outputs = load_config(config_name), Outputs(force)
    paths = [fold_paths(config, source, out, kind) for source in config.datasets]
    outputs.check(*(path for each in paths for path in each))
    for source, files in zip(config.datasets, paths, strict=True):
        dataset = load(source)
        for line in reading_lines(dataset):
            click.echo(line, err=True)
        write_folds(config, dataset, files, outputs)
        click.echo(f"{files[0].parent}: {counted(config.n_splits(source), 'split')}.")
