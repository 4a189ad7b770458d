"""The config that `pcc fit FILE` writes: methods that suit the data, and how to judge them."""

from pathlib import Path
from typing import Any

import yaml

from pcc_bench.arrays import has_missing_values
from pcc_bench.chain.workers import usable_cores
from pcc_bench.config.measures import parse_measure
from pcc_bench.data.dataset import Dataset, Source
from pcc_bench.errors import InputError
from pcc_bench.measures.catalog import Measure
from pcc_bench.paths import relative_path
from pcc_bench.text import counted

_FOLDS = 3
_MANY_ROWS = 5000  # from here on, one held-out fifth is enough to judge by
_MOST_THREADS = 8
_MOST_CHAINED = 2000  # labels; a chain holds a weight for each pair
_MOST_IN_TURN = 100  # labels; with unknown values, a chain fits them one by one
# In rows × labels. Trees take far longer than linear models, and on words longer still.
_MOST_FOR_BLEND, _MOST_FOR_BLEND_OF_TEXT, _MOST_FOR_ECC = 600_000, 100_000, 20_000_000
_MOST_DENSE_TEXTS = 2000  # rows; boosting takes a dense column for each word
_METRICS = {
    "classification": ["micro_f1", "macro_f1", "subset_accuracy", "hamming_loss"],
    "regression": ["arrmse"],
}


def first_config(source: Source, dataset: Dataset, best: str | None, path: Path) -> str:
    """The YAML to be saved at `path`. The first of its metrics decides."""
    measure = parse_measure(best or _METRICS[source.task][0], source.task, "sklearn")
    n_units = len(dataset.Y) if dataset.groups is None else len(set(dataset.groups.tolist()))
    if n_units < _FOLDS:
        raise InputError(
            f"{dataset.name} has {counted(n_units, 'distinct row')}; comparing methods takes at "
            f"least {_FOLDS}."
        )
    is_numeric = source.task == "regression"
    if not is_numeric and not dataset.positives.any():
        raise InputError(f"no row of {dataset.name} has a label, so there is nothing to learn.")
    is_large = len(dataset.Y) >= _MANY_ROWS
    config = {
        "task": source.task,
        "datasets": [_entry(source, path.parent)],
        **({"holdout": 0.2} if is_large else {"folds": _FOLDS}),
        "metrics": list(dict.fromkeys([measure.name, *_METRICS[source.task]])),
        "methods": _regressors(dataset) if is_numeric else _taggers(dataset, measure),
        "k": min(usable_cores(), _MOST_THREADS),
        "backend": "threads",
        "keep_predictions": False,
    }
    text = yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True)
    return f"# After an edit, `pcc fit THIS_FILE --out MODEL` compares and fits again.\n{text}"


def _entry(source: Source, folder: Path) -> dict[str, Any]:
    def plain(given: Any) -> Any:
        if isinstance(given, Path):
            return Path(relative_path(given.resolve(), folder)).as_posix()
        return list(given) if isinstance(given, tuple) else given

    keys = "path" if source.path else "name", "labels", "text", "ignore"
    return {key: plain(given) for key in keys if (given := getattr(source, key))}


def _taggers(dataset: Dataset, measure: Measure) -> list[dict[str, Any]]:
    (n_rows, n_labels), positives = dataset.Y.shape, dataset.positives
    is_complete = dataset.Y.dtype.kind != "f"
    shared: dict[str, Any] = {"parallel": True, "threshold": "tuned"}
    if measure.needs == "labels" and measure.name != "micro_f1":
        shared["tune_for"] = measure.name
    if n_rows >= _MANY_ROWS:
        shared["tune_folds"] = 1
    if is_complete and n_labels > 1 and positives.any(axis=1).all():
        shared["at_least_one"] = True
    methods = [{"method": "br", "learner": "linear"} | shared]
    if 1 < n_labels <= (_MOST_CHAINED if is_complete else _MOST_IN_TURN):
        chain = {"method": "cc", "learner": "linear", "chain_on": "truth", "beam": 10}
        wants_whole_sets = measure.name == "subset_accuracy"  # which a threshold would break up
        methods.append(chain | ({"parallel": True} if wants_whole_sets else shared))
    if positives.size <= (_MOST_FOR_BLEND_OF_TEXT if dataset.texts else _MOST_FOR_BLEND):
        methods.append(_blend(dataset) | shared)
    elif positives.size <= _MOST_FOR_ECC and not dataset.texts:
        methods.append({"method": "ecc"} | shared)
    return methods


def _blend(dataset: Dataset) -> dict[str, Any]:
    """Among words, a column with missing values makes C4.5's subtree raising take minutes."""
    if not (dataset.texts and has_missing_values(dataset.X)):
        return {"method": "blend"}
    trees = {"method": "ecc", "learner": {"class": "c45", "params": {"subtree_raising": False}}}
    members = [{"method": "forest", "trees": 50}, trees, {"method": "br", "learner": "linear"}]
    return {"method": "blend", "of": members}


def _regressors(dataset: Dataset) -> list[dict[str, Any]]:
    ridge = {"method": "st", "learner": "ridge", "tune": {"learner.alpha": [1, 10, 100]}}
    boosting, chains = {"method": "st", "learner": "boosting"}, {"method": "erc", "parallel": True}
    has_many_words = dataset.texts and len(dataset.Y) > _MOST_DENSE_TEXTS
    return [ridge, chains] if has_many_words else [ridge, boosting, chains]
