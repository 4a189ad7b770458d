"""What an estimator's `fit` adds to a study's build, on the data with most nominal columns."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from scipy import sparse

from benchmarks.cases import Settings, fit_chain
from benchmarks.tables import Target, duration, print_section
from benchmarks.timing import median_seconds
from pcc_bench.chain.plan import Plan, seeded_order
from pcc_bench.data.dataset import Dataset, Source
from pcc_bench.data.source import load
from pcc_bench.estimators.chains import ClassifierChain
from pcc_bench.estimators.columns import Categorical
from pcc_bench.learners.c45 import C45Learner
from pcc_bench.learners.training_set import TrainingSet

_BUDGET_S = 1.0
_MANY_NOMINAL = 1000
_STUDY, _FRAME = "Study", "DataFrame"

_METHOD = """
    CC on all rows of each dataset with 1,000 nominal columns or more, as the median of alternating
    rounds. The study's time is preparing and building; the others are `ClassifierChain.fit`, given
    X in that form. The DataFrame has a categorical column for each nominal one.
"""


def _fits(data: Dataset) -> dict[str, Callable[[], object]]:
    plan, X = Plan(seeded_order(data.Y.shape[1], seed=0)), sparse.csr_matrix(data.X)
    nominal = data.categorical_features
    frame = pd.DataFrame(X.toarray()).astype(dict.fromkeys(nominal, "category"))
    fits: dict[str, Callable[[], object]] = {
        _STUDY: lambda: fit_chain(TrainingSet(data.X, data.Y, data.n_values), C45Learner(), plan),
        "Dataset": partial(ClassifierChain(random_state=0).fit, data),
    }
    forms: dict[str, Categorical] = {"mask": data.n_values > 0, "mapping": nominal}
    for storage, cells in {"Sparse": X, "Dense": X.toarray()}.items():
        for form, named in forms.items():
            chain = ClassifierChain(categorical_features=named, random_state=0)
            fits[f"{storage}, {form}"] = partial(chain.fit, cells, data.Y)
    return fits | {_FRAME: partial(ClassifierChain(random_state=0).fit, frame, data.Y)}


def _times(data: Dataset, effort: float) -> dict[str, float]:
    fits = _fits(data)
    fits["Dataset"]()  # loads the kernels
    return dict(zip(fits, median_seconds([*fits.values()], _BUDGET_S * effort), strict=True))


def run(settings: Settings) -> list[Target]:
    datasets = (load(Source(name)) for name in settings.real_datasets)
    times = {
        data.name: _times(data, settings.effort)
        for data in datasets
        if len(data.categorical_features) >= _MANY_NOMINAL
    }
    if not times:
        return []
    rows = [
        {"Name": name} | {form: duration(seconds) for form, seconds in by_form.items()}
        for name, by_form in times.items()
    ]
    print_section("The Python API", _METHOD, rows)
    added = {
        f"{name} ({form.lower()})": seconds - by_form[_STUDY]
        for name, by_form in times.items()
        for form, seconds in by_form.items()
    }
    worst = max(added, key=added.__getitem__)
    what = "Time that an estimator's `fit` adds to the build, at most"
    return [Target(what, "", f"{duration(added[worst])} on {worst}", None)]
