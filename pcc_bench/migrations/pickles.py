"""From the objects that the first two releases pickled to the plain data of model format 2.

An old object is known by its class's name and its fields alone. None of its methods is called.
"""

from typing import Any

import numpy as np

from pcc_bench.errors import InputError

_FORMAT = 2
# By old class: its kind, and the fields that it keeps.
_ALIKE = {
    "ChainTrees": ("trees", "nodes spans"),
    "Forest": ("trees", "nodes spans"),
    "Ensemble": ("ensemble", "members hard threshold"),
    "Powerset": ("powerset", "label_sets classifier scores"),
    "Rakel": ("rakel", "subsets members n_labels threshold inclusive"),
    "Homer": ("homer", "groups router children"),
    "CalibratedRanking": ("clr", "relevance duels"),
    "Duels": ("duels", "label classifiers sure_votes"),
    "NeighbourModel": ("neighbours", "distance Y k with_label without_label"),
    "Distance": ("distance", "X low span is_wide"),
    "FixedCut": ("threshold", "model cut"),
    "Chain": ("chain", "models label_inputs n_features"),
    "Tree": ("tree", "nodes class_weights n_classes"),
    "FittedEstimators": ("estimators", "by_label transformer is_numeric"),
    "Estimators": ("estimators", "by_label is_numeric"),
    "MultiOutputModel": ("multi-output", "estimator n_labels"),
    "MultiTargetModel": ("multi-output", "estimator n_labels is_numeric"),
    "OnOwnColumns": ("on own columns", "front rest"),
}
_TUPLES = {
    **dict.fromkeys(["LabelInputs", "Wiring"], ("label inputs", "order sequence k")),
    **dict.fromkeys(["ClassWeights", "Answers"], ("class weights", "start end label weight")),
}
_RENAMED = {"wiring": "label_inputs", "answers": "class_weights"}
_FORMS = {
    "as stored": ("codes", "as given"),
    "sparse allowed": ("indicators", "sparse if complete"),
    "sparse with gaps": ("indicators", "sparse"),
    "dense": ("indicators", "dense"),
    "own columns": ("table", "as given"),
}


def current_state(state: dict[str, Any]) -> dict[str, Any]:
    """That of a pickled estimator or TrainedModel, as this release would have written it."""
    state = dict(state)
    if (version := state.pop("_format", 1)) > _FORMAT:
        raise InputError(f"the pickle has model format {version}, of a later release. Upgrade.")
    if version == _FORMAT:
        return state
    return {"fields": trained_model(state)} if "_schema" in state else _estimator(state)


def trained_model(old: dict[str, Any]) -> dict[str, Any]:
    schema, maker = vars(old["_schema"]), vars(old["_features"])
    names, categories = schema["feature_names"], schema["categories"]
    # In a column of 0 and 1, any other number counted as missing.
    bits = [name for name, values in zip(names, categories, strict=True) if values == ("0", "1")]
    encoder = _encoder(names, categories, maker["bag"], maker["form"])
    encoder["schema"]["as_written"] = (*schema["as_written"], *bits)
    encoder["is_sparse"] = None if maker["form"] == "as stored" else maker["is_sparse"]
    fields = _picked(old, "method dataset n_rows chosen version")
    others = _picked(schema, "label_names task ignored label_columns group_column")
    fields["_others"] = {"$": "other columns"} | others
    return _dict(fields | {"_model": _model(encoder, old["_model"])})


