"""A picture of which labels a fitted chain, or an ensemble of chains, uses to predict which."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pcc_bench.arrays import Floats
from pcc_bench.chain.model import Chain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_WITH_ARROWS = 12  # more labels go in a matrix
_MOST_LABELS = 150
_LONGEST_NAME = 28
_BLUE, _MUTED, _GRID = "#0072B2", "#666666", "#E6E6E6"
_STYLE: dict[Any, Any] = {"text.parse_math": False, "font.size": 9, "pdf.fonttype": 42}


def chains_of(model: Any) -> list[Chain]:
    """Those of a model that predict its labels, through any thresholds and ensembles."""
    if isinstance(model, Chain):
        return [model]
    inner = getattr(model, "predictor", None) or getattr(model, "model", None)
    parts = [inner] if inner else getattr(model, "members", [])
    return [chain for part in parts for chain in chains_of(part)]


def dependencies(model: Any) -> Floats:
    """Row i has each label's share of what label i's model relies on; in an ensemble, the mean.

    As in scikit-learn, it is an AttributeError if the model cannot tell.
    """
    if not (chains := chains_of(model)):
        raise AttributeError("the model is not a chain, so no label is an input of another.")
    table = np.zeros((len(chains[0].order),) * 2)
    for chain in chains:
        for label in filter(chain.inputs, chain.order):
            on_features, on_labels = map(np.abs, chain.reliance(label))
            table[label] += on_labels / ((on_features.sum() + on_labels.sum()) or 1)
    return table / len(chains)


def draw_dependencies(model: Any, names: Sequence[str], title: str) -> Figure:
    import matplotlib.style
    from matplotlib.figure import Figure

    table, chains = dependencies(model), chains_of(model)
    order = np.array(chains[0].order) if len(chains) == 1 else np.arange(len(names))
    strength = (table.sum(axis=0) + table.sum(axis=1))[order]
    shown = order[np.sort(np.argsort(-strength, kind="stable")[:_MOST_LABELS])]
    caption = _caption(chains, table, len(shown))
    table, labels = table[np.ix_(shown, shown)], [_short(names[label]) for label in shown]
    has_arrows = len(shown) <= _MOST_WITH_ARROWS and len(chains) == 1
    side = max(6.5, 2.5 + 0.085 * len(shown))
    size = (7.5 if len(shown) > 6 else 6.5, 1.5 + 0.45 * len(shown)) if has_arrows else (side, side)
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure(figsize=size, dpi=150, layout="constrained")
        (_draw_arrows if has_arrows else _draw_matrix)(figure.subplots(), table, labels)
        figure.suptitle(f"{_short(title, 40)}: which labels predict which", x=0.01, ha="left")
        figure.supxlabel(caption, x=0.01, ha="left", size=7.5, color=_MUTED)
    return figure


def _caption(chains: list[Chain], table: Floats, n_shown: int) -> str:
    n_labels, n_used = len(table), np.count_nonzero(table)
    if len(chains) == 1:
        n_given = sum(len(chains[0].inputs(label)) for label in range(n_labels))
        first = (
            f"Labels in chain order. The models use {n_used:,} of their {n_given:,} label inputs."
        )
    else:
        first = f"The mean of {len(chains)} chains."
    if n_shown < n_labels:
        first += f" Only the {n_shown} most linked of {n_labels:,} labels are shown."
    return f"{first}\nA share is of all that a label's model relies on, features included."


def _draw_arrows(axes: Axes, table: Floats, names: list[str]) -> None:
    """An arc from each label down to those that use it, and beside each the labels that it uses."""
    from matplotlib.patches import FancyArrowPatch

    n_labels = len(names)
    for target, source in zip(*np.nonzero(table), strict=True):
        share = table[target, source]
        arrow = FancyArrowPatch(
            (0, source), (0, target), connectionstyle="arc3,rad=-0.6", arrowstyle="-|>",
            mutation_scale=9 + 9 * share, shrinkA=4, shrinkB=5, linewidth=0.6 + 5 * share,
            color=_BLUE, alpha=0.35 + 0.65 * share**0.5, joinstyle="miter",
        )  # fmt: skip
        axes.add_patch(arrow)
    for target, row in enumerate(table):
        sources = [source for source in np.argsort(-row, kind="stable") if row[source]]
        parts = [f"{_short(names[source], 18)} {_percent(row[source])}" for source in sources[:2]]
        more = f", +{len(sources) - 2}" if len(sources) > 2 else ""
        text = f"uses {', '.join(parts)}{more}" if parts else "uses no label"
        axes.annotate(
            text, (0, target), (11 * n_labels + 8, 0), textcoords="offset points", va="center",
            size=8, color=_MUTED,
        )  # fmt: skip
    axes.scatter(np.zeros(n_labels), range(n_labels), s=36, color="#1A1A1A", zorder=3)
    axes.set_yticks(range(n_labels), names)
    axes.set(xlim=(-0.02, 1), ylim=(n_labels - 0.5, -0.5), xticks=[], frame_on=False)
    axes.tick_params(length=0)


def _draw_matrix(axes: Axes, table: Floats, names: list[str]) -> None:
    from matplotlib import colormaps
    from matplotlib.colors import ListedColormap, PowerNorm
    from matplotlib.ticker import PercentFormatter

    colours = ListedColormap(colormaps["Blues"](np.linspace(0.25, 1, 64)))  # no share looks blank
    norm = PowerNorm(0.5, 0, table.max() or 1)
    image = axes.imshow(np.ma.masked_equal(table, 0), colours, norm, interpolation="none", zorder=2)
    points = float(np.clip(330 / len(names), 5.5, 9))
    axes.set_xticks(range(len(names)), names, rotation=90, size=points)
    axes.set_yticks(range(len(names)), names, size=points)
    axes.set(xlabel="The label that is used", ylabel="The label that is predicted", axisbelow=True)
    axes.grid(color=_GRID, linewidth=0.4)
    axes.tick_params(length=0)
    axes.spines[:].set_color(_GRID)
    axes.figure.colorbar(image, shrink=0.4, pad=0.01, label="Share", format=PercentFormatter(1))


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.005 else "<1%"


def _short(name: str, longest: int = _LONGEST_NAME) -> str:
    """On one line. Both ends stay, since either may tell it from others."""
    name, half = "".join(c if c.isprintable() else " " for c in name), longest // 2
    return name if len(name) <= longest else f"{name[: half - 1]}…{name[-half:]}"
