"""Judge a saved model on a labelled file."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from pcc_bench.arrays import Array, Prediction
from pcc_bench.data.new_rows import read_truth
from pcc_bench.measures.by_name import compute_measures
from pcc_bench.measures.evaluation import per_label, per_target
from pcc_bench.model.trained import TrainedModel

_MEASURES = {
    "classification": [
        *("micro_f1", "micro_precision", "micro_recall", "macro_f1", "example_f1"),
        *("subset_accuracy", "hamming_loss", "precision_at_1", "ranking_loss", "macro_auc"),
    ],
    "regression": ["rmse", "mae", "r2"],
}
_OF_A_LABEL = "precision", "recall", "f1", "support", "predicted"
_WORST_ROWS = 10


def scored(model: TrainedModel, path: Path) -> dict[str, Any]:
    """The measures, each label's, the worst rows and any notes, as JSON can hold them."""
    truth, notes = read_truth(path, model._schema, model._others)
    found, captions = [], list[str]()
    for batch in model._batches(path):
        found.append(model._predict(batch.table))
        notes += batch.notes
        columns = [*batch.table.texts.values(), *batch.ignored.values()]
        captions += list(columns[0]) if columns else [""] * batch.table.shape[0]
    prediction = Prediction.joined(found)
    measures = compute_measures(truth, *prediction, measures=_MEASURES[model.task])
    if model.task == "regression":
        columns_by_name = per_target(truth, prediction.scores)
    else:
        figures = per_label(truth, *prediction)
        columns_by_name = {name: figures[name] for name in _OF_A_LABEL}
    return {
        "rows": len(truth),
        "measures": {name: _number(value) for name, value in measures.items()},
        "labels": [
            {"label": label} | {name: _number(own[at]) for name, own in columns_by_name.items()}
            for at, label in enumerate(model.label_names)
        ],
        "worst_rows": _worst_rows(model, truth, prediction, captions),
        "notes": notes,
    }


def _worst_rows(
    model: TrainedModel, truth: Array, prediction: Prediction, captions: list[str]
) -> list[dict[str, Any]]:
    """Those with the most wrong labels and, among equals, the most confident mistakes."""
    names, misses = np.array(model.label_names), np.nan_to_num(prediction.scores - truth)
    if model.task == "regression":
        errors = np.abs(misses / np.maximum(np.nanstd(truth, axis=0), 1e-300)).sum(axis=1)
    else:
        is_wrong = (prediction.labels != truth) & ~np.isnan(truth)
        errors = (is_wrong * (1 + np.abs(misses) / len(names))).sum(axis=1)
    worst = []
    for row in np.argsort(-errors, kind="stable")[: min(_WORST_ROWS, np.count_nonzero(errors))]:
        if model.task == "regression":
            details = {"errors": dict(zip(model.label_names, misses[row].tolist(), strict=True))}
        else:
            sides = {"missed": truth[row] == 1, "wrong": truth[row] == 0}
            details = {side: names[is_wrong[row] & of].tolist() for side, of in sides.items()}
        worst.append({"row": int(row) + 1, "text": captions[row]} | details)
    return worst


def _number(value: Any) -> float | None:
    number: float = np.asarray(value).item()
    return None if math.isnan(number) else number
