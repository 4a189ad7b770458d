"""The declarations above `@data`."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pcc_bench.data.formats import limits
from pcc_bench.data.formats.arff import dates
from pcc_bench.data.formats.arff.tokens import split, unquoted
from pcc_bench.errors import InputError

Lines = Iterator[tuple[int, str]]

_TYPE = re.compile(r"(numeric|real|integer|string|date|relational|hierarchical)\b", re.IGNORECASE)
_MEKA_LABELS = re.compile(r"(?:^|[\s:])-[Cc]\s+(-?\d{1,9})\b")


class Attribute(NamedTuple):
    name: str
    kind: str  # numeric, nominal, date, string, relational or hierarchical
    values: tuple[str, ...] | None = None
    date_pattern: str | None = None


class Header(NamedTuple):
    relation: str
    attributes: list[Attribute]
    inputs: tuple[str, ...] = ()  # KEEL lists the features and the labels
    outputs: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [attribute.name for attribute in self.attributes]

    def declared_labels(self) -> tuple[str, ...] | None:
        """KEEL's @outputs, or MEKA's `-C n` in the relation name: the first n, or the last -n."""
        if self.outputs:
            return self.outputs
        match = _MEKA_LABELS.search(self.relation)
        if match is None or (n := int(match[1])) == 0:
            return None
        return tuple(self.names[:n] if n > 0 else self.names[n:])


def read_header(path: Path, lines: Lines) -> Header:
    """Consume the numbered lines up to and including `@data`."""
    relation, attributes = "", dict[str, Attribute]()
    inputs = outputs = tuple[str, ...]()
    for number, line in lines:
        place = f"{path}, line {number}"
        keyword, *tokens = split(line, place) or [""]
        match keyword.lower():
            case "":
                pass
            case "@relation":
                relation = " ".join(map(unquoted, tokens))
            case "@attribute":
                attribute = _attribute(tokens, place)
                if attributes.setdefault(attribute.name, attribute) is not attribute:
                    raise InputError(f'{place}: column "{attribute.name}" is declared twice.')
                limits.check_shape(place, columns=len(attributes))
                if attribute.kind == "relational":
                    _skip_nested(lines, attribute.name, place)
            case "@inputs" | "@input":
                inputs += tuple(map(unquoted, tokens))
            case "@outputs" | "@output":
                outputs += tuple(map(unquoted, tokens))
            case "@data" if tokens:
                raise InputError(f"{place}: the rows must start on the line below @data.")
            case "@data" if attributes:
                return Header(relation, list(attributes.values()), inputs, outputs)
            case _:
                expected = "@attribute or @data" if attributes else "@relation or @attribute"
                raise InputError(f'{place}: expected {expected}, found "{keyword[:40]}".')
    raise InputError(f"{path}: there is no @data line; the file is cut short or is not ARFF.")


def _attribute(tokens: list[str], place: str) -> Attribute:
    if len(tokens) < 2:
        raise InputError(f"{place}: @attribute needs a name and a type.")
    name, declared, details = unquoted(tokens[0]), tokens[1], tokens[2:]
    if declared == "{":
        return Attribute(name, "nominal", _nominal_values(details, f'{place}: column "{name}"'))
    if not (known := _TYPE.match(declared)):
        raise InputError(
            f'{place}: column "{name}" has the unknown type "{declared}"; '
            "a name with spaces needs quotes."
        )
    kind = known[1].lower()
    if kind == "date":
        return Attribute(
            name, kind, None, unquoted(details[0]) if details else dates.DEFAULT_PATTERN
        )
    # Weka gives no meaning to `integer`, nor to a range after the type.
    return Attribute(name, "numeric" if kind in ("real", "integer") else kind)


def _nominal_values(tokens: list[str], subject: str) -> tuple[str, ...]:
    if "}" not in tokens[1:]:
        raise InputError(f"{subject} needs one or more values between {{ and }}.")
    values = tuple(map(unquoted, tokens[: tokens.index("}")]))
    for value, count in Counter(values).most_common(1):
        if count > 1:
            raise InputError(
                f'{subject} declares "{value}" twice; a value with spaces needs quotes.'
            )
    return values


def _skip_nested(lines: Lines, name: str, place: str) -> None:
    for _, line in lines:
        tokens = split(line, place)
        if len(tokens) > 1 and tokens[0].lower() == "@end" and unquoted(tokens[1]) == name:
            return
    raise InputError(f'{place}: relational column "{name}" has no @end.')
