"""The types of field that the parts of a config share. They take values as people type them."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, ValidationInfo

from pcc_bench.errors import InputError
from pcc_bench.validation import Whole, without_repeats

MAX_K = 4096


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def as_word_list(value: Any) -> Any:
    """Also takes `br, cc` without its brackets."""
    if isinstance(value, str):
        return [word.strip() for word in value.split(",") if word.strip()]
    return as_list(value)


def _printable(name: str) -> str:
    if any(character < " " or "\ud800" <= character <= "\udfff" for character in name):
        raise InputError(f"{name!r} holds a control character.")
    return name


def existing_file(text: Any, info: ValidationInfo) -> Path:
    """A path in a config is relative to the config's folder, which is the validation context."""
    try:
        path = (Path(info.context or ".") / Path(str(text)).expanduser()).resolve()
        if path.is_file():
            return path
    except (OSError, RuntimeError) as error:  # too long, an unknown ~user, or a loop of links
        raise InputError(f"{text!s:.200} is not a usable path ({error!s:.80}).") from None
    raise InputError(f"there is no file {path}. Paths are relative to the config file.")


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    AfterValidator(_printable),
]
WorkerCounts = Annotated[
    tuple[Annotated[Whole, Field(ge=1, le=MAX_K)], ...],
    Field(min_length=1),
    BeforeValidator(as_word_list),
    AfterValidator(without_repeats),
]
