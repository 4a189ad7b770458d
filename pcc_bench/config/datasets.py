"""An entry under `datasets:`, turned into a Source."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, NonNegativeInt, PlainValidator, ValidationInfo
from pydantic_core import to_jsonable_python

from pcc_bench.config.fields import Name, as_list, existing_file
from pcc_bench.data.dataset import Labels, Source
from pcc_bench.data.formats.files import uncompressed
from pcc_bench.data.source import check_source, known_datasets
from pcc_bench.errors import InputError
from pcc_bench.validation import Section, one_of


def _labels(value: Any, info: ValidationInfo) -> Labels:
    if isinstance(value, str) and value.lower().endswith(".xml"):
        return existing_file(value, info)
    if type(value) is int and value != 0:
        return value
    names = as_list(value)
    if not value or not all(isinstance(name, str | int) for name in names):
        raise InputError(
            "give a list of column names, a Mulan XML file, or n for the first n columns "
            "(-n for the last n)."
        )
    return tuple(str(name) for name in names)


_File = Annotated[Path, PlainValidator(existing_file)]
_Columns = Annotated[tuple[str, ...], BeforeValidator(as_list)]


class _DatasetEntry(Section):
    name: Name | None = None
    path: _File | None = None
    test: _File | None = None
    labels: Annotated[Labels, PlainValidator(_labels)] | None = None
    nominal: _Columns = ()
    numeric: _Columns = ()
    ignore: _Columns = ()
    text: _Columns = ()
    groups: Name | None = None
    header: bool | None = None
    min_positives: NonNegativeInt = 0
    drop_unlabelled: bool = False


def parse_source(value: Any, info: ValidationInfo) -> Source:
    """From a dataset's name, a file's path, or a mapping."""
    if not isinstance(value, dict):
        value = {"path" if Path(str(value)).suffix else "name": value}
    entry = _DatasetEntry.model_validate(value, context=info.context)
    if entry.path:
        name = entry.name or uncompressed(entry.path).stem
    elif entry.name is None or entry.test or entry.labels:
        raise InputError('"path" is missing: it names the data file.')
    else:
        name = one_of("dataset", entry.name, list(known_datasets()))
    given: dict[str, Any] = vars(entry) | {"name": name}
    source = Source(
        **given,
        task=info.data.get("task", "classification"),  # these two are validated first
        published=info.data.get("split") == "published",
    )
    check_source(source)
    return source


def declared_shape(source: Source) -> tuple[int, int] | None:
    """The numbers of rows and labels, where they are known without loading."""
    if source.path or source.min_positives or source.drop_unlabelled:
        return None
    known = known_datasets()[source.name]
    return known.rows, known.labels


def source_as_json(source: Source) -> dict[str, Any]:
    """The keys that were given, as a config would spell them."""
    unset = vars(Source(""))
    given = {key: value for key, value in vars(source).items() if value != unset[key]}
    return {key: to_jsonable_python(value) for key, value in given.items()}
