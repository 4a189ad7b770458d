"""Which of a file's columns are labels, which are features, and which are left out."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from pcc_bench.data.dataset import Source
from pcc_bench.data.formats.files import reading
from pcc_bench.errors import InputError, suggestion
from pcc_bench.text import listed


class Roles(NamedTuple):
    """Column numbers. Features and labels are in file order, however they were named."""

    features: list[int]
    labels: list[int]
    nominal: set[int]
    numeric: set[int]
    text: list[int]
    group: int | None
    ignored: list[int]


def assign_roles(names: Sequence[str], source: Source, *, has_labels: bool = True) -> Roles:
    path = source.paths[0]
    ignored = set(find_columns(path, names, source.ignore, "ignore"))
    nominal = set(find_columns(path, names, source.nominal, "nominal"))
    numeric = set(find_columns(path, names, source.numeric, "numeric"))
    text = set(find_columns(path, names, source.text, "text"))
    groups = set(find_columns(path, names, [source.groups] if source.groups else [], "groups"))
    set_aside = ignored | text | groups
    kept = [column for column in range(len(names)) if column not in set_aside]
    labels = set(_label_columns(path, names, kept, source) if has_labels else ()) - ignored
    for keys, shared in (
        ("`text` and `ignore`", text & ignored),
        ("`text` and `nominal`", text & nominal),
        ("`text` and `numeric`", text & numeric),
        ("`nominal` and `numeric`", nominal & numeric),
        ("`text` and `labels`", text & labels),
        ("`text` and `groups`", text & groups),
        ("`groups` and `labels`", groups & labels),
    ):
        if shared:
            raise InputError(f'{path}: "{names[min(shared)]}" is under both {keys}; choose one.')
    features = [column for column in kept if column not in labels]
    if has_labels and not labels:
        raise InputError(f"{path}: no column is left as a label; check `labels` and `ignore`.")
    if not features and not text:
        raise InputError(f"{path}: no column is left as a feature; check `labels` and `ignore`.")
    group = min(groups, default=None)
    return Roles(features, sorted(labels), nominal, numeric, sorted(text), group, sorted(ignored))


def _label_columns(path: Path, names: Sequence[str], kept: list[int], source: Source) -> list[int]:
    labels = source.labels
    if labels is None:
        raise InputError(
            f"{path}: nothing says which columns are labels. Give `labels`: their names, "
            "a Mulan XML file, n for the first n columns or -n for the last n."
        )
    if isinstance(labels, Path):
        return find_columns(path, names, _read_label_xml(labels), labels.name)
    if not isinstance(labels, int):
        return find_columns(path, names, labels, "labels")
    if not 0 < abs(labels) <= len(kept) - (not source.text):
        raise InputError(
            f"{path}: `labels` is {labels}, but there are {len(kept)} columns, "
            "and a dataset needs at least one label and one feature."
        )
    return kept[:labels] if labels > 0 else kept[labels:]


def find_columns(path: Path, names: Sequence[str], wanted: Sequence[str], asker: str) -> list[int]:
    """The columns with these names; failing an exact match, case and padding do not count."""
    if not wanted:
        return []
    alike, found = defaultdict(list), []
    for column, name in enumerate(names):
        alike[folded(name)].append(column)
    for name in _with_commas_restored(wanted, names):
        matches = alike[folded(name)]
        matches = [column for column in matches if names[column] == name] or matches
        if not matches:
            hint = suggestion(name, names, f"the columns are {listed(names)}")
            raise InputError(f'{path}: there is no column "{name}" (named in {asker}); {hint}')
        if len(matches) > 1:
            numbers = " and ".join(str(column + 1) for column in matches)
            raise InputError(f'{path}: "{name}" (named in {asker}) matches columns {numbers}.')
        found.append(matches[0])
    return found


def _with_commas_restored(wanted: Sequence[str], names: Sequence[str]) -> list[str]:
    """A flag, or a list in YAML, splits a name such as "Law, order" in two."""
    wanted, known = list(wanted), set(map(folded, names))
    for name in sorted((name for name in names if "," in name), key=len, reverse=True):
        parts = [folded(part) for part in name.split(",") if part.strip()]
        for start in range(len(wanted)) if not known.issuperset(parts) else ():
            if list(map(folded, wanted[start : start + len(parts)])) == parts:
                wanted[start : start + len(parts)] = [name]
    return wanted


def folded(name: str) -> str:
    """A name without its case, padding, or the way its accents are composed."""
    name = name.replace("\\'", "'")  # a Mulan XML file may keep the escape of its ARFF file
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _read_label_xml(path: Path) -> tuple[str, ...]:
    """The label names in a Mulan XML file; a hierarchy is flattened."""
    with reading(path):
        try:
            root = ElementTree.parse(path)
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise InputError(f"{path}: this is not well-formed XML: {error}.") from None
    names = tuple(label.get("name", "") for label in root.iterfind(".//{*}label"))
    if not names or not all(names):
        raise InputError(f'{path}: a Mulan file lists each label as <label name="...">.')
    return names
