"""The overhead and the peak memory of `pcc run` on the paper's config."""

import tempfile
from pathlib import Path

from benchmarks.cases import STAND_INS, Settings
from benchmarks.commands import paper_run, peak_memory
from benchmarks.tables import Target, duration, megabytes, print_section, times
from pcc_bench.data.source import load_dataset
from pcc_bench.learners.c45_chain import warm_up_chain
from pcc_bench.store.study import Study, load_study

_METHOD = """
    `pcc run` of the paper's config with one seed, with data and kernels cached. Memory is the sum
    of the resident sizes of all its processes, read every 50 ms, so shared pages count once for
    each process. Without `--full`, the stand-ins have a run of their own with PCC-2 alone, the
    method that needs the most processes. In the overhead, a simulated job's build time is the sum
    of its labels' CPU times, and preparation counts as overhead.
"""


def _overhead(study: Study) -> Target:
    runs, info = study.runs, study.info
    what = f"Whole run against its build times (jobs: {len(runs):,}; seeds: {len(info['seeds'])})"
    simulated = runs.loc[runs["timing"] == "simulated", "job_id"]
    cpu_s = study.builds.groupby("job_id")["cpu_s"].sum().reindex(simulated)
    if cpu_s.isna().any() or sum(run["jobs"] for run in info["history"]) != len(runs):
        return Target(
            what, "at most 1.5×", "needs a study with all its builds, each run once", None
        )
    ratio = info["wall_s"] / (runs["build_s"].sum() + cpu_s.sum())
    value = f"{times(ratio)}; {duration(info['wall_s'])} in all"
    return Target(what, "at most 1.5×", value, bool(ratio <= 1.5))


def run(settings: Settings) -> list[Target]:
    stand_ins = [name for name in settings.datasets if name in STAND_INS]
    others = [name for name in settings.datasets if name not in STAND_INS]
    warm_up_chain(has_fractions=False)
    for name in others:
        load_dataset(name)
    peaks, targets = {}, [_overhead(load_study(settings.study))] if settings.study else []
    with tempfile.TemporaryDirectory() as scratch:
        plain, large = Path(scratch, "plain"), Path(scratch, "large")
        if others:
            peaks[f"{len(others)} datasets, six methods"] = peak_memory(paper_run(plain, others))
            targets = targets or [_overhead(load_study(plain))]
        if stand_ins and settings.full:
            title = f"{len(others)} datasets and {len(stand_ins)} stand-ins, six methods"
            peaks[title] = peak_memory(paper_run(large, settings.datasets))
        elif stand_ins:
            arguments = paper_run(large, stand_ins, methods=["pcc"], k=2)
            peaks[f"{len(stand_ins)} stand-ins, PCC-2"] = peak_memory(arguments)
    rows = [{"Run": title, "Peak memory": megabytes(peak)} for title, peak in peaks.items()]
    print_section("A whole study", _METHOD, rows)
    title, peak = max(peaks.items(), key=lambda item: item[1])
    what = "Peak memory, all processes, one seed" + ("" if stand_ins else ", without stand-ins")
    return [*targets, Target(what, "under 2 GB", f"{megabytes(peak)} ({title})", peak < 2e9)]
