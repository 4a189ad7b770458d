"""Read the parameter `categorical_features`."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

# Positions, names or a mask; or a mapping from positions or names to each column's values.
Categorical: TypeAlias = Iterable[Any] | Mapping[Any, Iterable[Any]] | None


def declared_values(categorical: Categorical, keys: list[Any], width: int) -> dict[int, Any]:
    """By position, the values of each column that is named, or None if they are not given."""
    if categorical is None:
        return {}
    places = {key: place for place, key in reversed(list(enumerate(keys)))}
    if isinstance(categorical, Mapping):
        are_positions = set(map(type, categorical)) == {int}
        if are_positions and min(categorical) >= 0 and max(categorical) < width:
            return dict(categorical)
        return {_position(key, places, width): values for key, values in categorical.items()}
    given: Any = [categorical] if np.isscalar(categorical) else categorical
    given = given.tolist() if isinstance(given, np.ndarray) else list(given)
    if given and set(map(type, given)) <= {bool, np.bool_}:
        if len(given) != width:
            raise ValueError(f"categorical_features masks {len(given)} columns; X has {width}.")
        return dict.fromkeys(np.flatnonzero(given).tolist())
    return {_position(key, places, width): None for key in given}


def _position(key: Any, places: dict[Any, int], width: int) -> int:
    if isinstance(key, (int, np.integer)) and -width <= key < width:
        return int(key) % width
    if isinstance(key, str) and key in places:
        return places[key]
    raise ValueError(f"categorical_features has {key!r}, which is none of X's {width} columns.")
