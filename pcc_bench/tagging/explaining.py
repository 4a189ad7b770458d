"""What a model's labels rest on: in general, and for one row."""

import contextlib
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logit

from pcc_bench.arrays import Floats, dense
from pcc_bench.chain.model import Chain
from pcc_bench.data.formats.values import number_text
from pcc_bench.data.kinds import listed_values
from pcc_bench.data.table import BINARY, Table
from pcc_bench.data.tokens import words
from pcc_bench.errors import InputError, RunError
from pcc_bench.features.encoder import Encoder, Feature
from pcc_bench.features.tfidf import TfIdf
from pcc_bench.methods.base import Model, parts_in
from pcc_bench.methods.ensemble import OnColumns
from pcc_bench.model.label_picture import chains_of
from pcc_bench.model.trained import TrainedModel

_MOST_OMISSIONS = 2000  # of one row's cells, and of one text's words
_NEGLIGIBLE = 0.02  # of the largest effect


class Reason(NamedTuple):
    name: str
    effect: float


class _Member(NamedTuple):
    chain: Chain
    features: list[Feature]

    def columns(self, label: int, names: Sequence[str]) -> tuple[list[str], list[Any]]:
        """The names and values of all that the label's model gets."""
        inputs = [Feature("", names[each], BINARY) for each in self.chain.inputs(label)]
        _, titles, values = zip(*self.features, *inputs, strict=True)
        return list(titles), list(values)


def tree_of(model: TrainedModel, label: int) -> str | None:
    """If one tree decides the label."""
    members = list(_members(model._model, []))
    if len(members) != 1 or not hasattr(tree := members[0].chain.model(label), "to_text"):
        return None
    return str(tree.to_text(*members[0].columns(label, model.label_names), ("no", "yes")))


def heaviest(model: TrainedModel, label: int) -> tuple[list[Reason], bool]:
    """The label's columns, words and earlier labels, and whether their effects have a direction.

    Those are a linear model's weights, if there is one. Or else they are shares of importance.
    """
    found: dict[bool, dict[str, float]] = {True: {}, False: {}}
    for member in _members(model._model, []):
        with contextlib.suppress(AttributeError):  # its learner does not tell
            on_features, on_labels = member.chain.reliance(label)
            effects = np.append(on_features, on_labels)
            totals = found[is_signed := bool((effects < 0).any())]
            names = [_when_high(each) if is_signed else each.name for each in member.features]
            names = names if len(names) == len(on_features) else [""] * len(on_features)
            names += [f"the label {name}" for name in model.label_names]
            for column in np.flatnonzero(effects):
                totals[names[column]] = totals.get(names[column], 0) + effects[column]
    is_signed = bool(found[True])
    totals = {name: effect for name, effect in found[is_signed].items() if name}
    whole = {name: effect for name, effect in totals.items() if not _is_fragment(name)}
    whole = totals if _has_only_codes(model) or not whole else whole
    scale = 1 if is_signed else sum(totals.values())
    return _strongest([Reason(name, effect / scale) for name, effect in whole.items()]), is_signed


def check_has_label_models(model: TrainedModel) -> None:
    members = list(_members(model._model, []))
    with contextlib.suppress(AttributeError, IndexError):
        members[-1].chain.reliance(0)
        return
    raise InputError(
        f"{model.method} has no tree or weights for a single label. Give a file and --row, to "
        "see what decided that row."
    )


def row_reasons(
    model: TrainedModel, row: Table, labels: Sequence[int], others: Table
) -> list[list[Reason]]:
    """For each label, how much each cell or word raises its log-odds, or a target's value."""
    try:
        names, variants = _omissions(row, None)
        scores = model._predict(variants).scores
    except RunError:  # its learner takes no missing value
        names, variants = _omissions(row, others)
        scores = model._predict(variants).scores
    effects = scores[0] - scores[1:] if model.task == "regression" else _gains(scores)
    effects_by_name = [*zip(names, effects, strict=True), *_effects_of_labels(model, row).items()]
    found = []
    for label in labels:
        reasons = _strongest([Reason(name, own[label]) for name, own in effects_by_name])
        found.append([r for r in reasons if abs(r.effect) > _NEGLIGIBLE * abs(reasons[0].effect)])
    return found


def path_of(model: TrainedModel, row: Table, label: int) -> list[str] | None:
    """The tests that the row passes, if one tree decides the label."""
    if tree_of(model, label) is None:
        return None
    (member,), X = _members(model._model, []), model._model.encoder.transform(row)
    if X.shape[1] != member.chain.n_features:
        return None
    inputs = member.chain.predict(X).labels[0, list(member.chain.inputs(label))]
    values = np.append(dense(X), inputs)
    return list(member.chain.model(label).path(values, *member.columns(label, model.label_names)))


