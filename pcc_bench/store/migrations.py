"""study.json of an earlier format, brought up to date in memory. The next run writes it so."""

from typing import Any

from pcc_bench.errors import InputError
from pcc_bench.measures.catalog import MEASURES


def from_format_1(manifest: dict[str, Any]) -> dict[str, Any]:
    """Format 2 added predictions, repeats, conventions, regression and users' own code."""
    if later := [name for name in manifest["measures"] if name not in MEASURES]:
        raise InputError(f'it has the measure "{later[0]}" of a later release. Upgrade pcc-bench.')
    details = {
        name: {
            "key": name,
            "title": MEASURES[name].title,
            "short": MEASURES[name].short,
            "lower_is_better": MEASURES[name].lower_is_better,
        }
        for name in manifest["measures"]
    }
    return manifest | {
        "format_version": 2,
        "task": "classification",
        "convention": "mulan",
        "repeats": 1,
        "measure_details": details,
        "exported_keys": {},
        "methods": [{"sweep": None, "code": {}} | method for method in manifest["methods"]],
        "datasets": [
            {"cardinality": None, "label_names": None} | dataset for dataset in manifest["datasets"]
        ],
        "code_before_ids": dict.fromkeys(method["key"] for method in manifest["methods"]),
    }


MIGRATIONS = {1: from_format_1}
