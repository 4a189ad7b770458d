"""docs/comparing.md, followed as a reader would."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from pcc_bench import load_study

PAGE = (Path(__file__).parents[2] / "docs" / "comparing.md").read_text(encoding="utf-8")


def block(language):
    (text,) = re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)
    return text


@pytest.mark.slow
def test_a_method_in_a_file_reaches_the_tables_and_the_diagram():
    assert len(block("yaml").splitlines()) < 20
    code = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    assert all(len([line for line in part.splitlines() if line]) <= 20 for part in code)
    Path("mine.py").write_text("\n".join(code))
    Path("lowrank.yaml").write_text(block("yaml"))
    for command in block("sh").splitlines():
        subprocess.run([sys.executable, "-m", "pcc_bench", *shlex.split(command)[1:]], check=True)

    folder = Path("results/lowrank")
    runs = load_study(folder).runs
    assert set(runs["status"]) == {"ok"}
    assert runs.query("method == 'LowRank'")["chosen"].str.contains('"params.rank"').all()
    assert runs.query("method == 'Easy'")["chosen"].str.contains('"order"').all()
    for name in re.findall(r"\| `([\w/.]+)` \|", PAGE):
        assert (folder / name).stat().st_size > 0
    table = (folder / "tables" / "micro_f1.tex").read_text(encoding="utf-8")
    assert all(method in table for method in runs["method"])
