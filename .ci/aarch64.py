"""A pytest plugin that also turns each kernel, as it is compiled, into code for Apple's processors.

It needs NUMBA_CPU_NAME=generic, the form that they get, and an empty cache. The code is not run.
LLVM ends the process if it meets an instruction that it cannot translate.
"""

import pytest
from llvmlite import binding

TRIPLE = "arm64-apple-darwin"
EXPECTED = {"build", "score_counted", "score_weighted", "score_many_classes", "_fill_block"}
translated = set()


@pytest.hookimpl(trylast=True)  # after conftest.py has chosen the cache
def pytest_sessionstart():
    from pcc_bench.jit.linking import _KernelLibrary

    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple(TRIPLE).create_target_machine("apple-m1")
    optimize = _KernelLibrary._optimize_final_module

    def optimize_and_translate(library):
        optimize(library)
        module = binding.parse_assembly(str(library._final_module))
        module.triple, module.data_layout = TRIPLE, str(machine.target_data)
        for function in module.functions:
            if function.name.startswith("NRT_") and not function.is_declaration:
                function.linkage = "available_externally"  # numba's own, already made for x86
        assert machine.emit_assembly(module)
        translated.add(library.name)

    _KernelLibrary._optimize_final_module = optimize_and_translate


def pytest_sessionfinish():
    print(f"\n{len(translated)} kernels were compiled for {TRIPLE}.")
    if missed := EXPECTED - translated:
        pytest.exit(f"these kernels were not compiled for {TRIPLE}: {sorted(missed)}", 1)
