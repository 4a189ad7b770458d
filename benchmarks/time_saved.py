"""The share of CC's time that PCC-2 saves in a study."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.cases import Settings
from benchmarks.commands import paper_run, run_pcc
from benchmarks.tables import Target, duration, print_section
from pcc_bench.chain.workers import usable_cores

_SMALL = ("emotions", "birds", "medical", "genbase", "langlog", "enron")
_TITLE = "Time saved by PCC-2"
_METHOD = """
    `pcc run` with the paper's config and k = 2: ten seeds on six small datasets, and one on the
    others. The time saved is 1 − PCC's mean of `prepare_s + build_s` over CC's.
"""


def _seconds(datasets: list[str], seeds: int) -> pd.DataFrame:
    methods = ["cc", {"method": "pcc", "schedule": "eager"}]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "study")
        run_pcc(paper_run(folder, datasets, methods=methods, k=2, seeds=seeds))
        runs = pd.read_csv(folder / "runs.csv")
    runs["seconds"] = runs["prepare_s"] + runs["build_s"]
    return runs.pivot_table("seconds", "dataset", "method", sort=False)


def run(settings: Settings) -> list[Target]:
    small = [name for name in settings.real_datasets if name in _SMALL]
    others = [name for name in settings.real_datasets if name not in _SMALL]
    if usable_cores() < 2 or not settings.real_datasets:
        return [Target(_TITLE, "35%", "needs two cores and a real dataset", None)]
    seconds = pd.concat(_seconds(*study) for study in ((small, 10), (others, 1)) if study[0])
    cc, pcc = (seconds.iloc[:, column] for column in (0, 1))
    saved = 1 - pcc / cc
    rows = [
        {"Dataset": name, "CC": duration(cc[name]), "Time saved": f"{saved[name]:.1%}"}
        for name in settings.real_datasets
    ]
    print_section(_TITLE, _METHOD, rows)
    figures = [(f"mean of {len(saved)} datasets", 0.35, saved.mean())]
    if small:
        figures.append((f"mean of {len(small)} small datasets", 0.2, saved[small].mean()))
        figures.append((f"least of those ({saved[small].idxmin()})", 0, saved[small].min()))
    return [
        Target(f"{_TITLE}, {what}", f"{wanted:.0%}", f"{found:.1%}", bool(found >= wanted))
        for what, wanted, found in figures
    ]
