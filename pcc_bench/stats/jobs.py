"""From a study's jobs to scores, over the same splits and seeds for every method."""

from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import cast

import numpy as np
import pandas as pd

from pcc_bench.measures.catalog import Convention
from pcc_bench.measures.evaluation import per_label
from pcc_bench.stats.scores import DNF, Scores, round_off
from pcc_bench.store import records
from pcc_bench.store.manifest import count_jobs
from pcc_bench.store.study import Study

TIMES = ("build_s", "total_s", "ideal_build_s", "ideal_total_s")
# Below this, waking the workers is a large part of a build, and projected times leave that out.
LONG_BUILD_S = 0.05
_BUSY_SLOWDOWN = 1.3
# The methods of one block saw the same rows and the same chain order.
_BLOCK = ["dataset", "repeat", "fold", "seed"]


class FinishedJobs:
    """A method counts on a dataset only if all its jobs there finished."""

    def __init__(self, study: Study) -> None:
        self.study, info, runs = study, study.info, study.runs
        self.methods = [method["name"] for method in info["methods"]]
        started = set(runs["dataset"])
        self.datasets = {d["name"]: d for d in info["datasets"] if d["name"] in started}
        self.unfinished = self._unfinished()
        pairs = zip(runs["dataset"], runs["method"], strict=True)
        self.runs = runs.loc[[pair not in self.unfinished for pair in pairs]]
        self.tested = self.runs[~self.runs["dataset"].isin(study.incomplete)]

    def all_scores(self) -> dict[str, Scores]:
        """Of each measure, and then of each time."""
        measures = {key: self._measure_scores(key) for key in self.study.info["measures"]}
        return measures | {key: self._time_scores(key) for key in TIMES}

    @cached_property
    def label_scores(self) -> pd.DataFrame:
        """A row per dataset, method and label; none for a method whose predictions were not kept.

        The folds of the first repeat and seed are pooled, so no row of the data counts twice.
        """
        study, info, frames = self.study, self.study.info, []
        first = self.runs[(self.runs["repeat"] == 0) & (self.runs["seed"] == info["seeds"][0])]
        for _, jobs in first.groupby(["dataset", "method"], sort=False):
            if info["task"] == "classification" and all(map(study.has_predictions, jobs["job_id"])):
                dataset, method = jobs[["dataset", "method"]].iloc[0]
                folds = [study.predictions(dataset, method, fold) for fold in jobs["fold"]]
                parts = zip(*((f.truth, f.labels, f.scores) for f in folds), strict=True)
                truth, labels, scores = map(np.concatenate, parts)
                values = per_label(truth, labels, scores, cast(Convention, info["convention"]))
                numbered = [f"label {n}" for n in range(truth.shape[1])]
                names = self.datasets[dataset]["label_names"] or numbered
                frames.append({"dataset": dataset, "method": method, "label": names} | values)
        return pd.concat(map(pd.DataFrame, frames), ignore_index=True) if frames else pd.DataFrame()

    def beyond_physical_cores(self, runs: pd.DataFrame) -> dict[str, int]:
        """The methods measured with more workers than their machine's physical cores, and those."""
        machines = [each["machine"] for each in (self.study.info, *self.study.info["history"])]
        cores = {m["host"]: m["physical_cores"] for m in machines if m.get("physical_cores")}
        physical = runs["host"].map(cores).astype(float)
        beyond = (runs["timing"] == "measured") & (runs["k"] > physical)
        return dict(zip(runs["method"][beyond], physical[beyond].astype(int), strict=True))

    def _unfinished(self) -> dict[tuple[str, str], str]:
        runs, info = self.study.runs, self.study.info
        # A job that succeeded has an error while it lacks a measure that was added later.
        settled = runs[(runs["status"] != records.OK) | runs["error"].isna()]
        counts = settled.groupby(["dataset", "method", "status"]).size().to_dict()
        causes = {}
        for pair in product(self.datasets, self.methods):
            wanted = count_jobs(info, self.datasets[pair[0]]) // len(self.methods)
            if (*pair, records.DNF) in counts:
                causes[pair] = DNF
            elif (*pair, records.FAILED) in counts:
                causes[pair] = "failed"
            elif counts.get((*pair, records.OK), 0) < wanted:
                causes[pair] = "missing"
        return causes

    def _measure_scores(self, key: str) -> Scores:
        details = self.study.info["measure_details"][key]
        blank = Scores(key, details["title"], details["lower_is_better"], pd.DataFrame())
        usable = _full_blocks(self.runs, self.runs[key].notna())
        return self._averaged(blank, usable, self.methods, "undefined")

    def _time_scores(self, key: str) -> Scores:
        """With preparation, as in the paper. A block counts only if one host ran it all."""
        runs, is_ideal = self.runs, key.startswith("ideal")
        title = "Build time" if "build" in key else "Total time"
        blank = Scores(key, title, True, pd.DataFrame(), timing="ideal" if is_ideal else "measured")
        is_timed = runs[key].notna() & ((runs["timing"] == "measured") | is_ideal)
        methods, absent = self._with_and_without_times(runs[is_timed])
        complete = _full_blocks(runs[runs["method"].isin(methods)], is_timed)
        usable = _on_one_host(complete)
        usable = usable.assign(**{key: usable[key] + usable["prepare_s"].fillna(0)})
        why = f"not {'timed' if is_ideal else 'measured'} for every method"
        why += " on one and the same machine" if len(usable) < len(complete) else ""
        scores = self._averaged(blank, usable, methods, why) if methods else blank

        notes = []
        if absent:
            named = ", ".join(absent) if methods else "all methods"
            notes.append(f"Not compared, for lack of {blank.timing_title} times: {named}.")
        if len(hosts := sorted(usable["host"].dropna().unique())) > 1:
            notes.append(
                f"Times come from {len(hosts)} machines ({', '.join(hosts)}). The methods of each "
                "split and seed ran on one of them, so ratios and ranks hold, but seconds mix "
                "machines."
            )
        notes += scores.notes
        if not is_ideal and (beyond := self.beyond_physical_cores(runs)):
            notes.append(
                f"Measured with more workers than the {min(beyond.values())} physical cores, so "
                f"that workers shared cores: {', '.join(beyond)}."
            )
        return replace(scores, notes=tuple(notes))

    def _with_and_without_times(self, timed: pd.DataFrame) -> tuple[list[str], list[str]]:
        """A method needs times on each dataset that has any. Another program's has none to lack."""
        have = set(zip(timed["dataset"], timed["method"], strict=True)).union(self.unfinished)
        needed = set(timed["dataset"]).difference(self.study.incomplete) or set(timed["dataset"])
        ours = [m["name"] for m in self.study.info["methods"] if m["kind"] != "predictions"]
        compared = [m for m in ours if needed and all((d, m) in have for d in needed)]
        return compared, [method for method in ours if method not in compared]

    def _averaged(
        self, blank: Scores, usable: pd.DataFrame, methods: list[str], why: str
    ) -> Scores:
        """Average the usable rows, and name each dataset that lost some or all of its blocks."""
        planned, kept = _count_blocks(self.runs), _count_blocks(usable)
        complete = [name for name in self.datasets if name not in self.study.incomplete]
        tested = [name for name in complete if name in kept]
        shown = tested + [name for name in self.datasets if name in kept and name not in tested]
        lost = {n: why if n in planned else "no method finished" for n in complete if n not in kept}
        if usable.empty:
            return replace(blank, left_out=lost)

        partial = [f"{n} ({kept[n]} of {planned[n]})" for n in shown if kept[n] < planned[n]]
        note = (
            "Averaged over the same part of the splits and seeds for all methods, the rest "
            f"being {why}: {', '.join(partial)}."
        )
        cells = usable.groupby(["dataset", "method"])[blank.key]
        means, deviations = (
            values.unstack().reindex(index=shown, columns=methods).map(round_off)
            for values in (cells.mean(), cells.std())
        )
        resamples = None
        if len(tested) == 1:  # seeds share a fold's rows, so together they are one resample
            folds = usable[usable["dataset"] == tested[0]].groupby(["repeat", "fold", "method"])
            resamples = folds[blank.key].mean().unstack().reindex(columns=methods)
        return replace(
            blank,
            means=means.loc[tested],
            untested=means.drop(index=tested),
            deviations=deviations,
            unfinished=self.unfinished,
            resamples=resamples,
            left_out=lost,
            notes=(note,) if partial else (),
        )


