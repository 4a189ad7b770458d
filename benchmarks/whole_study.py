"""The overhead and the peak memory of `pcc run` on the paper's config."""

import tempfile
from pathlib import Path

from benchmarks.cases import Settings
from benchmarks.commands import paper_run, peak_memory
from benchmarks.tables import Target, duration, megabytes, print_section, times
from pcc_bench.data.source import load_dataset
from pcc_bench.learners.c45_chain import warm_up_chain
from pcc_bench.store.study import load_study

_METHOD = """
    `pcc run` of the paper's config with one seed, with data and kernels cached. Memory is the sum
    of the resident sizes of all its processes, read every 50 ms, so shared pages count once for
    each process. A simulated job's build time is the sum of its labels' CPU times, and preparation
    counts as overhead.
"""


def run(settings: Settings) -> list[Target]:
    warm_up_chain(has_fractions=False)
    for name in settings.datasets:
        load_dataset(name)
    with tempfile.TemporaryDirectory() as scratch:
        peak = peak_memory(paper_run(Path(scratch, "study"), settings.datasets))
        study = load_study(Path(scratch, "study"))
        runs, wall_s = study.runs, study.info["wall_s"]
        is_simulated = study.builds["job_id"].isin(runs["job_id"][runs["timing"] == "simulated"])
        ratio = wall_s / (runs["build_s"].sum() + study.builds["cpu_s"][is_simulated].sum())
    print_section("A whole study", _METHOD, [])
    what = f"A study of {len(runs):,} jobs"
    value = f"{times(ratio)}; {duration(wall_s)} in all"
    return [
        Target(f"{what}, against its build times", "at most 1.5×", value, bool(ratio <= 1.5)),
        Target(f"{what}, peak memory", "under 2 GB", megabytes(peak), peak < 2e9),
    ]
