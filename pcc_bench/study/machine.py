"""What a reader needs to know of the machine and software behind a time."""

import contextlib
import os
import platform
import re
from importlib import metadata
from pathlib import Path
from typing import Any

from pcc_bench.chain.workers import usable_cores

_PACKAGES = ("pcc-bench", "numba", "llvmlite", "numpy", "scipy", "scikit-learn", "pandas")


def host_label() -> str:
    """The host name as it is stored. PCC_HOST_LABEL replaces it in a study to be published."""
    return os.environ.get("PCC_HOST_LABEL") or platform.node()


def describe_machine() -> dict[str, Any]:
    return {
        "host": host_label(),
        "cpu": _cpu_model(),
        "cores": usable_cores(),
        "memory_gb": _memory_gb(),
        "system": f"{platform.system()} {platform.machine()}",
    }


def package_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def _cpu_model() -> str:
    with contextlib.suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return found[1]
    return platform.processor() or platform.machine()


def _memory_gb() -> float | None:
    if not hasattr(os, "sysconf"):
        return None
    return round(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30, 1)
