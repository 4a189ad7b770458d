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
    shown = [*blocks("csv"), *blocks("yaml")]
    for text, name in zip(shown, ["tickets.csv", "new.csv", "tickets.yaml"], strict=True):
        assert Path(name).read_text(encoding="utf-8").startswith(text)


@pytest.mark.slow
def test_three_commands_print_what_the_page_shows():
    assert len(blocks("console")) == 3
    for block in blocks("console"):
        command, _, shown = block.partition("\n")
        output = pcc(*shlex.split(command)[2:]).output
        assert doctest.OutputChecker().check_output(shown, output, doctest.ELLIPSIS), output
    assert doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8") == (0, 5)
