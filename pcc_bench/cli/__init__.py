"""The `pcc` command, and the exit status of each kind of failure."""

import pkgutil
from pathlib import Path
from typing import Any, NoReturn, cast

import click

from pcc_bench.errors import InputError, RunError
from pcc_bench.system.console import print_in_utf8, print_notes_plainly
from pcc_bench.version import VERSION

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130

PATH = click.Path(path_type=Path)
force_option = click.option("--force", is_flag=True, help="Replace files that pcc did not write.")

_STUDY_COMMANDS = ("run", "stats", "plot", "report", "compare", "merge", "folds")
_COMMANDS = (*_STUDY_COMMANDS, "fit", "predict", "score", "explain", "datasets")


class _Commands(click.Group):
    """Finds each command in its module, and turns its failures into messages."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = "stats" if cmd_name in ("plot", "report") else cmd_name
        return cast(click.Command, pkgutil.resolve_name(f"{__name__}.{module}:{cmd_name}"))

    def main(self, *args: Any, **options: Any) -> Any:
        print_in_utf8()
        print_notes_plainly()
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            _stop(ctx, f"Error: {error}", BAD_INPUT)
        except RunError as error:
            _stop(ctx, f"Error: {error}", FAILED)
        except BrokenPipeError:
            raise  # as in `pcc stats | head`: click ends quietly
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            _stop(ctx, f"Error: {place}{error.strerror or error}", FAILED)
        except MemoryError:
            _stop(ctx, "Error: out of memory.", FAILED)
        except KeyboardInterrupt:
            _stop(ctx, "Interrupted.", INTERRUPTED)


def _stop(ctx: click.Context, message: str, status: int) -> NoReturn:
    click.echo(message, err=True)
    ctx.exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, message="pcc-bench %(version)s")
def main() -> None:
    """Multi-label experiments with parallel classifier chains.

    Start with `pcc run demo`, then `pcc stats` and `pcc report`.

    Exit status: 0 done, 1 something failed or differs, 2 bad input, 130 interrupted.
    """
