"""A fitted model together with all that it must remember of its dataset."""

import os
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from pcc_bench.arrays import Prediction
from pcc_bench.data.formats.roles import folded
from pcc_bench.data.frames import as_given, as_pandas
from pcc_bench.data.matching import matched
from pcc_bench.data.new_rows import NewRows, OtherColumns, read_new_rows
from pcc_bench.data.table import Schema, Table
from pcc_bench.errors import DataWarning, InputError, RunError
from pcc_bench.methods.base import Model
from pcc_bench.migrations.pickles import current_state
from pcc_bench.model.label_picture import draw_dependencies
from pcc_bench.model.plain import FORMAT_VERSION, from_plain, to_plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CELLS_AT_ONCE = 1 << 22  # of the scores, and of a dense matrix of features
_MOST_ROWS_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """What `pcc fit` saves. `chosen` has the tuned values, and `version` is pcc-bench's."""

    method: str
    dataset: str
    n_rows: int
    chosen: dict[str, Any]
    version: str
    _others: OtherColumns = field(repr=False)
    _model: Model = field(repr=False)

    @property
    def label_names(self) -> list[str]:
        return list(self._others.label_names)

    @property
    def columns(self) -> list[str]:
        """Those that new rows must have."""
        return [*self._schema.names, *self._schema.text]

    @property
    def task(self) -> str:
        return self._others.task

    def predict(self, rows: Any) -> pd.DataFrame:
        """A column of 0 and 1 for each label, or of values for each target.

        `rows` is the path of a file, a DataFrame, a dict or Series for one row, a list of dicts, or
        a dict of columns. Columns are matched by name.
        """
        return self._frame(rows, "labels")

    def predict_proba(self, rows: Any) -> pd.DataFrame:
        """Each label's score."""
        if self.task == "regression":
            raise InputError("a regression model has no scores; use predict.")
        return self._frame(rows, "scores")

    def plot_dependencies(self) -> "Figure":
        """For a chain, a matplotlib figure of which labels it uses to predict which."""
        return draw_dependencies(self._model, self.label_names, f"{self.method} on {self.dataset}")

    @property
    def _schema(self) -> Schema:
        return self._model.encoder.schema

    @cached_property
    def _label_index(self) -> pd.Index:
        return pd.Index(self.label_names)

    def _frame(self, rows: Any, part: str) -> pd.DataFrame:
        found = []
        for batch in self._batches(rows):
            for note in batch.notes:
                warnings.warn(note, DataWarning, stacklevel=3)
            found += [getattr(each, part) for _, each in self._predictions(batch.table)]
        values = np.concatenate(found, dtype=np.int64 if found[0].dtype == np.uint8 else float)
        index = rows.index if isinstance(rows, pd.DataFrame) else None
        return pd.DataFrame(values, index, self._label_index, copy=False)

    def _batches(self, rows: Any) -> Iterator[NewRows]:
        if isinstance(rows, str | os.PathLike):
            return read_new_rows(Path(rows).expanduser(), self._schema, self._others)
        return iter([self._matched(_as_frame(rows, self._schema))])

    def _matched(self, frame: pd.DataFrame) -> NewRows:
        names, notes = [str(name) for name in frame.columns.tolist()], []
        if set(names) != set(self.columns):
            notes = self._others.unused_notes(names, self._schema)
            wanted = set(map(folded, self.columns))
            places = [place for place, name in enumerate(names) if folded(name) in wanted]
            frame, names = frame.iloc[:, places], [names[place] for place in places]
        table, misfits = matched(as_given(frame, names), self._schema)
        return NewRows(table, {}, notes + [misfit.note for misfit in misfits])

    def _predictions(self, table: Table) -> Iterator[tuple[slice, Prediction]]:
        """Some rows at a time, so that the memory does not grow with their number."""
        encoder, width = self._model.encoder, len(self._others.label_names)
        width = max(width, len(encoder.n_values) if encoder.is_sparse is False else 1)
        step = max(1, min(_CELLS_AT_ONCE // width, _MOST_ROWS_AT_ONCE if table.texts else 1 << 16))
        for start in range(0, table.shape[0], step):
            rows = slice(start, start + step)
            try:
                prediction = self._model.predict(table if step >= table.shape[0] else table[rows])
            except Exception as error:  # a learner may raise anything
                raise RunError(f"{self.method} cannot predict these rows: {error}") from error
            yield rows, prediction

    def _predict(self, table: Table) -> Prediction:
        return Prediction.joined(prediction for _, prediction in self._predictions(table))

    def _fields(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __getstate__(self) -> dict[str, Any]:
        return {"_format": FORMAT_VERSION, "fields": to_plain(self._fields())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(from_plain(current_state(state)["fields"]))


TrainedModel.__module__ = "pcc_bench"  # what a pickle names, wherever the class may move


def _as_frame(rows: Any, schema: Schema) -> pd.DataFrame:
    rows = rows.to_dict() if isinstance(rows, pd.Series) else rows
    if isinstance(rows, Mapping):
        # In a single row, only a column that lists values has a list.
        single = {*map(folded, (*schema.names, *schema.text))} - {*map(folded, schema.lists)}
        lists = (folded(str(name)) for name, cell in rows.items() if is_list_like(cell))
        rows = [rows] if single.isdisjoint(lists) else pd.DataFrame(rows)
    is_listed = isinstance(rows, list | tuple) and all(isinstance(row, Mapping) for row in rows)
    frame = pd.DataFrame(list(rows), dtype=object) if is_listed else as_pandas(rows)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            "columns are matched by name; give a file, a DataFrame, a dict or a list of dicts, "
            f"not {type(rows).__name__}."
        )
    if not len(frame):
        raise InputError("there are no rows to predict.")
    return frame
