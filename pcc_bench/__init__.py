"""Multi-label experiments with parallel classifier chains and a compiled C4.5."""

import lazy_loader

from pcc_bench.migrations import old_names

old_names.install()

# The names in __init__.pyi load on first use, which keeps scikit-learn out of `pcc --help`.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
