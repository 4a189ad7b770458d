"""Run `pcc` as a user would."""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil
import yaml

from pcc_bench.config.yaml_file import read_yaml
from pcc_bench.errors import RunError
from pcc_bench.paths import bundled

_PCC = Path(sys.executable).with_name("pcc")
_SAMPLE_S = 0.05


def paper_run(folder: Path, datasets: Sequence[str], **changes: Any) -> list[str]:
    """The arguments that run the paper's config, with one seed, into `folder`."""
    config = read_yaml(bundled("configs") / "paper.yaml") | {"datasets": list(datasets), "seeds": 1}
    path = folder.with_suffix(".yaml")
    path.write_text(yaml.safe_dump(config | changes))
    return ["run", str(path), "--out", str(folder)]


def run_pcc(arguments: Sequence[str]) -> None:
    done = subprocess.run([_PCC, *arguments], capture_output=True, check=False)
    _check_status(done.returncode, done.stderr)


def peak_memory(arguments: Sequence[str], program: str | Path = _PCC) -> int:
    """The largest sum of the resident sizes of `pcc` and its descendants, in bytes."""
    peak = 0
    with tempfile.TemporaryFile() as output:
        with psutil.Popen([program, *arguments], stdout=output, stderr=output) as pcc:
            while pcc.poll() is None:
                with contextlib.suppress(psutil.NoSuchProcess):
                    family = [pcc, *pcc.children(recursive=True)]
                    peak = max(peak, sum(process.memory_info().rss for process in family))
                time.sleep(_SAMPLE_S)
        output.seek(0)
        _check_status(pcc.returncode, output.read())
    return peak


def _check_status(status: int, output: bytes) -> None:
    if status:
        raise RunError(f"pcc ended with status {status}:\n{output.decode(errors='replace')}")