def _members(part: Any, features: list[Feature]) -> Iterator[_Member]:
    """The chains that predict a model's labels, each with the features that it gets."""
    if isinstance(part, Chain):
        yield _Member(part, features)
    elif isinstance(part, Model):
        yield from _members(part.predictor, part.encoder.features)
    elif isinstance(part, OnColumns):
        yield from _members(part.model, [features[column] for column in part.columns])
    else:
        for inner in [part.model] if hasattr(part, "model") else getattr(part, "members", ()):
            yield from _members(inner, features)


def _effects_of_labels(model: TrainedModel, row: Table) -> dict[str, Floats]:
    """In a single chain: what each predicted label adds to the later ones."""
    chains, encoder = chains_of(model._model), model._model.encoder
    if len(chains) != 1 or model.task == "regression" or not _feeds(encoder, chains[0]):
        return {}
    decided = chains[0].predict(encoder.transform(row)).labels[0]
    positive = np.flatnonzero(decided)
    given = np.tile(decided, (len(positive) + 1, 1))
    given[1 + np.arange(len(positive)), positive] = 0
    scores = chains[0].conditional_proba(encoder.transform(row[np.zeros(len(given), int)]), given)
    names = (f"the label {model.label_names[label]}" for label in positive)
    return dict(zip(names, _gains(scores), strict=True))


def _gains(scores: Floats) -> Floats:
    """Of the first row over each other one, in log-odds: near 0 and 1, scores hardly differ."""
    odds = logit(np.where((scores > 0) & (scores < 1), scores, scores.clip(0.001, 0.999)))
    return np.asarray(odds[0] - odds[1:])


def _feeds(encoder: Encoder, chain: Chain) -> bool:
    return encoder.form.coding != "table" and len(encoder.n_values) == chain.n_features


def _omissions(row: Table, others: Table | None) -> tuple[list[str], Table]:
    """The row, and then a copy without each of its cells and words.

    A cell becomes missing or, given `others`, their median.
    """
    schema, (cells,) = row.schema, dense(row.X)
    is_wide = len(cells) > _MOST_OMISSIONS / 10  # there, only what is not 0 can be absent
    columns = np.flatnonzero(~np.isnan(cells) & ((cells != 0) | (not is_wide)))[:_MOST_OMISSIONS]
    names, shortened = [_cell_name(row, column, cells[column]) for column in columns], []
    for name, (text,) in row.texts.items():
        for part, rest in list(_without_each(text, schema.lists.get(name)))[:_MOST_OMISSIONS]:
            names.append(f'{name}: "{part}"' if len(row.texts) > 1 else f'"{part}"')
            shortened.append((name, rest))
    variants = row[np.zeros(1 + len(names), int)]
    absent: Any = 0 if is_wide else np.nan
    if others is not None and not is_wide:
        absent = np.nanquantile(dense(others.X[:, columns]), 0.5, axis=0, method="lower")
    with warnings.catch_warnings(action="ignore", category=sparse.SparseEfficiencyWarning):
        variants.X[1 + np.arange(len(columns)), columns] = absent
    for place, (name, rest) in enumerate(shortened, 1 + len(columns)):
        variants.texts[name][place] = rest
    return names, variants


def _without_each(text: str, separator: str | None) -> Iterator[tuple[str, str]]:
    if separator:
        values = listed_values(text, separator)
        for value in dict.fromkeys(values):
            yield value, repr([other for other in values if other != value])
        return
    for word in dict.fromkeys(words(text)):
        pattern = rf"(?<!\w){re.escape(word)}(?!\w)"
        rest, n_found = re.subn(pattern, " ", text, flags=re.IGNORECASE)
        yield word, rest if n_found else text.replace(word, " ")  # a script without spaces


def _cell_name(row: Table, column: int, cell: float) -> str:
    name, values = row.schema.names[column], row.schema.categories[column]
    if name in row.schema.dates:
        return f"{name} = {np.datetime64(int(cell), 'D')}"
    return f"{name} = {values[int(cell)] if values and values != BINARY else number_text(cell)}"


def _when_high(feature: Feature) -> str:
    """A column of two values is coded as 0 and 1, so its weight is that of the second."""
    _, name, values = feature
    return f"{name} = {values[-1]}" if values and values != BINARY else name


def _is_fragment(name: str) -> bool:
    """A character n-gram says less to a reader than the words that it is part of."""
    return name.endswith("]") and (name.startswith("[") or ":[" in name)


def _has_only_codes(model: TrainedModel) -> bool:
    """In a formula such as SMILES it is the n-grams that mean something."""
    encoders = (part for part in parts_in(model._model) if isinstance(part, Encoder))
    found = (each for encoder in encoders for each in encoder.vocabularies.values())
    return all(each.keeps_case for each in found if isinstance(each, TfIdf))


def _strongest(reasons: list[Reason]) -> list[Reason]:
    return sorted(reasons, key=lambda reason: -abs(reason.effect))
