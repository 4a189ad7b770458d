"""Fitting a method or a chain in one call, with a learner or a bare scikit-learn estimator."""

from pcc_bench.chain.trainer import train_chain
from pcc_bench.config.study import Config
from pcc_bench.learners.c45 import C45Learner
from pcc_bench.learners.sklearn_learner import SklearnLearner
from pcc_bench.methods.base import Build
from pcc_bench.methods.catalog import method_class

C45 = C45Learner()


def as_learner(learner):
    return learner if hasattr(learner, "chain_builder") else SklearnLearner(learner)


def make_method(kind, options):
    return method_class(kind).checked(options)


def fit_method(kind, options, data, learner=C45, **build):
    method, build = make_method(kind, options), Build(**build)
    return method.fit(data, method.learner(as_learner(learner)).seeded(build.seed), build)


def fit_chain(data, learner, plan, workers=None):
    return train_chain(as_learner(learner).chain_builder(data), plan, workers)


def variants(*methods, **keys):
    """Of a config with these entries under `methods`."""
    dataset = "generated-regression" if keys.get("task") == "regression" else "emotions"
    given = {"name": "test", "datasets": [dataset], "methods": list(methods)}
    return Config.checked(given | keys).variants()


def fit_entry(entry, data, *, fixed_cut=False, **keys):
    (variant,) = variants(entry, **keys)
    return variant.fit(data, variant.build_learner(0), Build(variant.k), fixed_cut=fixed_cut)
