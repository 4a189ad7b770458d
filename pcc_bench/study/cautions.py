"""What a user should hear about a dataset before its results."""

from collections.abc import Iterable, Sequence

from pcc_bench.config.variant import Variant
from pcc_bench.data.dataset import Dataset
from pcc_bench.data.folds import Fold, rare_label_warning
from pcc_bench.text import listed


def cautions(dataset: Dataset, folds: Sequence[Fold], variants: Iterable[Variant]) -> list[str]:
    found = rare_label_warning(dataset, folds), moved_columns_warning(dataset, variants)
    return [warning for warning in found if warning]


def moved_columns_warning(dataset: Dataset, variants: Iterable[Variant]) -> str | None:
    if not (dataset.texts or (dataset.n_values > 2).any()):
        return None
    named = (variant for variant in variants if variant.class_paths())  # no preset picks columns
    if not (names := [each.name for each in named if each.build_learner(0).selects_columns()]):
        return None
    return (
        f"Warning: {dataset.name}: the columns that {listed(names)} picks by number are not the "
        "file's. Nominal columns of over two values are one-hot encoded after all the others, "
        "and texts become words."
    )
