"""Make numba compile each function once.

numba optimises each function together with all that it calls and turns it into machine code, so a
function ten calls deep is compiled ten times. Here that is left to the kernel at the top.
"""

from types import SimpleNamespace
from typing import Any

from llvmlite import binding
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Holds a function's LLVM code for a kernel, and never becomes machine code itself."""

    # numba would store the function's Python environment at an address in the machine code.
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    def finalize(self) -> None:
        """LLVM links a function only if it is called already, so callers must come first."""
        callees_first: dict[Any, None] = {}

        def visit(library: Any) -> None:
            for callee in library._linking_libraries:
                if callee not in callees_first:
                    if isinstance(callee, _LinkOnlyLibrary):
                        visit(callee)
                    callees_first[callee] = None

        visit(self)
        self._linking_libraries = list(reversed(callees_first))
        super().finalize()

    def _optimize_final_module(self) -> None:
        """One round, in place of numba's two. Unrolled loops cost seconds and run no faster."""
        tuning = binding.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization, tuning.slp_vectorization = True, False
        tuning.loop_unrolling = tuning.loop_interleaving = False
        builder = binding.create_pass_builder(self._codegen._tm, tuning)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


class KernelCompiler(Compiler):  # type: ignore[misc]
    library_class = _KernelLibrary

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()


class LinkOnlyCompiler(KernelCompiler):
    library_class = _LinkOnlyLibrary


def widen_arguments(dispatcher: Any) -> None:
    """Pass every integer as an int64. numba would compile anew for each width and each constant."""
    get_call_template = dispatcher.get_call_template

    def widened(kind: Any) -> Any:
        return types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind)

    dispatcher.get_call_template = lambda arguments, keywords: get_call_template(
        tuple(map(widened, arguments)), {name: widened(kind) for name, kind in keywords.items()}
    )
