"""What a reader needs to know of the machine and software behind a time."""

import contextlib
import functools
import os
import platform
import re
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from pcc_bench.chain.workers import usable_cores
from pcc_bench.version import VERSION

_PACKAGES = ("numba", "llvmlite", "numpy", "scipy", "scikit-learn", "pandas")


def host_label() -> str:
    """The host name as it is stored. PCC_HOST_LABEL replaces it in a study to be published."""
    return os.environ.get("PCC_HOST_LABEL") or platform.node()


def describe_machine() -> dict[str, Any]:
    return {
        "host": host_label(),
        "cpu": _cpu_model(),
        "cores": usable_cores(),
        "physical_cores": min(usable_cores(), psutil.cpu_count(logical=False) or usable_cores()),
        "memory_gb": round(psutil.virtual_memory().total / 2**30, 1),
        "system": f"{platform.system()} {platform.machine()}",
    }


@functools.cache
def package_versions(*others: str) -> dict[str, str]:
    versions = {"python": platform.python_version(), "pcc-bench": VERSION}
    for name in (*_PACKAGES, *others):
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def versions_cell(*others: str) -> str:
    return " ".join(f"{name}={version}" for name, version in package_versions(*others).items())


def _cpu_model() -> str:
    with contextlib.suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return found[1]
    return platform.processor() or platform.machine()
