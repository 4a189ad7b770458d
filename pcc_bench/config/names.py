"""Expand a config's methods into variants, and name them so that they can be told apart."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pcc_bench.config.methods import DEFAULT_TUNE_FOR, MethodEntry, Variant
from pcc_bench.errors import placed
from pcc_bench.learners.spec import DEFAULT_LEARNERS, LearnerSpec

_LONGEST_VALUE = 40


def named_variants(
    entries: Sequence[MethodEntry], k: tuple[int, ...], learner: LearnerSpec, train_share: float
) -> list[Variant]:
    """Where default names would clash, each gains what sets its method apart."""
    bases, swept = [], []
    for number, entry in enumerate(entries, 1):
        with placed(f"methods, entry {number}"):
            bases.append(entry.variant(learner, train_share))
            swept.append(entry.swept(bases[-1]))

    def expanded(at: int, name: str) -> list[Variant]:
        return [each for one in swept[at] for each in _for_each_k(one, name, entries[at].k or k)]

    names = [entry.name or _default_name(entry) for entry in entries]
    taken = [[each.name.casefold() for each in expanded(*pair)] for pair in enumerate(names)]
    uses = Counter(name for own in taken for name in own)
    traits = [_traits(base, learner) for base in bases]
    variants = []
    for at, name in enumerate(names):
        words = []
        if entries[at].name is None and any(uses[own] > 1 for own in taken[at]):
            rivals = [traits[i] for i, other in enumerate(taken) if set(other) & set(taken[at])]
            words = [word for word in traits[at] if not all(word in rival for rival in rivals)]
        variants += expanded(at, "-".join([name, *words]))
    return variants


def _default_name(entry: MethodEntry) -> str:
    if entry.learner and entry.learner.names_its_method:
        return f"{entry.method.name}-{entry.learner.class_path}"
    return entry.method.name


def _for_each_k(variant: Variant, name: str, counts: tuple[int, ...]) -> list[Variant]:
    """The first swept option runs along a figure's axis, and a second tells its curves apart."""
    swept = list((variant.sweep or {}).items())
    settings = [_setting(*each) for each in swept]
    family, curve = "-".join([name, *settings]), "-".join([name, *settings[1:]])
    point = dict(zip(("option", "value"), swept[0], strict=True)) if swept else {}
    endings = {k: f"-{k}" for k in counts} if variant.method.takes_k else {1: ""}
    return [
        replace(
            variant,
            name=family + ending,
            family=family,
            k=k,
            sweep={"family": curve + ending, **point} if swept else None,
        )
        for k, ending in endings.items()
    ]


def _traits(variant: Variant, configs_learner: LearnerSpec) -> list[str]:
    """A word for each way in which the variant departs from the defaults."""
    words, learner, default = [], variant.learner, DEFAULT_LEARNERS[variant.learner.task]
    if variant.method.takes_learner and learner != configs_learner:
        if learner.class_path != configs_learner.class_path:
            words.append(_short(learner.resolved()))
        usual = default.params if learner.class_path == default.class_path else {}
        words += [_setting(*item) for item in learner.params.items() if item not in usual.items()]
    options = variant.method.model_dump(by_alias=True, exclude_defaults=True)
    options |= options.pop("params", {})
    options.pop("learner_as", None)
    if "of" in options:
        options["of"] = [member["method"] for member in options["of"]]
    words += [_setting(option, value) for option, value in options.items()]
    words += ["tuned"] if variant.tune else []
    if variant.threshold is not None:
        is_clear = variant.threshold in ("pcut", "per_label")
        words.append(f"{'' if is_clear else 'threshold='}{variant.threshold}")
    words += ["at_least_one"] if variant.at_least_one else []
    words += [_setting("train_share", variant.train_share)] if variant.train_share != 1 else []
    aim = variant.tune_for.name
    return words + ([] if aim == DEFAULT_TUNE_FOR[learner.task] else [f"for-{aim}"])


def _setting(option: str, value: Any) -> str:
    return f"{option.rpartition('.')[2]}={_short(value)}"


def _short(value: Any) -> str:
    if isinstance(value, dict) and (path := value.get("class") or value.get("function")):
        return str(path).replace(":", ".").rpartition(".")[2]
    if isinstance(value, dict):
        text = ",".join(f"{key}:{_short(each)}" for key, each in value.items())
    elif isinstance(value, list):
        text = ",".join(map(_short, value))
    else:
        text = str(value).lower() if isinstance(value, bool) else str(value)
    return "_".join(text.split())[:_LONGEST_VALUE]
