"""The hash of all that decides a method's results. Job ids rest on it, so it must never change."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, cast

from pcc_bench.config.own_code import code_hashes, package_versions_behind
from pcc_bench.config.study import Config
from pcc_bench.methods.recipe import Recipe
from pcc_bench.migrations.studies import ids_lack_code
from pcc_bench.store.manifest import StoredMethod, StoredSweep, Versions, digest
from pcc_bench.study.outside import file_hashes

# These options are hashed even at their defaults. Never add to this table: any
# other option enters the hash only when it differs from the value that it had when it was added.
_ENSEMBLE = ("parallel", "members", "sample_share", "replacement", "voting", "threshold")
_ALWAYS_HASHED = {
    "br": ("parallel",),
    "cc": ("order", "chain_on", "parallel"),
    "pcc": ("order", "chain_on", "schedule"),
    "ebr": _ENSEMBLE,
    "ecc": (*_ENSEMBLE, "chain_on"),
    "epcc": (*_ENSEMBLE, "chain_on", "schedule"),
    "ps": ("p", "strategy", "b"),
    "eps": (*_ENSEMBLE, "p", "strategy", "b"),
    "rakel": ("parallel", "set_size", "sets", "disjoint", "threshold"),
    "homer": ("clusters",),
    "custom": ("class", "params"),
}
_FIRST_DEFAULTS = {"schedule": "eager"}  # of the options whose default has changed since


def stored_methods(
    config: Config, code_before_ids: dict[str, str | None], first_packages: dict[str, Versions]
) -> Iterator[StoredMethod]:
    """The two tables are the manifest's. They gain what the study meets for the first time."""
    copies: Counter[str] = Counter()  # one method under two names is run twice
    outside = config.outside_predictions()
    for variant in config.variants():
        recipe, classes = _recipe(variant, config.backend), variant.class_paths()
        key = digest(recipe, copies[recipe])
        copies[recipe] += 1
        code, packages = code_hashes(classes), package_versions_behind(classes)
        if code and not ids_lack_code(code_before_ids, key, digest(code)):
            key = digest(key, code)
        if packages:  # a key stands for the versions with which the study first met it
            first = first_packages[key] = packages | first_packages.get(key, {})
            key = key if packages.items() <= first.items() else digest(key, packages)
        method = StoredMethod(
            name=variant.name,
            kind=variant.kind,
            family=variant.family,
            k=variant.k,
            key=key,
            sweep=cast(StoredSweep | None, variant.sweep),
            code=code,
            packages=packages,
            revision=variant.revision,
        )
        if variant.name in outside:
            method["files"] = file_hashes(outside[variant.name])
        yield method


def _recipe(variant: Recipe, backend: str) -> str:
    is_parallel = variant.method.workers_wanted(variant.k) > 1
    options, learner = _hashed_options(variant), variant.learner.resolved()
    parts = variant.kind, variant.k, options, learner, backend if is_parallel else None
    protocol = variant.protocol() | ({"revision": n} if (n := variant.revision) else {})
    return digest(*parts, protocol) if protocol else digest(*parts)


def _hashed_options(variant: Recipe) -> dict[str, Any]:
    method, always = variant.method, _ALWAYS_HASHED.get(variant.kind, ())
    options, first = method.options, method.model_construct().options | _FIRST_DEFAULTS
    if "schedule" in options.keys() - method.model_fields_set and variant.k == 1:
        options["schedule"] = first["schedule"]  # one worker gives one model under either
    if options.get("order") == "random":
        options["order"] = first["order"] = None  # as it was first spelt
    if options.get("of"):
        options["of"] = [_recipe(member, "threads") for member in vars(method)["of"]]
    return {
        name: value for name, value in options.items() if name in always or value != first[name]
    }
