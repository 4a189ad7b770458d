"""Where the project's own files live."""

import contextlib
import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent


def bundled(name: str) -> Path:
    """`configs` or `datasets.lock`: inside the package in a wheel, beside it in a checkout."""
    in_wheel = _PACKAGE / "bundled" / name
    return in_wheel if in_wheel.exists() else _PACKAGE.parent / name


def cache_dir() -> Path:
    """The user's cache of downloads, parsed datasets and compiled kernels."""
    return Path(os.environ.get("PCC_CACHE_DIR") or platformdirs.user_cache_dir("pcc-bench"))


def relative_path(path: str | Path, folder: Path) -> str:
    """So that a stored path survives a move, and does not show the home folder."""
    with contextlib.suppress(ValueError):  # on another Windows drive
        return os.path.relpath(path, folder.resolve())
    return str(path)
