"""From a study's jobs to scores, always over the same splits and seeds for every method."""

from dataclasses import replace

import pandas as pd

from pcc_bench.stats.scores import DNF, Scores
from pcc_bench.stats.significance.friedman import round_off
from pcc_bench.store import records
from pcc_bench.store.manifest import Manifest, StoredMethod, count_jobs
from pcc_bench.store.study import Study

# The methods of one block saw the same rows and the same chain order.
BLOCK = ["dataset", "repeat", "fold", "seed"]

TIMES = {
    "build_s": ("Build time", "measured"),
    "total_s": ("Total time", "measured"),
    "ideal_build_s": ("Build time", "ideal"),
    "ideal_total_s": ("Total time", "ideal"),
}


def timed_methods(info: Manifest) -> list[StoredMethod]:
    """Another program's predictions come with no times."""
    return [method for method in info["methods"] if method["kind"] != "predictions"]


class FinishedJobs:
    """A method counts on a dataset only if all its jobs there finished."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.methods = [method["name"] for method in study.info["methods"]]
        started = set(study.runs["dataset"])
        self.datasets = [d["name"] for d in study.info["datasets"] if d["name"] in started]
        self.unfinished = _unfinished(study, self.datasets, self.methods)
        pairs = pd.MultiIndex.from_frame(study.runs[["dataset", "method"]])
        self.runs = (
            study.runs[~pairs.isin(list(self.unfinished))] if self.unfinished else study.runs
        )

    @property
    def tested(self) -> pd.DataFrame:
        return self.runs[~self.runs["dataset"].isin(self.study.incomplete)]

    def measure_scores(self, key: str) -> Scores:
        details = self.study.info["measure_details"][key]
        blank = Scores(key, details["title"], details["lower_is_better"], pd.DataFrame())
        usable = self._full_blocks(self.runs[self.runs[key].notna()], self.methods)
        return self._averaged(blank, usable, self.methods, "undefined")

    def time_scores(self, key: str) -> Scores:
        """With preparation, as in the paper. A block counts only if one host ran it all."""
        title, timing = TIMES[key]
        blank = Scores(key, title, True, pd.DataFrame(), timing=timing)
        runs, kind = self.runs, blank.timing_title
        timed = runs[runs[key].notna() & ((runs["timing"] == "measured") | (timing == "ideal"))]
        have = set(zip(timed["dataset"], timed["method"], strict=True)).union(self.unfinished)
        datasets = set(timed["dataset"])
        needed = datasets.difference(self.study.incomplete) or datasets
        methods = [method["name"] for method in timed_methods(self.study.info)]
        compared = [m for m in methods if needed and all((d, m) in have for d in needed)]

        usable = self._full_blocks(timed, compared)
        on_one_host = usable.groupby(BLOCK)["host"].transform("nunique") <= 1
        why = f"not {'measured' if timing == 'measured' else 'timed'} for every method"
        if not on_one_host.all():
            why += " on one and the same machine"
        usable = usable[on_one_host]
        usable = usable.assign(**{key: usable[key] + usable["prepare_s"].fillna(0)})

        notes = []
        if absent := [method for method in methods if method not in compared]:
            named = ", ".join(absent) if compared else "all methods"
            notes.append(f"Not compared, for lack of {kind} times: {named}.")
        if len(hosts := sorted(usable["host"].dropna().unique())) > 1:
            notes.append(
                f"Times come from {len(hosts)} machines ({', '.join(hosts)}). The methods of each "
                "split and seed ran on one of them, so ratios and ranks hold, but seconds mix "
                "machines."
            )
        blank = replace(blank, notes=tuple(notes))
        return self._averaged(blank, usable, compared, why) if compared else blank

    def _full_blocks(self, usable: pd.DataFrame, methods: list[str]) -> pd.DataFrame:
        rows = self.runs[self.runs["method"].isin(methods)]
        is_usable = pd.Series(rows.index.isin(usable.index), rows.index)
        return rows[is_usable.groupby([rows[column] for column in BLOCK]).transform("all")]

    def _averaged(
        self, blank: Scores, usable: pd.DataFrame, methods: list[str], why: str
    ) -> Scores:
        """Average the usable rows, and name each dataset that lost some or all of its blocks."""
        planned, kept = (
            rows.drop_duplicates(BLOCK)["dataset"].value_counts() for rows in (self.runs, usable)
        )
        complete = [name for name in self.datasets if name not in self.study.incomplete]
        tested = [name for name in complete if name in kept]
        untested = [name for name in self.datasets if name in kept and name not in tested]
        left_out = {
            n: why if n in planned else "no method finished" for n in complete if n not in kept
        }
        if usable.empty:
            return replace(blank, left_out=left_out)

        notes = blank.notes
        shown = tested + untested
        if partial := [f"{n} ({kept[n]} of {planned[n]})" for n in shown if kept[n] < planned[n]]:
            notes += (
                "Averaged over the same part of the splits and seeds for all methods, the rest "
                f"being {why}: {', '.join(partial)}.",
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
            untested=means.loc[untested],
            deviations=deviations,
            unfinished=self.unfinished,
            resamples=resamples,
            left_out=left_out,
            notes=notes,
        )


def _unfinished(
    study: Study, datasets: list[str], methods: list[str]
) -> dict[tuple[str, str], str]:
    runs, info = study.runs, study.info
    wanted = {d["name"]: count_jobs(info, d) // len(methods) for d in info["datasets"]}
    # A job that succeeded has an error while it lacks a measure that was added later.
    settled = runs[(runs["status"] != records.OK) | runs["error"].isna()]
    counts = settled.groupby(["dataset", "method", "status"]).size().to_dict()
    causes = {}
    for pair in ((dataset, method) for dataset in datasets for method in methods):
        if (*pair, records.DNF) in counts:
            causes[pair] = DNF
        elif (*pair, records.FAILED) in counts:
            causes[pair] = "failed"
        elif counts.get((*pair, records.OK), 0) < wanted[pair[0]]:
            causes[pair] = "missing"
    return causes
