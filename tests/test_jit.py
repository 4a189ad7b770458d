import ast
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pcc_bench
from pcc_bench.jit import cache, parts
from pcc_bench.learners.c45 import sorted_columns
from pcc_bench.tree import fit
from pcc_bench.tree.building.workspace import Room
from pcc_bench.tree.rules import KernelOptions, Options
from tests.systems import copy_folder

pytestmark = pytest.mark.slow

CALLEE = "from pcc_bench.jit import inner\n@inner\ndef factor(): return {}\n"
CALLER = """
from pcc_bench.jit import kernel
from pcc_bench.tree.callee import factor
@kernel
def scale(x): return factor() * x
"""
ASK = "from pcc_bench.tree.caller import scale; print(scale(7), len(scale.stats.cache_hits))"
PART = """
import sys
from pcc_bench.jit.parts import CompiledPart
from pcc_bench.tree.callee import plain
{}
part = CompiledPart(plain, "a part")
with part.compiling_beside(1):
    pass
print(bool(part.address(1)), len(part._dispatcher.stats.cache_hits))
"""


@pytest.fixture(autouse=True)
def package(tmp_path, monkeypatch):
    """The real decorators, in a package whose only kernel compiles in an instant."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PCC_CACHE_DIR", "cache")
    Path("pcc_bench/tree").mkdir(parents=True)
    for name in ("errors.py", "paths.py"):
        shutil.copy(Path(pcc_bench.__file__).with_name(name), "pcc_bench")
    copy_folder(Path(cache.__file__).parent, "pcc_bench/jit")
    copy_folder(Path(cache.__file__).parents[1] / "system", "pcc_bench/system")
    Path("pcc_bench/__init__.py").touch()
    Path("pcc_bench/tree/__init__.py").touch()
    Path("pcc_bench/tree/caller.py").write_text(CALLER)
    Path("pcc_bench/tree/callee.py").write_text(CALLEE.format(2))


def result_and_cache_hits():
    return tuple(map(int, subprocess.check_output([sys.executable, "-B", "-c", ASK]).split()))


def test_a_change_to_a_callee_in_another_file_is_noticed():
    assert result_and_cache_hits() == (14, 0)
    Path("pcc_bench/tree/callee.py").write_text(CALLEE.format(3))
    assert result_and_cache_hits() == (21, 0)


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_truncated_cache_file_is_replaced(files):
    result_and_cache_hits()
    (file,) = Path("cache").rglob(files)
    os.truncate(file, file.stat().st_size // 2)
    assert result_and_cache_hits() == (14, 0)
    assert result_and_cache_hits() == (14, 1)


def test_a_compilation_is_announced_on_a_redirected_stderr_and_a_cached_kernel_is_not():
    command = [sys.executable, "-c", ASK]
    said = [subprocess.run(command, capture_output=True, text=True).stderr for _ in "12"]
    assert said == ["Compiling the small kernels; later runs reuse this.\n", ""]


@pytest.mark.parametrize(
    ("fault", "cache_hits"),
    [
        ("", 1),
        ("sys.executable = sys._base_executable = 'no-python'", 0),
        ("plain.__module__ = '__main__'", 0),
    ],
    ids=["none", "cannot start", "dies"],
)
def test_a_part_is_compiled_by_a_second_process_or_else_by_this_one(fault, cache_hits):
    Path("pcc_bench/tree/callee.py").write_text("def plain(x): return x")
    Path("main.py").write_text(PART.format(fault))
    done = subprocess.run([sys.executable, "-B", "main.py"], capture_output=True, text=True)
    assert done.stdout.split() == ["True", str(cache_hits)]
    assert done.stderr.count("Compiling a part") == 1


def test_the_second_process_is_given_the_types_that_a_real_fold_has(fold, monkeypatch):
    asked = []
    monkeypatch.setattr(fit._BUILDER, "compiling_beside", lambda *given: asked.append(given))
    fit.builder_compiling_beside()
    fit.ready_workspace(sorted_columns(fold), KernelOptions.of(Options()), 2, 7, Room())
    assert [parts._kinds(given) for given in asked] == fit._BUILDER._dispatcher.signatures


def test_kernels_run_where_no_cache_can_be_written():
    Path("cache").touch()  # unlike permissions, a file in the way also stops root
    assert result_and_cache_hits() == (14, 0)


def test_a_change_to_an_unrelated_kernel_or_a_reinstall_compiles_nothing():
    result_and_cache_hits()
    Path("pcc_bench/tree/other.py").write_text(CALLEE.format(3))
    os.utime("pcc_bench/tree/caller.py", (0, 0))
    assert result_and_cache_hits() == (14, 1)


def test_another_kind_of_cpu_has_its_own_folder(monkeypatch):
    result_and_cache_hits()
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    assert result_and_cache_hits() == (14, 0)
    assert len({file.parent for file in Path("cache").rglob("*.nbi")}) == 2


def test_the_hash_covers_every_file_from_which_a_kernel_takes_a_name():
    root = Path(pcc_bench.__file__).parent
    for path in root.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
        origins = {name.asname or name.name: node.module for node in imports for name in node.names}
        for function in (node for node in nodes if isinstance(node, ast.FunctionDef)):
            if any(origins.get(ast.unparse(d)) == "pcc_bench.jit" for d in function.decorator_list):
                names = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
                modules = {origins.get(name, "") for name in names} - {"pcc_bench.arrays"}
                ours = {module for module in modules if module.startswith("pcc_bench.")}
                needed = {Path(importlib.util.find_spec(module).origin) for module in ours}
                assert needed <= set(cache.kernel_sources(path)), function.name
