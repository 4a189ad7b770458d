"""Set the field study's scores beside those of Bogatinovski et al. (2022), for docs/methods.md.

    python -m benchmarks.published results/field SCORES.csv

SCORES.csv has their results in the columns dataset, method, micro_f1, macro_f1 and hamming_loss.
"""

import re
from pathlib import Path

import click
import pandas as pd

from benchmarks.tables import print_section
from pcc_bench.store.records import OK
from pcc_bench.store.study import load_study

_COUNTERPARTS = {"ECC": "ECCJ48", "EBR": "EBRJ48", "ML-kNN": "MLkNN", "Forest": "RFPCT"}
_MEASURES = ("micro_f1", "macro_f1", "hamming_loss")
_CLOSE = 0.05


def _plain(dataset: str) -> str:
    """They spell some names otherwise, as in GnegativePseACC and Virus_PseAAC."""
    return re.sub("[^a-z0-9]", "", dataset.lower()).replace("pseacc", "pseaac")


def _means(runs: pd.DataFrame) -> pd.DataFrame:
    keys = [runs["method"], runs["dataset"].map(_plain)]
    return runs.groupby(keys)[list(_MEASURES)].mean()


@click.command()
@click.argument("study", type=click.Path(exists=True, path_type=Path))
@click.argument("scores", type=click.Path(exists=True, path_type=Path))
def main(study: Path, scores: Path) -> None:
    runs = load_study(study).runs
    runs = runs.assign(macro_f1=runs["macro_f1_zero"])  # 0/0 is 0 in scikit-learn, and 1 in Mulan
    finished = (runs["status"] == OK).groupby([runs["method"], runs["dataset"]]).transform("all")
    ours, theirs, rows = _means(runs[finished]), _means(pd.read_csv(scores)), []
    for method, counterpart in _COUNTERPARTS.items():
        for measure in _MEASURES:
            sides = {"ours": ours[measure][method], "theirs": theirs[measure][counterpart]}
            both = pd.DataFrame(sides).dropna()
            gaps = both["ours"] - both["theirs"]
            widest = str(gaps.abs().idxmax())
            rows.append(
                {
                    "Method": f"{method} ({counterpart})",
                    "Measure": measure,
                    "Ours": f"{both['ours'].mean():.3f}",
                    "Theirs": f"{both['theirs'].mean():.3f}",
                    f"Within {_CLOSE}": f"{(gaps.abs() <= _CLOSE).sum()} of {len(gaps)}",
                    "Widest gap": f"{gaps[widest]:+.2f} on {widest}",
                }
            )
    print_section("Beside the published scores", "Means over the datasets that both have.", rows)


if __name__ == "__main__":
    main()
