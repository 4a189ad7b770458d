"""The model file: a line that marks it, a line of JSON, and a compressed pickle."""

import json
import os
import pickle
import zlib
from importlib import metadata
from pathlib import Path
from typing import Any

import cloudpickle

from pcc_bench.config.own_code import import_from
from pcc_bench.errors import InputError, RunError
from pcc_bench.models.trained import TrainedModel
from pcc_bench.text import write_atomically

FORMAT_VERSION = 1

_MARK = b"pcc-bench model\n"
_LIBRARIES = ("numpy", "scipy", "scikit-learn")


def save_model(model: TrainedModel, path: Path) -> None:
    header = {
        "format_version": FORMAT_VERSION,
        "versions": {"pcc-bench": model.version} | {n: metadata.version(n) for n in _LIBRARIES},
    }
    try:
        body = zlib.compress(cloudpickle.dumps(model, protocol=5), 3)
    except (pickle.PicklingError, TypeError) as error:
        raise RunError(f"{model.method} was fitted, but cannot be pickled: {error}.") from error
    write_atomically(path, b"".join([_MARK, json.dumps(header).encode(), b"\n", body]))


def is_model_file(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MARK)) == _MARK


def load_model(path: str | os.PathLike[str]) -> TrainedModel:
    """Open a file that `pcc fit` wrote. It holds a pickle, so loading it runs code."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: there is no such model file. `pcc fit` writes one.")
    if not is_model_file(path):
        raise InputError(f"{path} is not a model: it was not written by `pcc fit`.")
    first_line, _, body = path.read_bytes().removeprefix(_MARK).partition(b"\n")
    try:
        header = json.loads(first_line)
        _check_format(path, header)
        pickled = zlib.decompress(body)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, zlib.error):
        raise InputError(f"{path} is damaged or cut short. Copy it again, or fit anew.") from None
    return _unpickled(path, pickled, header["versions"])


def _check_format(path: Path, header: dict[str, Any]) -> None:
    version, maker = header["format_version"], header["versions"]["pcc-bench"]
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has model format {version}, from pcc-bench {maker}, and this release reads up "
            f"to format {FORMAT_VERSION}. Upgrade pcc-bench."
        )


def _unpickled(path: Path, pickled: bytes, versions: dict[str, str]) -> TrainedModel:
    import_from(path.parent)  # for a method or learner of the user's own
    try:
        model: TrainedModel = pickle.loads(pickled)
    except ModuleNotFoundError as error:
        raise InputError(
            f'{path} needs the module "{error.name}". Install it or, if it is your own, put it '
            "beside the model."
        ) from error
    except Exception as error:  # unpickling runs other libraries' code
        made_with = ", ".join(f"{name} {version}" for name, version in versions.items())
        raise InputError(
            f"{path} cannot be loaded ({error}). It was made with {made_with}; install those, or "
            "fit anew."
        ) from error
    return model
