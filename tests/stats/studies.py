"""Made-up studies, whose every number a test can choose."""

import itertools

import numpy as np
import pandas as pd

from pcc_bench.measures.catalog import PAPER_MEASURES, ZERO_CONVENTION
from pcc_bench.migrations.studies import upgraded_manifest, upgraded_runs
from pcc_bench.stats.analysis import analyse_study
from pcc_bench.stats.settings import AnalysisOptions
from pcc_bench.store.manifest import write_manifest
from pcc_bench.store.study import Study
from pcc_bench.text import write_csv

SIX = ("BR", "CC", "PCC-2", "PCC-4", "PCC-8", "PCC-12")
METRICS = (*PAPER_MEASURES, *ZERO_CONVENTION.values())
AWKWARD = ("../../up", "a/b", "$x$ & y_1", "<b>bold</b>", "=1+1", "Médical", "[red]%#{", "_007")
MACHINE = {"host": "one", "cpu": "A CPU", "cores": 2, "memory_gb": 8.0, "system": "Linux"}


def make_study(folder, datasets=6, methods=SIX, *, metrics=METRICS, cores=2, **config):
    """Two folds and two seeds. Building takes 1/k s, preparing 0.1 s and predicting 0.01 s."""
    names = [f"d{n}" for n in range(datasets)] if isinstance(datasets, int) else list(datasets)
    entries = [_method(name) for name in methods]
    random = np.random.default_rng(0)
    jobs = itertools.product(names, range(2), range(2), entries)
    runs = pd.DataFrame(
        _run(number, *job, cores) | {metric: random.uniform(0.4, 0.6) for metric in metrics}
        for number, job in enumerate(jobs)
    )
    shape = {"hash": "0" * 20, "rows": 100, "features": 5, "labels": 4, "folds": 2}
    info = {
        "format_version": 1, "name": config.pop("name", "trial"), "config": config,
        "methods": entries, "seeds": [0, 1], "split": {"kind": "random", "seed": 0},
        "measures": list(metrics),
        "datasets": [{"name": n, "generated": n.startswith("generated"), **shape} for n in names],
        "waiting": [], "unavailable": {}, "replay": None, "machine": MACHINE,
        "versions": {"python": "3.11"}, "wall_s": 1.0, "history": [], "exported": True,
    }  # fmt: skip
    return Study(folder, upgraded_manifest(info), upgraded_runs(runs))


def analysed(study, **options):
    return analyse_study(study, AnalysisOptions(**options))


def set_metric(study, metric, value_of):
    """Give each run `value_of(dataset's number, method)`."""
    number = {dataset["name"]: n for n, dataset in enumerate(study.info["datasets"])}
    pairs = zip(study.runs["dataset"], study.runs["method"], strict=True)
    study.runs[metric] = [float(value_of(number[dataset], method)) for dataset, method in pairs]


def set_status(study, query, status, error="past its time limit of 5 s"):
    """As the runner stores such jobs: with a cause, and no times or measures."""
    rows = study.runs.eval(query)
    study.runs.loc[rows, study.runs.select_dtypes(float).columns] = np.nan
    study.runs.loc[rows, ["status", "error", "timing"]] = status, error, None


def rename_measure(study, old, new, title, lower_is_better=False):
    study.runs[new] = study.runs.pop(old)
    study.info["measures"] = [new if name == old else name for name in study.info["measures"]]
    del study.info["measure_details"][old]
    details = {"key": new, "title": title, "short": title, "lower_is_better": lower_is_better}
    study.info["measure_details"][new] = details


def save(study):
    """With the builds of the first fold and seed only, as in a published study."""
    study.folder.mkdir(parents=True, exist_ok=True)
    write_manifest(study.folder, study.info)
    write_csv(study.runs, study.folder / "runs.csv")
    jobs = study.runs.query("fold == 0 and seed == 0")
    jobs = jobs[["dataset", "method", "k", "fold", "seed", "job_id"]]
    builds = jobs.merge(pd.DataFrame({"position": range(4)}), how="cross")
    start = 0.25 * (builds["position"] // builds["k"])
    builds.assign(
        member=0, label=builds["position"], worker=builds["position"] % builds["k"],
        start=start, end=start + 0.25, cpu_s=0.25, finish_rank=builds["position"],
    ).to_csv(study.folder / "builds.csv.gz", index=False)  # fmt: skip
    return study.folder


def _method(name):
    family, _, k = name.rpartition("-")
    if not k.isdecimal():
        family, k = name, 1
    kind = family.lower() if family in ("BR", "CC", "PCC") else "custom"
    return {"name": name, "kind": kind, "family": family, "k": int(k), "key": name}


def _run(number, dataset, fold, seed, method, cores):
    k = method["k"]
    build = 1 / k if k <= cores else np.nan
    return {
        "dataset": dataset, "method": method["name"], "k": k, "fold": fold, "seed": seed,
        "job_id": f"job{number}", "status": "ok", "error": None, "host": "one", "cores": cores,
        "backend": "processes", "started_at": "2020-01-01T00:00:00Z",
        "timing": "measured" if k <= cores else "simulated",
        "prepare_s": 0.1, "build_s": build, "predict_s": 0.01, "total_s": build + 0.01,
        "ideal_build_s": 0.8 / k, "ideal_total_s": 0.8 / k + 0.01,
    }  # fmt: skip
