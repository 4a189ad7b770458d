"""Failures that are reported as a message, without a traceback."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator


class InputError(ValueError):
    """The user's file, config or argument is wrong. The command exits with status 2."""


class RunError(RuntimeError):
    """The input was fine, but the work could not be done. The command exits with status 1."""


class WorkerDiedError(RunError):
    """A worker process ended in mid-build. The pool starts afresh on its next use."""


class DataWarning(UserWarning):
    """Something was guessed or dropped, or was probably not read as its user means it."""


@contextlib.contextmanager
def placed(where: object) -> Iterator[None]:
    """Say where a mistake lies, before the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from error.__cause__


def suggestion(word: str, known: Iterable[str], otherwise: str) -> str:
    """How the message for an unknown word ends: with a known one that is close, if there is one."""
    by_folded = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f'did you mean "{by_folded[close[0]]}"?' if close else f"{otherwise}."
