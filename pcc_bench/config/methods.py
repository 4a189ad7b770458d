"""The `learner:` of a config and the entries under `methods:`."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field, PlainValidator

from pcc_bench.config.fields import Name, WorkerCounts
from pcc_bench.errors import InputError
from pcc_bench.learners.spec import DEFAULT_LEARNER, LearnerSpec, checked_spec
from pcc_bench.methods.base import Method
from pcc_bench.methods.catalog import METHODS, method_class
from pcc_bench.validation import Parameters, Section, one_of, plain_keys


class _LearnerEntry(Section):
    class_path: Name = Field(DEFAULT_LEARNER.class_path, alias="class")
    params: Parameters = Field(default_factory=dict)


def _parse_learner(value: Any) -> LearnerSpec:
    entry = _LearnerEntry.model_validate({"class": value} if isinstance(value, str) else value)
    return checked_spec(entry.class_path, entry.params)


LearnerField = Annotated[LearnerSpec, PlainValidator(_parse_learner)]


@dataclass(frozen=True)
class Variant:
    """A method at one k: one column of the results. k is 1 where the method takes none."""

    name: str
    family: str  # the name without its k
    kind: str  # the method's name in the catalog
    k: int
    method: Method
    learner: LearnerSpec

    def resolved(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "method": self.kind,
            "k": self.k,
            "options": self.method.options,
            "learner": self.learner.resolved(),
        }


class MethodEntry(Section):
    """`learner` and `k`, where given, override the config's."""

    kind: str
    method: Annotated[Method, PlainValidator(lambda method: method)]
    name: Name
    learner: LearnerField | None = None
    k: WorkerCounts | None = None

    def variants(self, k: tuple[int, ...], learner: LearnerSpec) -> list[Variant]:
        learner = (self.learner or learner) if self.method.takes_learner else DEFAULT_LEARNER
        names = {f"{self.name}-{n}": n for n in self.k or k}
        return [
            Variant(name, self.name, self.kind, n, self.method, learner)
            for name, n in (names if self.method.takes_k else {self.name: 1}).items()
        ]


def parse_method(value: Any) -> MethodEntry:
    """From a short name, or a mapping of `method`, `name`, `learner`, `k` and its options."""
    given = plain_keys(value) if isinstance(value, dict) else {"method": value}
    if "method" not in given and "class" not in given:
        raise InputError('"method" is missing; write, for instance, {method: cc, chain_on: truth}.')
    kind = one_of("method", given.pop("method", "custom"), METHODS)
    own = {key: given.pop(key) for key in ("name", "learner", "k") if key in given}
    method = method_class(kind).model_validate(given)
    if "k" in own and not method.takes_k:
        raise InputError(f'{method.name} runs on one worker here; remove "k".')
    if "learner" in own and not method.takes_learner:
        raise InputError(f'{method.name} takes no "learner"; remove it, or put it under "params".')
    return MethodEntry.model_validate({"kind": kind, "method": method, "name": method.name} | own)
