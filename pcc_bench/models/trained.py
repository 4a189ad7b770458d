"""A fitted model together with all that it must remember of its dataset."""

import os
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pcc_bench.chain.model import Prediction
from pcc_bench.data.formats.tables.table import CellTable
from pcc_bench.data.schema import ModelSchema, NewRows, match_rows, read_new_rows
from pcc_bench.data.source import DataWarning
from pcc_bench.errors import InputError, RunError
from pcc_bench.estimators.label_picture import chains_of, draw_dependencies
from pcc_bench.methods.base import Model
from pcc_bench.study.features import FeatureMaker

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CELLS_AT_ONCE = 1 << 25  # a learner may need the words dense


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """What `pcc fit` saves. `chosen` has the tuned values, and `version` is pcc-bench's."""

    method: str
    dataset: str
    n_rows: int
    chosen: dict[str, Any]
    version: str
    _schema: ModelSchema = field(repr=False)
    _features: FeatureMaker = field(repr=False)
    _model: Model = field(repr=False)

    @property
    def label_names(self) -> list[str]:
        return list(self._schema.label_names)

    @property
    def columns(self) -> list[str]:
        """Those that new rows must have."""
        return [*self._schema.feature_names, *self._schema.text]

    @property
    def task(self) -> str:
        return self._schema.task

    def predict(self, rows: Any) -> pd.DataFrame:
        """A column of 0 and 1 for each label, or of values for each target.

        `rows` is the path of a file or a DataFrame. Its columns are matched by name.
        """
        return self._table(rows, "labels")

    def predict_proba(self, rows: Any) -> pd.DataFrame:
        """Each label's score."""
        if self.task == "regression":
            raise InputError("a regression model has no scores; use predict.")
        return self._table(rows, "scores")

    def plot_dependencies(self) -> "Figure":
        """For a chain, a matplotlib figure of which labels it uses to predict which."""
        return draw_dependencies(self._model, self.label_names, f"{self.method} on {self.dataset}")

    def _uses_labels(self) -> bool:
        return any(chain.inputs(chain.order[-1]) for chain in chains_of(self._model))

    def _table(self, rows: Any, part: str) -> pd.DataFrame:
        found = self._read(rows)
        for note in found.notes:
            warnings.warn(note, DataWarning, stacklevel=3)
        index = rows.index if isinstance(rows, pd.DataFrame) else None
        return pd.DataFrame(getattr(self._predict(found), part), index, self.label_names)

    def _read(self, rows: Any) -> NewRows:
        if isinstance(rows, str | os.PathLike):
            return read_new_rows(Path(rows).expanduser(), self._schema)
        return match_rows(_as_cells(rows), self._schema)

    def _predict(self, rows: NewRows) -> Prediction:
        width = len(self._schema.feature_names) + sum(map(len, self._features.bag.words.values()))
        step, parts = max(1, _CELLS_AT_ONCE // width), []
        for start in range(0, rows.X.shape[0], step):
            span = slice(start, start + step)
            texts = {name: cells[span] for name, cells in rows.texts.items()}
            X = self._features.transform(rows.X[span], texts)
            try:
                parts.append(self._model.predict(X))
            except Exception as error:  # a learner may raise anything
                raise RunError(f"{self.method} cannot predict these rows: {error}") from error
        labels, scores = map(np.concatenate, zip(*parts, strict=True))
        return Prediction(labels if self.task == "regression" else labels.astype(np.int64), scores)


def _as_cells(rows: Any) -> CellTable:
    """As a file would hold the frame, so that both are read by the same rules."""
    from pcc_bench.estimators.inputs.frames import as_pandas  # slow to import

    frame = as_pandas(rows)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"columns are matched by name; give a file or a DataFrame, not {type(rows).__name__}."
        )
    if not len(frame):
        raise InputError("the frame has no rows.")
    cells = frame.astype(object).map(lambda cell: str(cell).strip()).where(frame.notna(), "")
    names, numbers = [str(name).strip() for name in frame.columns], np.arange(1, len(frame) + 1)
    return CellTable(Path("DataFrame"), names, cells.to_numpy(object), numbers, ",")
