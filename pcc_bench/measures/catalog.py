"""The names of the measures, and which way each one points. `metrics` computes them."""

from typing import NamedTuple


class Measure(NamedTuple):
    """`short` is the paper's abbreviation, or one in its manner."""

    title: str
    short: str
    lower_is_better: bool = False


MEASURES: dict[str, Measure] = {
    "hamming_loss": Measure("Hamming loss", "HL", lower_is_better=True),
    "subset_accuracy": Measure("Subset accuracy", "SA"),
    "example_precision": Measure("Example-based precision", "ExP"),
    "example_recall": Measure("Example-based recall", "ExR"),
    "example_f1": Measure("Example-based F", "ExF"),
    "example_jaccard": Measure("Example-based Jaccard index", "ExJ"),
    "example_specificity": Measure("Example-based specificity", "ExS"),
    "micro_precision": Measure("Micro precision", "MiP"),
    "micro_recall": Measure("Micro recall", "MiR"),
    "micro_f1": Measure("Micro F", "MiF"),
    "micro_specificity": Measure("Micro specificity", "MiS"),
    "macro_precision": Measure("Macro precision", "MaP"),
    "macro_recall": Measure("Macro recall", "MaR"),
    "macro_f1": Measure("Macro F", "MaF"),
    "macro_specificity": Measure("Macro specificity", "MaS"),
    "average_precision": Measure("Average precision", "AvP"),
    "coverage": Measure("Coverage", "Cov", lower_is_better=True),
    "one_error": Measure("One-error", "OE", lower_is_better=True),
    "is_error": Measure("Is-error", "IsE", lower_is_better=True),
    "error_set_size": Measure("Error set size", "ESS", lower_is_better=True),
    "ranking_loss": Measure("Ranking loss", "RL", lower_is_better=True),
    "mean_average_precision": Measure("Mean average precision", "MeanAP"),
    "geometric_mean_average_precision": Measure("Geometric mean average precision", "GMeanAP"),
    "micro_auc": Measure("Micro AUC", "MiAUC"),
    "macro_auc": Measure("Macro AUC", "MaAUC"),
    "example_f1_zero": Measure("Example-based F (0/0 as 0)", "ExF0"),
    "macro_f1_zero": Measure("Macro F (0/0 as 0)", "MaF0"),
}

PAPER_MEASURES = ("hamming_loss", "subset_accuracy", "example_f1", "micro_f1", "macro_f1")

# Mulan counts F as 1 when nothing is true and nothing is predicted; scikit-learn counts it 0.
ZERO_CONVENTION = {"example_f1": "example_f1_zero", "macro_f1": "macro_f1_zero"}
