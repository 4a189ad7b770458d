"""Fit one of a config's methods on all the rows of one of its datasets."""

from contextlib import nullcontext

from pcc_bench.chain.workers import Threads
from pcc_bench.config.study import Config
from pcc_bench.config.variant import Variant
from pcc_bench.data.dataset import Dataset
from pcc_bench.data.schema import ModelSchema
from pcc_bench.data.source import Source
from pcc_bench.errors import InputError, RunError
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build
from pcc_bench.models.trained import TrainedModel
from pcc_bench.study.features import make_features
from pcc_bench.validation import one_of
from pcc_bench.version import VERSION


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


def fit_model(dataset: Dataset, variant: Variant, seed: int) -> TrainedModel:
    """As a study's job does, but with a cut that does not depend on the rows to predict."""
    variant.method.check_label_count(dataset.Y.shape[1])
    learner, n_workers = variant.build_learner(seed), variant.method.workers_wanted(variant.k)
    X, n_values, maker, _ = make_features(dataset, learner.form)
    train = TrainingSet(X, dataset.Y, n_values, groups=dataset.groups)
    try:
        with Threads(n_workers) if n_workers > 1 else nullcontext() as workers:
            build = Build(variant.k, seed, workers)
            fitted = variant.with_option("train_share", 1).fit(
                train, learner, build, fixed_cut=True
            )
    except (InputError, RunError, MemoryError):
        raise
    except Exception as error:  # a learner may raise anything
        cause = f"{type(error).__name__}: {error}"
        raise RunError(f"{variant.name} failed on {dataset.name}: {cause}") from error
    about = variant.name, dataset.name, len(dataset.Y), fitted.chosen, VERSION
    return TrainedModel(*about, ModelSchema.of(dataset), maker, fitted.model)