def slowdowns(runs: pd.DataFrame) -> dict[str, float]:
    """By method, since other work can halve a parallel build's speed and spare a serial one."""
    long = runs[(runs["timing"] == "measured") & (runs["ideal_build_s"] > LONG_BUILD_S)]
    factors = (long["build_s"] / long["ideal_build_s"]).groupby(long["method"], sort=False).median()
    return {str(method): factor for method, factor in factors.items() if factor > _BUSY_SLOWDOWN}


def wall_times(runs: pd.DataFrame) -> pd.DataFrame:
    """Seconds to prepare, build and predict, by dataset and method; projected where simulated."""
    runs = _on_one_host(runs[runs["total_s"].notna() | runs["ideal_total_s"].notna()])
    total = runs["total_s"].mask(runs["timing"] == "simulated", runs["ideal_total_s"])
    seconds = total + runs["prepare_s"].fillna(0)
    return seconds.groupby([runs["dataset"], runs["method"]]).mean().unstack()


def _full_blocks(runs: pd.DataFrame, is_usable: "pd.Series[bool]") -> pd.DataFrame:
    return runs[is_usable.loc[runs.index].groupby([runs[name] for name in _BLOCK]).transform("all")]


def _on_one_host(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[runs.groupby(_BLOCK)["host"].transform("nunique") <= 1]


def _count_blocks(runs: pd.DataFrame) -> "pd.Series[int]":
    return runs.drop_duplicates(_BLOCK)["dataset"].value_counts()
