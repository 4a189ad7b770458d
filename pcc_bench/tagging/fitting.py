"""Fit one of a config's methods on the training rows of one of its datasets."""

from contextlib import nullcontext
from dataclasses import replace
from typing import cast

import numpy as np
from threadpoolctl import threadpool_limits

from pcc_bench.chain.workers import Threads
from pcc_bench.config.methods import Variant
from pcc_bench.config.study import Config
from pcc_bench.data.dataset import Dataset, Source
from pcc_bench.data.new_rows import OtherColumns
from pcc_bench.errors import InputError, RunError
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Model
from pcc_bench.model.trained import TrainedModel
from pcc_bench.text import counted, listed
from pcc_bench.validation import one_of
from pcc_bench.version import VERSION

_ROWS_TRIED = 1000


def named_source(config: Config, name: str | None) -> Source:
    sources = {source.name: source for source in config.datasets}
    if name is not None:
        return sources[one_of("dataset", name, sources)]
    if len(sources) > 1:
        raise InputError(
            f"choose one of the config's datasets with --dataset: {', '.join(sources)}."
        )
    return config.datasets[0]


def named_variant(config: Config, name: str) -> Variant:
    """By its name in the results or, where that is enough, without its k or as `method` has it."""
    variants = config.variants()
    for key in ("name", "family", "kind"):
        found = [each for each in variants if getattr(each, key).casefold() == name.casefold()]
        if len(found) > 1:
            names = ", ".join(each.name for each in found)
            raise InputError(f'"{name}" is several of the config\'s methods; choose from {names}.')
        if found:
            return found[0]
    by_name = {each.name: each for each in variants}
    return by_name[one_of("method", name, by_name)]


def fit_model(
    dataset: Dataset, variant: Variant, seed: int, *, force: bool = False
) -> TrainedModel:
    """As a study's job does, on all rows but those of a test file."""
    variant.check_fits(dataset)
    data = TrainingSet.of_dataset(dataset, dataset.test_rows)
    n_workers, recipe = variant.method.workers_wanted(variant.k), replace(variant, train_share=1.0)
    try:
        with (
            Threads(n_workers) if n_workers > 1 else nullcontext() as workers,
            threadpool_limits(1),
        ):
            fitted = recipe.fit_table(data, Build(variant.k, seed, workers))
    except (InputError, RunError, MemoryError):
        raise
    except Exception as error:  # a learner may raise anything
        cause = f"{type(error).__name__}: {error}"
        raise RunError(f"{variant.name} failed on {dataset.name}: {cause}") from error
    about = variant.name, dataset.name, len(data.Y), fitted.chosen, VERSION
    model = TrainedModel(*about, OtherColumns.of(dataset), cast(Model, fitted.model))
    if not (force or data.is_numeric):
        _refuse_if_mute(model, variant, data)
    return model


def _refuse_if_mute(model: TrainedModel, variant: Variant, data: TrainingSet) -> None:
    never = variant.method.never_predicted(model._model.predictor)
    if names := [data.label_names[label] for label in never if data.Y[:, label].any()]:
        raise InputError(
            f"{variant.name} could never predict {counted(len(names), 'label')} ({listed(names)}), "
            "for want of a frequent label set. Lower its `p`, choose another method, or give "
            "--force to save it all the same."
        )
    tagged = data.X[np.flatnonzero(data.Y.any(axis=1))[:_ROWS_TRIED]]
    if tagged.shape[0] and not (variant.class_paths() or model._predict(tagged).labels.any()):
        raise InputError(
            f"{variant.name} gives no label even to the rows that it learnt from. Give it "
            "`threshold: tuned`, choose another method, or give --force to save it all the same."
        )
