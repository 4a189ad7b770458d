"""What each measure is called and which way it points. `evaluation` computes them."""

import re
from dataclasses import dataclass, replace
from typing import Literal

Convention = Literal["mulan", "sklearn"]
Needs = Literal["labels", "scores"]


@dataclass(frozen=True)
class Measure:
    name: str  # its column in runs.csv
    title: str
    short: str  # the paper's abbreviation, or one in its manner
    lower_is_better: bool = False
    needs: Needs = "labels"
    convention: Convention = "mulan"  # "sklearn" only where that can change the value
    function_path: str | None = None  # None unless it is the user's
    code: str = ""  # a hash of the user's own modules behind the function

    @property
    def key(self) -> str:
        """The name under which a value is stored. Equal keys mean equal values."""
        if self.function_path:
            return f"{self.name}@{self.function_path}({self.needs}){self.code}"
        return self.name if self.convention == "mulan" else f"{self.name}@{self.convention}"


def _by_name(*measures: Measure) -> dict[str, Measure]:
    return {measure.name: measure for measure in measures}


# What `metrics: all` means, under Mulan's convention.
MEASURES = _by_name(
    Measure("hamming_loss", "Hamming loss", "HL", lower_is_better=True),
    Measure("subset_accuracy", "Subset accuracy", "SA"),
    Measure("example_precision", "Example-based precision", "ExP"),
    Measure("example_recall", "Example-based recall", "ExR"),
    Measure("example_f1", "Example-based F", "ExF"),
    Measure("example_jaccard", "Example-based Jaccard index", "ExJ"),
    Measure("example_specificity", "Example-based specificity", "ExS"),
    Measure("micro_precision", "Micro precision", "MiP"),
    Measure("micro_recall", "Micro recall", "MiR"),
    Measure("micro_f1", "Micro F", "MiF"),
    Measure("micro_specificity", "Micro specificity", "MiS"),
    Measure("macro_precision", "Macro precision", "MaP"),
    Measure("macro_recall", "Macro recall", "MaR"),
    Measure("macro_f1", "Macro F", "MaF"),
    Measure("macro_specificity", "Macro specificity", "MaS"),
    Measure("average_precision", "Average precision", "AvP", needs="scores"),
    Measure("coverage", "Coverage", "Cov", lower_is_better=True, needs="scores"),
    Measure("one_error", "One-error", "OE", lower_is_better=True, needs="scores"),
    Measure("is_error", "Is-error", "IsE", lower_is_better=True, needs="scores"),
    Measure("error_set_size", "Error set size", "ESS", lower_is_better=True, needs="scores"),
    Measure("ranking_loss", "Ranking loss", "RL", lower_is_better=True, needs="scores"),
    Measure("mean_average_precision", "Mean average precision", "MeanAP", needs="scores"),
    Measure(
        "geometric_mean_average_precision",
        "Geometric mean average precision",
        "GMeanAP",
        needs="scores",
    ),
    Measure("micro_auc", "Micro AUC", "MiAUC", needs="scores"),
    Measure("macro_auc", "Macro AUC", "MaAUC", needs="scores"),
    Measure("example_f1_zero", "Example-based F (0/0 as 0)", "ExF0"),
    Measure("macro_f1_zero", "Macro F (0/0 as 0)", "MaF0"),
)
REGRESSION_MEASURES = _by_name(
    Measure("arrmse", "Average relative RMSE", "aRRMSE", lower_is_better=True),
    Measure("rmse", "Root mean squared error", "RMSE", lower_is_better=True),
    Measure("mae", "Mean absolute error", "MAE", lower_is_better=True),
    Measure("r2", "R²", "R2"),
)

PAPER_MEASURES = ("hamming_loss", "subset_accuracy", "example_f1", "micro_f1", "macro_f1")

# Mulan counts F as 1 when nothing is true and nothing is predicted; scikit-learn counts it 0.
ZERO_CONVENTION = {"example_f1": "example_f1_zero", "macro_f1": "macro_f1_zero"}

_TOP_K = {
    "precision": ("Precision", "P"),
    "recall": ("Recall", "R"),
    "ndcg": ("nDCG", "nDCG"),
    "psp": ("Propensity-scored precision", "PSP"),
}
TOP_K_EXAMPLES = [f"{rule}_at_5" for rule in _TOP_K]
_AT_K = re.compile(rf"({'|'.join(_TOP_K)})_at_([1-9][0-9]{{0,8}})")
_SAME_IN_BOTH = {
    "hamming_loss", "subset_accuracy", "example_specificity", "micro_specificity",
    "macro_specificity", "micro_auc", *ZERO_CONVENTION.values(),
}  # fmt: skip


def find_measure(name: str, convention: Convention = "sklearn") -> Measure | None:
    """A built-in measure of either task, by its exact name."""
    if top := top_k(name):
        title, short = _TOP_K[top[0]]
        found = Measure(name, f"{title} at {top[1]}", f"{short}@{top[1]}", needs="scores")
    elif name in MEASURES:
        found = MEASURES[name]
    else:
        return REGRESSION_MEASURES.get(name)
    return found if name in _SAME_IN_BOTH else replace(found, convention=convention)


def top_k(name: str) -> tuple[str, int] | None:
    """("ndcg", 5) for ndcg_at_5."""
    match = _AT_K.fullmatch(name)
    return (match[1], int(match[2])) if match else None
