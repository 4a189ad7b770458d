import doctest
import re
import shlex
from pathlib import Path

import pytest

from tests.running.harness import pcc

PAGE = Path(__file__).parents[2] / "docs" / "tagging.md"


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)


def test_page_shows_the_files_as_they_are():
    for text, name in zip(blocks("csv"), ["tickets.csv", "new.csv"], strict=True):
        assert Path(name).read_text(encoding="utf-8").startswith(text)


@pytest.mark.slow
def test_the_commands_print_what_the_page_shows():
    steps = "".join(blocks("console")).split("$ pcc ")[1:]
    assert [step.split()[0] for step in steps] == ["fit", "predict", "explain", "score"]
    for step in steps:
        command, _, shown = step.partition("\n")
        output = pcc(*shlex.split(command)).output
        assert doctest.OutputChecker().check_output(shown, output, doctest.ELLIPSIS), output
    assert doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8") == (0, 4)
