"""Read a YAML file strictly: no duplicate key, and bounded in size and in alias expansion."""

import re
from pathlib import Path
from typing import Any

import yaml

from pcc_bench.errors import InputError

MAX_BYTES = 1_000_000
MAX_VALUES = 200_000  # with every alias expanded

# PyYAML follows YAML 1.1, where `1e-3` is text, `010` is 8 and a label `no` is false.
_YAML_1_2 = {
    "null": r"~|null|Null|NULL|",
    "merge": r"<<",
    "bool": r"(?i:true|false)",
    "int": r"[-+]?(0|[1-9][0-9]*)",  # `007` stays text, as a name should
    "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+|\.inf)",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012 (None: whatever the value's first letter)
        None: [(f"tag:yaml.org,2002:{k}", re.compile(f"({v})$")) for k, v in _YAML_1_2.items()]
    }


def read_yaml(path: Path) -> Any:
    """The file's one document; None if it is empty."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        return _parse(content, path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None
    except yaml.reader.ReaderError as error:
        raise InputError(
            f"{path}, position {error.position}: this is not text in UTF-8; save it as UTF-8."
        ) from None
    except yaml.MarkedYAMLError as error:
        raise InputError(_syntax_message(error, content, path)) from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply, or an alias refers to itself.") from None


def _parse(content: bytes, path: Path) -> Any:
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes for a YAML file.")
    loader = _Loader(content)
    root = loader.get_single_node()
    if root is None:
        return None
    if _expanded_size(root, {}, path) > MAX_VALUES:
        raise InputError(
            f"{path}: holds more than the limit of {MAX_VALUES:,} values once its aliases are "
            "expanded."
        )
    try:
        return loader.construct_document(root)
    except (ValueError, KeyError, AttributeError, IndexError) as error:  # such as `!!int five`
        raise InputError(f"{path}: a value does not fit its YAML type ({error}).") from None


def _expanded_size(node: yaml.Node, sizes: dict[int, int], path: Path) -> int:
    """Count the values under a node, visiting an aliased node once, and check its keys."""
    if id(node) not in sizes:
        children = [] if isinstance(node, yaml.ScalarNode) else node.value
        if isinstance(node, yaml.MappingNode):
            _refuse_duplicate_keys(node, path)
            children = [child for pair in node.value for child in pair]
        sizes[id(node)] = 1 + sum(_expanded_size(child, sizes, path) for child in children)
    return sizes[id(node)]


def _refuse_duplicate_keys(mapping: yaml.MappingNode, path: Path) -> None:
    lines: dict[str, int] = {}
    for key in (key for key, _ in mapping.value if isinstance(key, yaml.ScalarNode)):
        line = key.start_mark.line + 1
        if key.value in lines:
            raise InputError(
                f'{path}, line {line}: the key "{key.value}" is already given on line '
                f"{lines[key.value]}; keep one of them."
            )
        lines[key.value] = line


def _syntax_message(error: yaml.MarkedYAMLError, content: bytes, path: Path) -> str:
    place = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
    problem = ", ".join(filter(None, [error.context, error.problem]))
    hint = " Indent with spaces, not tabs." if "'\\t'" in problem else ""
    above, pasted_space, _ = content.partition("\N{NO-BREAK SPACE}".encode())
    if pasted_space:
        line = above.count(b"\n") + 1
        hint += f" Line {line} has a non-breaking space, which YAML does not take for a space."
    return f"{path}{place}: not valid YAML ({problem}).{hint}"
