"""A model's predictions as the table that `pcc predict` writes."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pcc_bench.arrays import Array, Floats, Prediction
from pcc_bench.data.table import Texts
from pcc_bench.errors import InputError
from pcc_bench.model.trained import TrainedModel


class AnswerTable(NamedTuple):
    scores: bool = False
    tags: bool = False
    top: int | None = None
    threshold: float | None = None

    def check(self, model: TrainedModel) -> None:
        usual = self._field_defaults
        given = [name for name, value in self._asdict().items() if value is not usual[name]]
        if given and model.task == "regression":
            raise InputError(f"a regression model has no scores or tags; leave --{given[0]} out.")
        if self.threshold is not None and not -math.inf < self.threshold <= 1:
            raise InputError(f"--threshold is {self.threshold:g}, but scores go only up to 1.")

    def frame(self, model: TrainedModel, prediction: Prediction, ignored: Texts) -> pd.DataFrame:
        labels, names = self._chosen(prediction), model.label_names
        if self.tags:
            sources = model._others.label_columns
            is_of_tags = len(sources) == 1 and sources[0] not in names
            tags = _tag_lists(labels, prediction.scores, names)
            answer = pd.DataFrame({sources[0] if is_of_tags else "tags": tags})
        else:
            answer = pd.DataFrame(labels, columns=names)
        parts = [pd.DataFrame(ignored), answer]
        if self.scores:
            parts.append(pd.DataFrame(prediction.scores, columns=names).add_suffix("_score"))
        return pd.concat(parts, axis=1)

    def _chosen(self, prediction: Prediction) -> Array:
        if self.top is None and self.threshold is None:
            return prediction.labels
        scores = prediction.scores
        chosen = scores >= (-np.inf if self.threshold is None else self.threshold)
        if self.top is not None:
            np.put_along_axis(chosen, np.argsort(-scores, 1, "stable")[:, self.top :], False, 1)
        return chosen.astype(np.uint8)


def _tag_lists(labels: Array, scores: Floats, names: Sequence[str]) -> list[str]:
    """Each row's labels, the best first, between separators that none of the names holds."""
    separator = next((mark for mark in ";|" if not any(mark in name for name in names)), None)

    def joined(tags: Iterable[str]) -> str:
        return separator.join(tags) if separator else json.dumps([*tags], ensure_ascii=False)

    found = (np.flatnonzero(row) for row in labels)
    return [
        joined(names[label] for label in own[np.argsort(-row[own], kind="stable")])
        for own, row in zip(found, scores, strict=True)
    ]
