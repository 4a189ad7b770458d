"""`pcc merge`."""

from pathlib import Path

import click

from pcc_bench.cli import PATH


@click.command()
@click.argument("studies", metavar="STUDY STUDY...", nargs=-1, required=True, type=PATH)
@click.option("--out", metavar="DIR", type=PATH, required=True, help="The new study's folder.")
@click.option("--force", is_flag=True, help="Replace another study, or other files, in DIR.")
def merge(studies: tuple[Path, ...], out: Path, force: bool) -> None:
    """Join studies into a new one. The studies themselves stay as they are.

    They may differ in methods, datasets, seeds and measures, but not in data or folds. Of a job
    that several have finished, the first study's result is taken.
    """
    from pcc_bench.store.merge import merge_studies
    from pcc_bench.store.study import load_study

    if len({study.resolve() for study in studies}) < 2:
        raise click.UsageError("give at least two different studies.")
    for note in merge_studies(studies, out, force=force):
        click.echo(f"Note: {note}", err=True)
    study = load_study(out)
    for dataset, reason in study.incomplete.items():
        click.echo(f"Note: {dataset}: {reason}.", err=True)
    if len(hosts := study.runs["host"].dropna().unique()) > 1:
        click.echo(f"Warning: times from {len(hosts)} machines may not be comparable.", err=True)
    methods, datasets = (len(each) for each in (study.info["methods"], study.info["datasets"]))
    click.echo(f"{out}: {len(study.runs)} jobs; methods: {methods}, datasets: {datasets}.")
