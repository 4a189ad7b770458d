"""Model format 1: a compressed pickle. This reader builds only known types from it."""

import io
import pickle
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from pcc_bench.migrations.old_names import OLD_NAMES, Stored, old_class
from pcc_bench.migrations.pickles import trained_model

# How NumPy, SciPy and scikit-learn's compiled classes rebuild themselves.
_BUILDERS = {
    "numpy._core.multiarray": "scalar",
    "numpy._core.numeric": "_frombuffer",
    "numpy": "float32 float64 int32 int64",
    "numpy.random._pickle": "__randomstate_ctor __bit_generator_ctor __generator_ctor",
    "numpy.random._mt19937": "MT19937",
    "numpy.random._pcg64": "PCG64",
    "numpy.random.bit_generator": "SeedSequence __pyx_unpickle_SeedSequence",
    "scipy.sparse._csr": "csr_matrix csr_array",
    "scipy.sparse._csc": "csc_matrix csc_array",
    "builtins": "int float bool str list dict",
    "sklearn.neighbors._kd_tree": "newObj",
    "sklearn.neighbors._ball_tree": "newObj",
    "sklearn.metrics._dist_metrics": "newObj",
}


def read_format_1(body: bytes, check: Callable[[str], None]) -> Any:
    """As the plain data of format 2. `check` is given any other type, and may raise."""

    class Reader(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            if name == "TrainedModel":
                return type(name, (Stored,), {})
            if name in OLD_NAMES.get(module.removeprefix("pcc_bench."), "").split():
                return old_class(module, name)
            if (module, name) in (("numpy", "ndarray"), ("numpy._core.multiarray", "_reconstruct")):
                return _empty_array  # numpy's own would lay an array of objects over any bytes
            is_builder = name in _BUILDERS.get(module, "").split() or (
                module.startswith("sklearn._loss.") and name.startswith("__pyx_unpickle_")
            )
            if module.startswith("numpy") and isinstance(vars(np).get(name), np.ufunc):
                return vars(np)[name]
            if not name.isidentifier():  # it would reach all that a class's module has imported
                raise ValueError(f"{module}.{name} is not allowed")
            if not is_builder:
                check(f"{module}.{name}")
            return super().find_class(module, name)

    return trained_model(vars(Reader(io.BytesIO(zlib.decompress(body))).load()))


def _empty_array(*_: Any) -> Any:
    return np.empty(0)
