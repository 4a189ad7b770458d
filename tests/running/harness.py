"""Running `pcc` as a user does: in this process where that is enough, else as a command."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import yaml
from click.testing import CliRunner

from pcc_bench.cli import main
from pcc_bench.errors import InputError
from pcc_bench.store.study import load_study
from tests.systems import OWN_GROUP, is_alive, wait_until

HERE = str(Path(__file__).parent)  # for faulty_learner
OUT = Path("results/study")
SONGS = {"name": "songs", "path": "songs.csv", "labels": -6}
WINDOW = {"method": "pcc", "schedule": "window"}
JOB = ["dataset", "method", "fold", "seed"]


def write_data(path="songs.csv", seed=0, rows=90):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 4)).round(3)
    Y = X @ random.normal(size=(4, 6)) + random.normal(size=(rows, 1)) > 0
    table = pd.DataFrame(X, columns=list("abcd"))
    table.join(pd.DataFrame(Y.astype(int)).add_prefix("y")).to_csv(path, index=False)


def write_config(**changes):
    """12 jobs unless changed. Threads start faster than processes."""
    config = {"datasets": [SONGS], "methods": ["br", "cc", WINDOW], "k": 2, "folds": 2, "seeds": 2}
    Path("study.yaml").write_text(yaml.safe_dump(config | {"backend": "threads"} | changes))


def faulty(method, fault, name="Faulty"):
    learner = {"class": "faulty_learner.Faulty", "params": {"folder": str(Path.cwd())}}
    learner["params"]["fault"] = fault
    return {"method": method, "name": name, "learner": learner}


def pcc(*args, status=0):
    result = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
    assert status in (None, result.exit_code), result.output
    return result


def run(*flags, status=0):
    return pcc("run", "study.yaml", *flags, status=status)


def start(*flags, before=(), config="study.yaml", command="run", **options):
    """`pcc` in a process group of its own, as a shell starts it."""
    return subprocess.Popen(
        [*before, sys.executable, "-m", "pcc_bench", command, config, *map(str, flags)],
        encoding="utf-8",
        **OWN_GROUP,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | options,
    )


def finish(process, status):
    output = process.communicate(timeout=120)[0]
    assert process.returncode == status, output
    assert "Traceback" not in output, output
    return output


def runs(folder=OUT):
    return load_study(Path(folder)).runs


def count_stored(folder=OUT):
    with suppress(InputError):
        return len(runs(folder))
    return 0


def scores(folder=OUT):
    study = load_study(Path(folder))
    return study.runs.set_index(JOB)[study.info["measures"]].sort_index()


def ran(*flags):
    return int(run(*flags).stdout.split()[1])


def wait_for_hung_processes_to_end():
    """Those that the fault `hold_the_gil` has noted."""
    pids = [int(pid) for pid in Path("pids").read_text().split()]
    assert pids
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            wait_until(lambda process=process: not is_alive(process), seconds=20)
