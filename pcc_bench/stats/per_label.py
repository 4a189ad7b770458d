"""Each label's own scores, from a study's stored predictions."""

import numpy as np
import pandas as pd

from pcc_bench.measures.evaluation import per_label
from pcc_bench.stats.averaging import FinishedJobs
from pcc_bench.store.study import Study


def label_scores(study: Study | None) -> pd.DataFrame:
    """A row per dataset, method and label; none for a method whose predictions were not kept.

    The folds of the first repeat and seed are pooled, so each row of the data counts once.
    """
    if study is None or study.info["task"] != "classification":
        return pd.DataFrame()
    info, runs = study.info, FinishedJobs(study).runs
    names = {dataset["name"]: dataset["label_names"] for dataset in info["datasets"]}
    first = runs[(runs["repeat"] == 0) & (runs["seed"] == info["seeds"][0])]
    frames = []
    for _, jobs in first.groupby(["dataset", "method"], sort=False):
        if not all(map(study.has_predictions, jobs["job_id"])):
            continue
        dataset, method = jobs[["dataset", "method"]].iloc[0]
        folds = [study.predictions(dataset, method, fold) for fold in jobs["fold"]]
        truth, labels, scores = (
            np.concatenate([getattr(fold, part) for fold in folds])
            for part in ("truth", "labels", "scores")
        )
        values = per_label(
            truth, labels, scores, "mulan" if info["convention"] == "mulan" else "sklearn"
        )
        label = names[dataset] or [f"label {n}" for n in range(truth.shape[1])]
        frames.append(
            pd.DataFrame({"dataset": dataset, "method": method, "label": label, **values})
        )
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
