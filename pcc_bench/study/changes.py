"""Why stored results are set aside, where the config's text does not show it."""

from collections.abc import Iterator
from typing import Any

from pcc_bench.config.methods import Variant
from pcc_bench.config.study import Config
from pcc_bench.store.manifest import Manifest, StoredMethod

_SET_ASIDE = "so its earlier results are set aside"


def changes(earlier: Manifest, now: Manifest, config: Config) -> list[str]:
    before = {method["name"]: method for method in earlier["methods"]}
    options = {m["name"]: m.get("options", {}) for m in earlier["config"].get("methods", ())}
    notes: list[str] = []
    if "convention" not in config.model_fields_set and now["task"] == "classification":
        notes += _new_default("convention", earlier["convention"], now["convention"], "the config")
    for variant, method in zip(config.variants(), now["methods"], strict=True):
        if (old := before.get(variant.name)) and old["key"] != method["key"]:
            notes += _method_changes(variant, old, method, options.get(variant.name, {}))
    return [f"Note: {note}" for note in dict.fromkeys([*notes, *_data_changes(earlier, now)])]


def _new_default(key: str, old: Any, new: Any, place: str) -> Iterator[str]:
    if old != new and isinstance(old, str | int | float):
        yield (
            f"{key} has changed from {old} to the default, {new}. To keep the study's earlier "
            f'results, add "{key}: {old}" to {place}. They stay in the journal.'
        )


def _method_changes(
    variant: Variant, old: StoredMethod, new: StoredMethod, old_options: dict[str, Any]
) -> Iterator[str]:
    name, method = variant.family, variant.method
    given = method.model_dump(by_alias=True, exclude_unset=True)
    for key, value in method.options.items():
        if key not in given:
            yield from _new_default(key, old_options.get(key), value, f"the method {name}")
    if old_options.get("order", "") is None and method.options.get("order") == "columns":
        yield f'{name}: "order: null" is that of the columns. For a random one, leave it out.'
    if old["revision"] < new["revision"]:
        yield f"{name} has been corrected since the last run, {_SET_ASIDE}."
    if old["code"] and (edited := {file for file, _ in old["code"].items() ^ new["code"].items()}):
        yield f"{name}: {', '.join(sorted(edited))} changed since the last run, {_SET_ASIDE}."
    for package, version in new["packages"].items():
        if (was := old["packages"].get(package, version)) != version:
            yield f"{name}: {package} has changed from {was} to {version}, {_SET_ASIDE}."


def _data_changes(earlier: Manifest, now: Manifest) -> Iterator[str]:
    hashes = {dataset["name"]: dataset["hash"] for dataset in earlier["datasets"]}
    for dataset in now["datasets"]:
        if hashes.get(dataset["name"], dataset["hash"]) != dataset["hash"]:
            yield (
                f"{dataset['name']}: the file, or the way that it is read, has changed since the "
                f'last run, {_SET_ASIDE}. What is read by default is said below; "numeric", '
                '"nominal" and "text" give a column its earlier role.'
            )
