import doctest
import re
from pathlib import Path

import pytest

import pcc_bench
from pcc_bench.config.study import load_config
from pcc_bench.data.source import load_dataset
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build
from pcc_bench.methods.catalog import METHODS, REGRESSION_METHODS
from tests.fitting import make_method

DOCS = Path(__file__).parents[2] / "docs"
METHODS_PAGE = (DOCS / "methods.md").read_text(encoding="utf-8")
CONFIGS = re.findall(r"```yaml\n(.*?)```", METHODS_PAGE, re.DOTALL)


def test_examples_of_the_python_api_give_what_the_page_shows():
    result = doctest.testfile(str(DOCS / "python-api.md"), module_relative=False, encoding="utf-8")
    assert result.attempted > 25
    assert result.failed == 0


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("example", CONFIGS, ids=range(len(CONFIGS)))
def test_every_method_in_the_example_configs_learns(example, tmp_path):
    (tmp_path / "example.yaml").write_text(example)
    digits = load_dataset("digits")
    data = TrainingSet.of_dataset(digits, None).take(slice(100))
    for variant in load_config(str(tmp_path / "example.yaml")).variants():
        fitted = variant.fit_table(data, Build())
        assert (fitted.predict(data.X).labels == data.Y).mean() > 0.9, variant.name


def test_pages_name_every_method_option_and_export():
    for method in (METHODS | REGRESSION_METHODS).keys() - {"custom"}:
        for name in (method, *make_method(method, {}).options):
            assert f"`{name}`" in METHODS_PAGE
    page = (DOCS / "python-api.md").read_text(encoding="utf-8")
    assert [name for name in pcc_bench.__all__ if f"`{name}" not in page] == []
