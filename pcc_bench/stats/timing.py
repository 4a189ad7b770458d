"""What the stored times rest on: how busy the machine was, and how many real cores it had."""

import pandas as pd

from pcc_bench.stats.averaging import BLOCK
from pcc_bench.store.manifest import Manifest

# Below this, waking the workers is a large part of a build, and projected times leave that out.
LONG_BUILD_S = 0.05
_BUSY_SLOWDOWN = 1.3


def slowdowns(runs: pd.DataFrame) -> dict[str, float]:
    """By method, since other work can halve a parallel build's speed and spare a serial one."""
    long = runs[(runs["timing"] == "measured") & (runs["ideal_build_s"] > LONG_BUILD_S)]
    factors = (long["build_s"] / long["ideal_build_s"]).groupby(long["method"], sort=False).median()
    return {str(method): factor for method, factor in factors.items() if factor > _BUSY_SLOWDOWN}


def beyond_physical_cores(runs: pd.DataFrame, info: Manifest) -> dict[str, int]:
    """The methods measured with more workers than their machine's physical cores, and those."""
    machines = [info["machine"], *(invocation["machine"] for invocation in info["history"])]
    cores = {m["host"]: m["physical_cores"] for m in machines if m.get("physical_cores")}
    physical = runs["host"].map(cores).astype(float)
    beyond = (runs["timing"] == "measured") & (runs["k"] > physical)
    return {
        method: int(n) for method, n in zip(runs["method"][beyond], physical[beyond], strict=True)
    }


def wall_times(runs: pd.DataFrame) -> pd.DataFrame:
    """Seconds to prepare, build and predict, by dataset and method; projected where simulated.

    As in the tests, a fold and seed counts only if one machine ran it for all methods.
    """
    runs = runs[runs["total_s"].notna() | runs["ideal_total_s"].notna()]
    runs = runs[runs.groupby(BLOCK)["host"].transform("nunique") <= 1]
    total = runs["total_s"].mask(runs["timing"] == "simulated", runs["ideal_total_s"])
    seconds = total + runs["prepare_s"].fillna(0)
    return seconds.groupby([runs["dataset"], runs["method"]]).mean().unstack()
