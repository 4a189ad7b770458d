"""BR against Weka's J48, one tree for each label."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks import peers
from benchmarks.cases import Case, Settings, cases
from benchmarks.tables import Target, print_section
from benchmarks.timing import rounds
from pcc_bench.chain.plan import Plan
from pcc_bench.data.source import load_dataset
from pcc_bench.errors import RunError
from pcc_bench.learners.training_set import TrainingSet

_JAR = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))
_DRIVER = Path(__file__).with_name("J48Timer.java")
_WARM_UP_S = 2.0  # for each of two datasets
_MOST_ROWS = 2000  # without --full; with more, one of J48's trees can take a minute
_TITLE = "BR against Weka"

_METHOD = """
    J48 of Weka {version} with its default options, on dense rows, in a warmed JVM with the serial
    collector. Only `buildClassifier` is counted. "Same size" counts the timed labels whose two
    trees have the same number of nodes.
"""


class _J48:
    """The driver's side of the exchange is in J48Timer.java."""

    def __init__(self, java: "subprocess.Popen[bytes]") -> None:
        assert java.stdin and java.stdout
        self._commands, self._answers = java.stdin, java.stdout
        self.version = self._answer()

    def load(self, fold: TrainingSet) -> None:
        X = fold.X.toarray() if sparse.issparse(fold.X) else fold.X
        self._commands.write(b"X" + np.array([*X.shape, *fold.n_values], ">i4").tobytes())
        self._commands.write(X.astype(">f8").tobytes())
        self._Y = fold.Y
        self.tree_nodes: dict[int, int] = {}

    def fit(self, labels: Sequence[int]) -> dict[int, float]:
        seconds = {}
        for label in labels:
            self._commands.write(b"y" + self._Y[:, label].tobytes())
            self._commands.flush()
            elapsed, nodes = self._answer().split()
            seconds[label], self.tree_nodes[label] = float(elapsed), int(nodes)
        return seconds

    def _answer(self) -> str:
        if line := self._answers.readline().decode().strip():
            return line
        raise RunError(f"{_DRIVER.name} stopped. It needs Weka 3.6, and was given {_JAR}.")


@contextlib.contextmanager
def _warm_j48() -> Iterator[_J48]:
    command = ["java", "-XX:+UseSerialGC", "-Xms2g", "-Xss256m", "-cp", str(_JAR), str(_DRIVER)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as java:
        try:
            j48 = _J48(java)
            for name in ("generated-dense", "generated-wide"):  # numeric and nominal columns
                case = Case.of(load_dataset(name))
                j48.load(case.fold)
                for number in rounds(_WARM_UP_S, at_most=1000):
                    j48.fit([number % case.n_labels])
            yield j48
        finally:
            java.kill()


def run(settings: Settings) -> list[Target]:
    if not (_JAR.is_file() and shutil.which("java") and shutil.which("javac")):
        reason = f"needs a JDK and Weka 3.6 (Debian's `weka`) at {_JAR}, or at WEKA_JAR"
        print_section(_TITLE, f"Skipped: this part {reason}.", [])
        return [Target(_TITLE, "200×", reason, None)]
    races, rows = [], []
    with _warm_j48() as j48:
        for case in cases(settings):
            if len(case.fold.Y) > _MOST_ROWS and not settings.full:
                continue
            j48.load(case.fold)
            plan = Plan(tuple(range(case.n_labels)), k=case.n_labels, schedule="window")
            race = peers.race(case, plan, j48.fit, settings.effort)
            same = sum(race.chain.model(label).n_nodes == n for label, n in j48.tree_nodes.items())
            races.append(race)
            rows.append(race.row("Weka", **{"Same size": f"{same} of {len(race.sample)}"}))
    print_section(_TITLE, peers.METHOD + _METHOD.format(version=j48.version), rows)
    return peers.speed_targets(_TITLE, races, mean=200, each=10) if races else []
