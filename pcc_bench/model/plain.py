"""A fitted model as names, numbers and arrays.

Each part is a mapping of its fields, with its kind under "$". So a class can move or be renamed
without a migration, and reading builds only the classes of this table. Other libraries' objects,
such as scikit-learn's estimators, are left as they are.
"""

import pkgutil
from dataclasses import fields
from typing import Any

import numpy as np
from scipy import sparse

FORMAT_VERSION = 2

# The kinds, and the names of their fields, are the format. A new field needs a default.
KINDS = {
    "model": "methods.base:Model",
    "other columns": "data.new_rows:OtherColumns",
    "schema": "data.table:Schema",
    "encoder": "features.encoder:Encoder",
    "form": "features.encoder:Form",
    "bag of words": "features.words:BagOfWords",
    "tf-idf": "features.tfidf:TfIdf",
    "chain": "chain.model:Chain",
    "label inputs": "chain.model:LabelInputs",
    "tree": "tree.model:Tree",
    "class weights": "tree.predict:ClassWeights",
    "trees": "learners.c45_models:ChainTrees",
    "scaling": "linear.design:Scaling",
    "weights": "linear.weights:Weights",
    "linear models": "learners.linear_models:LinearModels",
    "linear classes": "learners.linear_models:LinearClasses",
    "forest": "learners.forest:LabelForest",
    "estimators": "learners.scikit.models:FittedEstimators",
    "on own columns": "learners.scikit.fitting:OnOwnColumns",
    "multi-output": "learners.scikit.models:MultiOutputModel",
    "ensemble": "methods.ensemble:Ensemble",
    "on columns": "methods.ensemble:OnColumns",
    "powerset": "methods.label_sets.powerset:Powerset",
    "rakel": "methods.label_sets.rakel:Rakel",
    "homer": "methods.homer:Homer",
    "clr": "methods.clr:CalibratedRanking",
    "duels": "methods.clr:Duels",
    "neighbours": "methods.knn.mlknn:NeighbourModel",
    "distance": "methods.knn.distance:Distance",
    "threshold": "methods.tuning.cuts:FixedCut",
    "at least one": "methods.tuning.cuts:AtLeastOne",
}
_KIND_OF = {f"pcc_bench.{path}": kind for kind, path in KINDS.items()}
_SIMPLE = (str, int, float, bool, type(None))


def to_plain(value: Any) -> Any:
    if type(value) in _SIMPLE:
        return value
    if kind := _KIND_OF.get(f"{type(value).__module__}:{type(value).__name__}"):
        names = getattr(value, "_fields", None) or [f.name for f in fields(value) if f.compare]
        return {"$": kind} | {name: to_plain(getattr(value, name)) for name in names}
    if type(value) in (list, tuple):
        items = [to_plain(item) for item in value]
        return items if type(value) is list else {"$": "tuple", "items": items}
    if type(value) is dict:
        return {"$": "dict", "keys": to_plain([*value]), "values": to_plain([*value.values()])}
    if sparse.issparse(value):
        X, kind = value.tocsr(), "csr array" if isinstance(value, sparse.sparray) else "csr matrix"
        parts = {"data": X.data, "indices": X.indices, "indptr": X.indptr}
        return {"$": kind, **parts, "shape": [*map(int, X.shape)]}
    return value.item() if isinstance(value, np.generic) else value


def from_plain(plain: Any) -> Any:
    """Each part that has a `check` is checked, so that no kernel meets an index out of range."""
    if type(plain) is list:
        return [item if type(item) in _SIMPLE else from_plain(item) for item in plain]
    if type(plain) is not dict:
        return plain
    kind, parts = plain["$"], {name: from_plain(v) for name, v in plain.items() if name != "$"}
    if kind == "tuple":
        return tuple(parts["items"])
    if kind == "dict":
        return dict(zip(parts["keys"], parts["values"], strict=True))
    if kind in ("csr array", "csr matrix"):
        make = sparse.csr_array if kind == "csr array" else sparse.csr_matrix
        matrix = make((parts["data"], parts["indices"], parts["indptr"]), tuple(parts["shape"]))
        matrix.check_format(full_check=True)
        return matrix
    part = pkgutil.resolve_name(f"pcc_bench.{KINDS[kind]}")(**parts)
    if hasattr(type(part), "check"):
        part.check()
    return part
