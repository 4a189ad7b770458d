"""The command behind `make bench`."""

import importlib
import time
from functools import partial

import click
from threadpoolctl import threadpool_limits

from benchmarks.cases import Settings
from benchmarks.tables import Target, describe_hardware, print_section, print_table
from benchmarks.timing import timed
from pcc_bench.errors import InputError, RunError

PARTS = {
    "sklearn": "against_sklearn",
    "weka": "against_weka",
    "neighbours": "neighbours",
    "linear": "linear",
    "parallel": "parallel",
    "saved": "time_saved",
    "methods": "methods",
    "raising": "raising",
    "scaling": "scaling",
    "api": "python_api",
    "text": "texts",
    "tagging": "tagging",
    "study": "whole_study",
    "startup": "startup",
    "cluster": "cluster",
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--only", multiple=True, metavar="DATASET", help="Use this dataset; repeatable.")
@click.option("--stand-ins", is_flag=True, help="Add the two large generated datasets.")
@click.option(
    "--effort",
    type=click.FloatRange(min=0, min_open=True),
    default=1.0,
    help="Scale the time spent on each dataset, and so the samples of labels and the rounds.",
)
@click.option(
    "--full",
    is_flag=True,
    help="Add what takes minutes: Weka and Dask on large datasets, and tagging's two scripts.",
)
def main(
    parts: tuple[str, ...], only: tuple[str, ...], stand_ins: bool, effort: float, full: bool
) -> None:
    """Run the named parts, or all, and print Markdown. The machine should be otherwise idle."""
    names = parts or PARTS
    modules = {name: importlib.import_module(f"benchmarks.{PARTS[name]}") for name in names}
    threadpool_limits(1)  # after the imports: it reaches only the libraries that are loaded
    print(f"# Benchmark\n\n{describe_hardware()}\n", flush=True)
    start = time.perf_counter()
    targets: list[Target] = []
    try:
        settings = Settings.choose(only, stand_ins, effort, full)
        for name, module in modules.items():
            seconds, found = timed(partial(module.run, settings))
            print_table([{"What": target.what, "Value": target.value} for target in found])
            print(f"The part `{name}` took {seconds:.0f} s.\n", flush=True)
            targets += found
    except (InputError, RunError) as error:
        raise click.ClickException(str(error)) from None
    missed = [
        {"What": what, "Target": wanted, "Value": value}
        for what, wanted, value, met in targets
        if met is not None and not met
    ]
    if missed:
        print_section("Missed targets", "", missed)
    print(f"The benchmark took {(time.perf_counter() - start) / 60:.1f} minutes.")


if __name__ == "__main__":
    main()
