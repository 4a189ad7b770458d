"""What a model's labels rest on: in general, and for one row."""

import contextlib
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logit

from pcc_bench.arrays import Floats, Ints, Matrix, dense
from pcc_bench.chain.model import Chain
from pcc_bench.data.formats.values import number_text
from pcc_bench.data.kinds import listed_values
from pcc_bench.data.table import BINARY, Table
from pcc_bench.data.tokens import words
from pcc_bench.errors import InputError, RunError
from pcc_bench.features.encoder import Encoder, Feature
from pcc_bench.features.tfidf import TfIdf
from pcc_bench.methods.base import Model, parts_in
from pcc_bench.model.trained import TrainedModel

_MOST_OMISSIONS = 2000  # of one row's cells, and of one text's words
_NEGLIGIBLE = 0.02  # of the largest effect


class Reason(NamedTuple):
    name: str
    effect: float


class _Member(NamedTuple):
    """A chain that predicts the model's labels, and which of an encoder's columns it gets."""

    chain: Chain
    encoder: Encoder
    columns: Ints | None = None

    @property
    def features(self) -> list[Feature]:
        features = self.encoder.features
        return features if self.columns is None else [features[at] for at in self.columns]

    def matrix(self, rows: Table) -> Matrix:
        X = self.encoder.transform(rows)
        return X if self.columns is None else X[:, self.columns]


def tree_lines(model: TrainedModel, label: int, row: Table | None = None) -> list[str]:
    """If one tree decides the label: its branches or, given a row, the tests that this passes."""
    members = list(_members(model._model))
    if len(members) != 1 or not hasattr(tree := members[0].chain.model(label), "to_text"):
        return []
    (member,), inputs = members, list(members[0].chain.inputs(label))
    labels = [Feature("", model.label_names[each], BINARY) for each in inputs]
    _, names, values = zip(*member.features, *labels, strict=True)
    if row is None:
        return str(tree.to_text(names, values, ("no", "yes"))).splitlines()
    X = member.matrix(row)
    cells = np.append(dense(X), member.chain.predict(X).labels[0, inputs])
    return list(tree.path(cells, names, values))


def heaviest(model: TrainedModel, label: int) -> tuple[list[Reason], bool]:
    """The label's columns, words and earlier labels, and whether their effects have a direction.

    Those are a linear model's weights, if there is one. Or else they are shares of importance.
    """
    found: dict[bool, dict[str, float]] = {True: {}, False: {}}
    for member in _members(model._model):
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
    members = list(_members(model._model))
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


def _members(model: Model) -> Iterator[_Member]:
    def within(part: Any, columns: Ints | None) -> Iterator[_Member]:
        if isinstance(part, Chain):
            yield _Member(part, model.encoder, columns)
        elif isinstance(part, Model):
            yield from _members(part)
        else:
            for inner in [part.model] if hasattr(part, "model") else getattr(part, "members", ()):
                yield from within(inner, getattr(part, "columns", columns))

    return within(model.predictor, None)


def _effects_of_labels(model: TrainedModel, row: Table) -> dict[str, Floats]:
    """In a single chain: what each predicted label adds to the later ones."""
    members = list(_members(model._model))
    if len(members) != 1 or model.task == "regression":
        return {}
    (member,) = members
    decided = member.chain.predict(member.matrix(row)).labels[0]
    positive = np.flatnonzero(decided)
    given = np.tile(decided, (len(positive) + 1, 1))
    given[1 + np.arange(len(positive)), positive] = 0
    scores = member.chain.conditional_proba(member.matrix(row[np.zeros(len(given), int)]), given)
    names = (f"the label {model.label_names[label]}" for label in positive)
    return dict(zip(names, _gains(scores), strict=True))


def _gains(scores: Floats) -> Floats:
    """Of the first row over each other one, in log-odds: near 0 and 1, scores hardly differ."""
    odds = logit(np.where((scores > 0) & (scores < 1), scores, scores.clip(0.001, 0.999)))
    return np.asarray(odds[0] - odds[1:])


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
