"""Studies of earlier formats, brought up to date in memory. The next run writes them so."""

import json
import re
from typing import Any

import pandas as pd

from pcc_bench.errors import InputError
from pcc_bench.measures.catalog import MEASURES

_TIME_LIMIT = re.compile(r"time limit of ([\d.e+-]+) s")
_ADDED_COLUMNS = {"repeat": 0, "chosen": None, "dnf_cause": None, "limit_s": None, "versions": None}


def upgraded_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    for step in (_from_format_1, _from_format_2)[max(manifest["format_version"], 1) - 1 :]:
        manifest = step(manifest)
    return manifest


def upgraded_cells(cells: dict[str, Any]) -> dict[str, Any]:
    """Of a record in the journal. Format 2 kept a DNF's cause and limit in its message only."""
    if cells["status"] != "dnf" or "dnf_cause" in cells:
        return cells
    message = str(cells.get("error"))
    limit, cause = _TIME_LIMIT.search(message), "memory" if "out of memory" in message else "time"
    return cells | {"dnf_cause": cause, "limit_s": float(limit[1]) if limit else None}


def upgraded_runs(runs: pd.DataFrame) -> pd.DataFrame:
    added: dict[str, Any] = {
        name: value for name, value in _ADDED_COLUMNS.items() if name not in runs
    }
    if "dnf_cause" in added and {"status", "error"} <= set(runs):
        pairs = zip(runs["status"], runs["error"], strict=True)
        rows = [upgraded_cells({"status": status, "error": error}) for status, error in pairs]
        added |= {name: [row.get(name) for row in rows] for name in ("dnf_cause", "limit_s")}
    return runs.assign(**added)


def ids_lack_code(found: dict[str, str | None], key: str, code_hash: str) -> bool:
    """Format 1 left the user's modules out of a method's key.

    Its jobs are taken to have run the code that a later release first found, whose hash
    `found` keeps.
    """
    if key in found and found[key] is None:
        found[key] = code_hash
    return found.get(key) == code_hash


def _from_format_1(manifest: dict[str, Any]) -> dict[str, Any]:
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
        "exported_keys": {name: name for name in details},
        "methods": [{"sweep": None, "code": {}} | method for method in manifest["methods"]],
        "datasets": [
            {"cardinality": None, "label_names": None} | dataset for dataset in manifest["datasets"]
        ],
        "code_before_ids": dict.fromkeys(method["key"] for method in manifest["methods"]),
    }


def _from_format_2(manifest: dict[str, Any]) -> dict[str, Any]:
    """Format 3 added revisions, the packages behind methods and jobs, and the config's file.

    Of the packages that may define a method, the earlier formats stored scikit-learn's version.
    """
    version = manifest["versions"].get("scikit-learn")
    configured = manifest["config"].get("methods", ())
    names = {each["name"] for each in configured if '"class": "sklearn.' in json.dumps(each)}
    packages = {name: {"scikit-learn": version} for name in names if version}
    methods = [
        {"revision": 0, "packages": packages.get(method["name"], {})} | method
        for method in manifest["methods"]
    ]
    return manifest | {
        "format_version": 3,
        "config_file": None,
        "methods": methods,
        "first_packages": {each["key"]: each["packages"] for each in methods if each["packages"]},
    }
