"""Every method by its name in a config. Its module is imported when it is first asked for."""

import pkgutil

from pcc_bench.methods.base import Method

METHODS = {
    "br": "chains:BRMethod",
    "cc": "chains:CCMethod",
    "pcc": "chains:PCCMethod",
    "ebr": "ensemble:EBRMethod",
    "ecc": "ensemble:ECCMethod",
    "epcc": "ensemble:EPCCMethod",
    "lp": "powerset:LPMethod",
    "ps": "pruned_sets:PSMethod",
    "eps": "pruned_sets:EPSMethod",
    "rakel": "rakel:RakelMethod",
    "homer": "homer:HomerMethod",
    "custom": "custom:CustomMethod",
}


def method_class(kind: str) -> type[Method]:
    found: type[Method] = pkgutil.resolve_name(f"{__package__}.{METHODS[kind]}")
    return found
