"""A paper's claims, read from YAML."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import Field, ValidationError, ValidationInfo, field_validator

from pcc_bench.config.yaml_file import read_yaml
from pcc_bench.errors import InputError
from pcc_bench.measures.catalog import MEASURES, REGRESSION_MEASURES
from pcc_bench.paths import bundled
from pcc_bench.stats.claims.rules import Rule
from pcc_bench.stats.settings import POSTHOC_TITLES
from pcc_bench.validation import Section, explain, one_of


class Claim(Section):
    """It holds if its rule holds in every one of its measures."""

    topic: str
    says: str
    central: bool = False
    paper: str
    measures: list[str] = Field(min_length=1)
    rule: Rule

    @field_validator("measures")
    @classmethod
    def _known(cls, measures: list[str], info: ValidationInfo) -> list[str]:
        known = [*MEASURES, *REGRESSION_MEASURES, "build_s", "total_s", *(info.context or ())]
        return [one_of("measure", key, dict.fromkeys(known)) for key in measures]


class Claims(Section):
    source: str
    alpha: float = Field(gt=0, lt=1)
    posthoc: str
    baseline: str
    folds: int = Field(default=1, ge=1)  # a verdict from fewer folds or seeds is provisional
    seeds: int = Field(default=1, ge=1)
    datasets: list[str]
    claims: list[Claim] = Field(min_length=1)

    @field_validator("posthoc")
    @classmethod
    def _known(cls, posthoc: str) -> str:
        return one_of("post-hoc test", posthoc, POSTHOC_TITLES)


def claims_path(source: str, study_folder: Path) -> Path:
    """`source` is a file relative to the study's folder, or the name of packaged claims."""
    if Path(source).suffix:
        return study_folder / source
    return bundled("configs") / "claims" / f"{source}.yaml"


def load_claims(path: Path, study_measures: Iterable[str] = ()) -> Claims:
    try:
        return Claims.model_validate(read_yaml(path), context=list(study_measures))
    except ValidationError as failure:
        raise InputError(f"{path}: {explain(failure)}") from None
