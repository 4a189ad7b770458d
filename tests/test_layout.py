"""The rules of docs/architecture.md that a reader relies on."""

import ast
import pkgutil
from collections import Counter
from pathlib import Path

import pytest

import pcc_bench
from pcc_bench.migrations.old_names import OLD_NAMES

ROOT = Path(pcc_bench.__file__).parent
ORDER = [
    "cli", "report", "stats", "tagging", "study", "store", "estimators", "model", "config",
    "migrations", "methods", "measures", "learners", "chain", "tree", "linear", "features", "data",
]  # fmt: skip
NODES = {
    path.relative_to(ROOT): list(ast.walk(ast.parse(path.read_bytes())))
    for path in ROOT.rglob("*.py")
}


def imports(*folders):
    """(file, imported name), wherever in the file the import stands."""
    for path, nodes in NODES.items():
        for node in nodes if path.parts[0] in folders else ():
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path, prefix + alias.name) for alias in node.names)


def uses(folders, *prefixes):
    return [(str(path), name) for path, name in imports(*folders) if name.startswith(prefixes)]


def test_every_folder_has_its_place_in_the_order():
    assert {path.parts[0] for path in NODES if len(path.parts) > 1} == {
        *ORDER,
        "system",
        "jit",
        "migrations",
    }


@pytest.mark.parametrize("place", range(1, len(ORDER)), ids=ORDER[1:])
def test_imports_run_down_the_order(place):
    assert uses([ORDER[place]], *(f"pcc_bench.{above}." for above in ORDER[:place])) == []


def test_modules_beside_the_folders_import_none_of_them():
    shared = {path.name for path in NODES if len(path.parts) == 1 and path.name[0] != "_"}
    assert uses({*shared, "system", "jit"}, *(f"pcc_bench.{folder}." for folder in ORDER)) == []


def test_stats_and_report_fit_no_model():
    fitting = ("tagging", "model", "study", "estimators", "methods", "learners", "chain", "tree")
    assert uses(["stats", "report"], *(f"pcc_bench.{folder}." for folder in fitting)) == []


def test_the_tree_and_the_chain_are_free_of_pandas_and_scikit_learn():
    assert uses(["tree", "linear", "chain"], "pandas", "sklearn") == []


def test_only_learners_know_of_c45():
    others = set(ORDER) - {"learners", "tree"}
    found = uses(others, "pcc_bench.tree.", "pcc_bench.learners.c45")
    assert {path for path, _ in found} == {str(Path("estimators/learners.py"))}


def test_a_public_class_name_names_one_class():
    classes = (node for nodes in NODES.values() for node in nodes if isinstance(node, ast.ClassDef))
    names = Counter(node.name for node in classes if not node.name.startswith("_"))
    assert [name for name, count in names.items() if count > 1] == []


def test_a_folder_has_about_a_dozen_files_at_most():
    sizes = Counter(path.parent for path in NODES if not path.name.startswith("__"))
    assert {str(folder): size for folder, size in sizes.items() if size > 14} == {}


@pytest.mark.parametrize("module", OLD_NAMES)
def test_an_old_name_leads_to_a_class(module):
    for name in OLD_NAMES[module].split():
        found = pkgutil.resolve_name(f"pcc_bench.{module}:{name}")
        assert found.__name__ == name
        assert name not in pcc_bench.__all__ or found is getattr(pcc_bench, name)


def test_nothing_above_the_learners_asks_which_one_it_has():
    """Not by an import, and not by the name of the learner or of its features' coding."""
    above = ORDER[: ORDER.index("learners")]
    asking = {
        str(path)
        for path, nodes in NODES.items()
        for node in nodes
        if path.parts[0] in above and isinstance(node, ast.Compare)
        for part in ast.walk(node)
        if getattr(part, "value", None) in ("c45", "codes") or "C45" in getattr(part, "id", "")
    }
    assert asking == set()
