"""The model file: a line that marks it, a line of JSON, and a zip of JSON and arrays."""

import io
import json
import os
import zlib
from functools import partial
from importlib import metadata
from pathlib import Path
from pickle import UnpicklingError
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import numpy as np

from pcc_bench.config.own_code import import_from
from pcc_bench.errors import InputError
from pcc_bench.migrations.model_files import read_format_1
from pcc_bench.model import foreign
from pcc_bench.model.bounds import check_bounds
from pcc_bench.model.plain import FORMAT_VERSION, from_plain, to_plain
from pcc_bench.model.trained import TrainedModel
from pcc_bench.text import listed

_MARK = b"pcc-bench model\n"
_LIBRARIES = ("numpy", "scipy", "scikit-learn")
_DAMAGE = ValueError, LookupError, TypeError, EOFError, zlib.error, BadZipFile, UnpicklingError


def model_bytes(model: TrainedModel) -> bytes:
    arrays: list[Any] = []
    objects: list[Any] = []

    def set_aside(value: Any) -> dict[str, Any]:
        is_array = isinstance(value, np.ndarray) and not value.dtype.hasobject
        (held := arrays if is_array else objects).append(value)
        return {"$": "array" if is_array else "object", "number": len(held) - 1}

    members = {"model.json": json.dumps(to_plain(model._fields()), default=set_aside).encode()}
    for number, array in enumerate(arrays):
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        members[f"arrays/{number}.npy"] = buffer.getvalue()
    if objects:
        how, content = foreign.dumps(objects)
        members[f"objects.{how}"] = content
    with ZipFile(body := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, 3)
    versions = {"pcc-bench": model.version} | {name: metadata.version(name) for name in _LIBRARIES}
    header = json.dumps({"format_version": FORMAT_VERSION, "versions": versions})
    return b"".join([_MARK, header.encode(), b"\n", body.getvalue()])


def is_model_file(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MARK)) == _MARK


def load_model(path: str | os.PathLike[str], *, trust: bool = False) -> TrainedModel:
    """Open a file that `pcc fit` wrote. That runs none of its code, unless you `trust` it.

    Only a model that holds a class from outside pcc-bench and scikit-learn needs that.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: there is no such model file. `pcc fit` writes one.")
    if not is_model_file(path):
        raise InputError(f"{path} is not a model: it was not written by `pcc fit`.")
    first_line, _, body = path.read_bytes().removeprefix(_MARK).partition(b"\n")
    if trust:
        import_from(path.parent)  # for a method or learner of the user's own
    makers: dict[str, str] = {}
    try:
        header = json.loads(first_line)
        version, makers = header["format_version"], header["versions"]
        if version <= FORMAT_VERSION:
            return _opened(version, body, trust)
        cause = (
            f"has model format {version}, from pcc-bench {makers['pcc-bench']}, and this release "
            f"reads up to format {FORMAT_VERSION}. Upgrade pcc-bench."
        )
    except foreign.UntrustedError as error:
        cause = (
            f"holds {listed(error.args)}, from outside pcc-bench and scikit-learn, so opening it "
            "could run any code. If you trust its maker, give --trust (trust=True)."
        )
    except ModuleNotFoundError as error:
        remedy = "Install it or, if it is your own, put it beside the model."
        cause = f'needs the module "{error.name}". {remedy}'
    except _DAMAGE as error:
        cause = f"is damaged or cut short ({error!s:.80}). Copy it again, or fit anew."
    except Exception as error:  # other libraries build their own objects
        made = ", ".join(f"{name} {number}" for name, number in makers.items())
        cause = f"cannot be loaded ({error}). It was made with {made}; install those, or fit anew."
    raise InputError(f"{path} {cause}")


def _opened(version: int, body: bytes, trust: bool) -> TrainedModel:
    if version < FORMAT_VERSION:
        plain = read_format_1(body, partial(foreign.check_names, trust))
    else:
        plain = _read(ZipFile(io.BytesIO(body)), trust)
    check_bounds(plain)
    return TrainedModel(**from_plain(plain))


def _read(archive: ZipFile, trust: bool) -> Any:
    objects = []
    for how in ("skops", "pickle"):
        if f"objects.{how}" in archive.namelist():
            objects = foreign.loads(how, archive.read(f"objects.{how}"), trust)

    def put_back(part: dict[str, Any]) -> Any:
        if part["$"] == "array":
            content = archive.read(f"arrays/{part['number']}.npy")
            return np.load(io.BytesIO(content), allow_pickle=False)
        return objects[part["number"]] if part["$"] == "object" else part

    return json.loads(archive.read("model.json"), object_hook=put_back)