def _estimator(state: dict[str, Any]) -> dict[str, Any]:
    model, coding = state.pop("_model", state.pop("_tree", None)), state.pop("_coding", None)
    state = {name: value for name, value in state.items() if name not in ("n_nodes_", "n_leaves_")}
    if targets := state.pop("_targets", None):
        state |= {"_classes": targets.classes, "_is_table": targets.is_table}
    if model is None:
        return state
    if type(coding).__name__ == "RowNumbers":
        encoder = _encoder((), (), None, "own columns")
        return state | {"_model": _model(encoder, model, state.get("n_features_in_", 1))}
    width, bag = getattr(coding, "n_columns", None), getattr(coding, "bag", None)
    names, values = coding.names[:width], coding.categories[:width]
    is_foreign = any(hasattr(part, "get_params") for part in _parts(_plain(model)))
    form = "sparse with gaps" if is_foreign else "as stored"
    encoder = _encoder(names, [each and tuple(map(_text, each)) for each in values], bag, form)
    nominal = {name: each for name, each in zip(names, values, strict=True) if each}
    encoder["schema"]["as_written"] = tuple(nominal)
    texts = [name for name, each in nominal.items() if any(isinstance(v, str | bool) for v in each)]
    columns = {"_columns": None if bag else list(names), "_text_columns": texts}
    return state | columns | {"_model": _model(encoder, model)}


def _model(encoder: dict[str, Any], old: Any, width: int | None = None) -> dict[str, Any]:
    """An old chain counted its features before they were one-hot encoded."""
    predictor = _plain(old)
    if width is None and encoder["form"]["coding"] == "indicators":
        sizes = [len(each or ()) for each in encoder["schema"]["categories"]]
        words = (len(bag["names"]) for bag in encoder["vocabularies"]["values"])
        width = sum(size if size > 2 else 1 for size in sizes) + sum(words)
    for part in _parts(predictor) if width else ():
        if isinstance(part, dict) and part["$"] == "chain":
            part["n_features"] = width
    return {"$": "model", "encoder": encoder, "predictor": predictor}


def _encoder(names: Any, categories: Any, bag: Any, form: str) -> dict[str, Any]:
    bags = {
        column: {"$": "bag of words", "names": tuple(words), "letters_only": True}
        for column, words in (bag.words if bag else {}).items()
    }
    categories = tuple(None if each is None else tuple(each) for each in categories)
    schema = {"$": "schema", "names": tuple(names), "categories": categories, "text": tuple(bags)}
    taken = {"$": "form", "coding": _FORMS[form][0], "storage": _FORMS[form][1]}
    return {"$": "encoder", "schema": schema, "form": taken, "vocabularies": _dict(bags)}


def _picked(fields: dict[str, Any], names: str) -> dict[str, Any]:
    return {name: _plain(fields[name]) for name in names.split() if name in fields}


def _plain(old: Any) -> Any:
    name = type(old).__name__ if type(old).__module__.startswith("pcc_bench.") else ""
    if name in _TUPLES:
        kind, names = _TUPLES[name]
        return {"$": kind} | dict(zip(names.split(), map(_plain, old), strict=False))
    if name == "LabelForest":
        return {"$": "threshold", "model": _plain(old.means), "cut": 0.5}
    if name == "MeanOfChains":
        return _plain(old.ensemble) | {"threshold": None}
    if name in _ALIKE:
        kind, names = _ALIKE[name]
        found = {_RENAMED.get(key, key.rstrip("_")): value for key, value in vars(old).items()}
        found["is_numeric"] = np.dtype(found.get("dtype", float)).kind == "f"
        if kind == "powerset" and _has_only_margins(found["classifier"]):
            found["scores"] = None  # its threshold, or its ensemble's, was chosen for those
        return {"$": kind} | _picked(found, names)
    if type(old) is list:
        return [_plain(item) for item in old]
    if type(old) is dict:
        return _dict({key: _plain(value) for key, value in old.items()})
    return old.item() if isinstance(old, np.generic) else old


def _parts(plain: Any) -> Any:
    yield plain
    if isinstance(plain, dict | list):
        for part in plain.values() if isinstance(plain, dict) else plain:
            yield from _parts(part)


def _has_only_margins(classifier: Any) -> bool:
    last = getattr(classifier, "rest_", classifier)
    return hasattr(last, "decision_function") and not hasattr(last, "predict_proba")


def _dict(plain_values: dict[Any, Any]) -> dict[str, Any]:
    return {"$": "dict", "keys": list(plain_values), "values": list(plain_values.values())}


def _text(value: Any) -> str:
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)
