"""The method that a config's finished study found best on one dataset."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pcc_bench.config.measures import parse_measure
from pcc_bench.config.study import Config
from pcc_bench.data.dataset import Dataset
from pcc_bench.errors import InputError
from pcc_bench.measures.catalog import Measure
from pcc_bench.store.manifest import MANIFEST
from pcc_bench.store.records import DNF
from pcc_bench.store.study import Study, load_study
from pcc_bench.study.describe import first_manifest


class Winner(NamedTuple):
    method: str
    measure: Measure
    means: pd.Series  # by method, the best first


def find_winner(config: Config, dataset: Dataset, measure_name: str, folder: Path) -> Winner:
    """By the mean over the dataset's jobs. Of equals, the first in the config."""
    measure = _measure(config, measure_name)
    if not (folder / MANIFEST).exists():
        raise InputError(
            f"--best needs a finished study, and {folder} holds none. Run the config with "
            "`pcc run` first, or give the study's folder with --study."
        )
    study = load_study(folder)
    if changes := list(_changes(study, config, dataset, measure)):
        raise InputError(
            f"the study in {folder} is out of date: {'; '.join(changes)}. `pcc run` brings it up "
            "to date."
        )
    if gaps := [f"{name}: {reason}" for name, reason in study.incomplete.items()]:
        raise InputError(
            f"the study in {folder} is not finished ({'; '.join(gaps)}). `pcc run` finishes it."
        )
    means = _means(study.runs[study.runs["dataset"] == dataset.name], config, measure.name)
    if means.empty:
        raise InputError(
            f"no method has a {measure.name} on {dataset.name}: it is undefined there, or none "
            "finished in time."
        )
    means = means.sort_values(ascending=measure.lower_is_better, kind="stable")
    return Winner(str(means.index[0]), measure, means)


def _measure(config: Config, name: str) -> Measure:
    by_name = {measure.name.casefold(): measure for measure in config.measures}
    found = by_name.get(name.casefold()) or parse_measure(name, config.task, config.convention)
    if found not in config.measures:
        raise InputError(
            f"{found.name} is not among the config's metrics ({', '.join(by_name)}). Add it, and "
            "`pcc run` the config again."
        )
    return found


def _changes(study: Study, config: Config, dataset: Dataset, measure: Measure) -> Iterator[str]:
    """What the config or its data now say, that the study's jobs did not."""
    then, now = study.info, first_manifest(config, study.folder, study.info)
    keys = {method["name"]: method["key"] for method in then["methods"]}
    if changed := [
        each["name"] for each in now["methods"] if keys.get(each["name"]) != each["key"]
    ]:
        yield f"it has not run {', '.join(changed)} as the config now has it"
    if unrun := set(config.seeds) - set(then["seeds"]):
        yield f"it lacks {len(unrun)} of the config's seeds"
    if measure.name not in then["measures"] or (
        then["measure_details"][measure.name]["key"] != measure.key
    ):
        yield f"it lacks {measure.name} as the config now has it"
    if then["replay"]:
        yield "it is a replay of another study"
    entry = next((each for each in then["datasets"] if each["name"] == dataset.name), None)
    folds = config.folds if dataset.test_rows is None else 1
    if entry is None:
        if dataset.name not in study.incomplete:
            yield f"it has not run {dataset.name}"
    elif entry["hash"] != dataset.fingerprint:
        yield f"the data of {dataset.name} has changed"
    elif (entry["folds"], then["split"], then["repeats"]) != (folds, now["split"], now["repeats"]):
        yield "its folds are not the config's"


def _means(runs: pd.DataFrame, config: Config, measure: str) -> pd.Series:
    """Over the folds and seeds where every method has a value. One that timed out cannot win."""
    timed_out = set(runs.loc[runs["status"] == DNF, "method"])
    fittable = (each.name for each in config.variants() if each.kind != "predictions")
    names = [name for name in fittable if name not in timed_out]
    runs = runs[runs["seed"].isin(config.seeds)]
    table = runs.pivot(index=["repeat", "fold", "seed"], columns="method", values=measure)
    return table[names].dropna(axis=1, how="all").dropna().mean().dropna()
