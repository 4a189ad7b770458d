import os
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.running.harness import HERE, write_config, write_data


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, warm_kernels):
    """A working folder with songs.csv and study.yaml, on what counts as a two-core machine."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(HERE)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([HERE, str(Path(HERE).parents[1])]))
    monkeypatch.delenv("PCC_HOST_LABEL", raising=False)
    monkeypatch.setattr("pcc_bench.study.runners.local.usable_cores", lambda: 2)
    write_data()
    write_config()
    (tmp_path / "armed").touch()
    yield
    for child in psutil.Process().children():  # a failed test must not leave its run behind
        with suppress(psutil.Error):
            if "study.yaml" in child.cmdline():
                child.kill()
