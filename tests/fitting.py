"""Fitting a method or a chain in one call, with a learner or a bare scikit-learn estimator."""

from dataclasses import dataclass, replace

from pcc_bench.config.study import Config
from pcc_bench.data.table import Schema, Table
from pcc_bench.learners.c45 import C45Learner
from pcc_bench.learners.scikit.learner import SklearnLearner
from pcc_bench.methods.base import Build, Fitted
from pcc_bench.methods.catalog import method_class

C45 = C45Learner()


@dataclass(frozen=True)
class OnMatrix(Fitted):
    """It predicts a matrix of codes, as a fit with C4.5 does."""

    encoder: object = None

    def predict(self, X):
        return self.model.predict(self.encoder.transform(Table(self.encoder.schema, X)))


def as_learner(learner):
    return learner if hasattr(learner, "chain_builder") else SklearnLearner(learner)


def make_method(kind, options):
    return method_class(kind).checked(options)


def fit_method(kind, options, data, learner=C45, **build):
    method, build = make_method(kind, options), Build(**build)
    learner = method.learner(as_learner(learner)).seeded(build.seed)
    return _encoded(data, learner, lambda data: method.fit(data, learner, build))


def _encoded(data, learner, fit):
    if learner.form.coding == "codes":
        return fit(data)
    categories = tuple(tuple(map(str, range(n))) or None for n in data.n_values)
    table = Table(Schema(tuple(f"x{j}" for j in range(len(categories))), categories), data.X)
    encoder, data = replace(data, X=table).encoded(learner.form, keep_storage=True)
    return OnMatrix(**vars(fit(data)), encoder=encoder)


def fit_chain(data, learner, plan, workers=None):
    return as_learner(learner).fit_chain(data, plan, workers)


def variants(*methods, **keys):
    """Of a config with these entries under `methods`."""
    dataset = "generated-regression" if keys.get("task") == "regression" else "emotions"
    given = {"name": "test", "datasets": [dataset], "methods": list(methods)}
    return Config.checked(given | keys).variants()


def fit_entry(entry, data, *, fixed_cut=False, **keys):
    (variant,) = variants(entry, **keys)
    learner, build = variant.build_learner(0), Build(variant.k)
    return _encoded(
        data, learner, lambda data: variant.fit(data, learner, build, fixed_cut=fixed_cut)
    )
