"""The command behind `make bench`."""

import importlib
import time
from pathlib import Path

import click
from threadpoolctl import threadpool_limits

from benchmarks.cases import Settings
from benchmarks.tables import Target, describe_hardware, print_targets
from pcc_bench.errors import InputError, RunError

PARTS = {
    "sklearn": "against_sklearn",
    "weka": "against_weka",
    "neighbours": "neighbours",
    "linear": "linear",
    "parallel": "parallel",
    "scaling": "scaling",
    "paths": "paths",
    "release": "first_release",
    "api": "python_api",
    "text": "texts",
    "tagging": "tagging",
    "study": "whole_study",
    "predictions": "predictions",
    "startup": "startup",
    "cluster": "cluster",
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--only", multiple=True, metavar="DATASET", help="Use this dataset; repeatable.")
@click.option("--no-stand-ins", is_flag=True, help="Leave out the two large generated datasets.")
@click.option(
    "--effort",
    type=click.FloatRange(min=0, min_open=True),
    default=1.0,
    help="Scale the time spent on each dataset, and so the samples of labels and the rounds.",
)
@click.option(
    "--study",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="study: take the overhead from this finished run, such as results/paper.",
)
@click.option("--full", is_flag=True, help="study: run all six methods on the stand-ins too.")
def main(
    parts: tuple[str, ...],
    only: tuple[str, ...],
    no_stand_ins: bool,
    effort: float,
    study: Path | None,
    full: bool,
) -> None:
    """Run the named parts, or all, and print Markdown. The machine should be otherwise idle."""
    modules = [importlib.import_module(f"benchmarks.{PARTS[part]}") for part in parts or PARTS]
    threadpool_limits(1)  # after the imports: it reaches only the libraries that are loaded
    print(f"# Benchmark\n\n{describe_hardware()}\n", flush=True)
    start = time.perf_counter()
    targets: list[Target] = []
    try:
        settings = Settings.choose(only, not no_stand_ins, effort, study, full)
        for module in modules:
            targets += module.run(settings)
    except (InputError, RunError) as error:
        raise click.ClickException(str(error)) from None
    if targets:
        print_targets(targets)
    print(f"The benchmark took {(time.perf_counter() - start) / 60:.1f} minutes.")


if __name__ == "__main__":
    main()
