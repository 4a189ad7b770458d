"""HOMER: a hierarchy of small multi-label problems (Tsoumakas, Katakis and Vlahavas 2008)."""

import bisect
import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy import sparse

from pcc_bench.arrays import Bits, Floats, Ints, Matrix, Prediction
from pcc_bench.chain.model import Chain
from pcc_bench.chain.plan import Plan
from pcc_bench.learners.base import Learner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Fitted, Method, timed
from pcc_bench.validation import Whole

_MAX_ROUNDS = 20  # the balance can keep the clusters from settling


@dataclass(frozen=True)
class Homer:
    """A node of the hierarchy. It numbers its own labels from 0."""

    groups: list[Ints]
    router: Chain  # BR: does a row have any label of each group?
    children: list["Homer | None"]  # None for one label, or for labels that no row has

    def predict(self, X: Matrix) -> Prediction:
        """A label's score is the lowest confidence on the way to it, as far as the row gets."""
        routes = self.router.predict(X)
        group_of = _group_of_each_label(self.groups)
        labels, scores = routes.labels[:, group_of], routes.scores[:, group_of]
        for group, child, enters in zip(self.groups, self.children, routes.labels.T, strict=True):
            if child is not None and enters.any():
                rows = np.flatnonzero(enters)
                below, cells = child.predict(X[rows]), np.ix_(rows, group)
                labels[cells], scores[cells] = below.labels, np.minimum(scores[cells], below.scores)
        return Prediction(labels, scores)


class HomerMethod(Method):
    title = "HOMER"

    clusters: Annotated[Whole, Field(ge=2)] = 3

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        return timed(_fit_node, data, learner, self.clusters, np.random.RandomState(build.seed))


def _fit_node(
    data: TrainingSet, learner: Learner, n_clusters: int, generator: np.random.RandomState
) -> Homer:
    groups = balanced_k_means(data.Y, n_clusters, generator, data.weights)
    routes = data.with_labels(np.column_stack([data.Y[:, group].max(axis=1) for group in groups]))
    router = learner.fit_chain(routes, Plan.independent(len(groups)))
    children: list[Homer | None] = []
    for group, enters in zip(groups, routes.Y.T, strict=True):
        if len(group) > 1 and enters.any():
            below = data.with_labels(data.Y[:, group]).take(np.flatnonzero(enters))
            children.append(_fit_node(below, learner, n_clusters, generator))
        else:
            children.append(None)
    return Homer(groups, router, children)


def balanced_k_means(
    Y: Bits, n_clusters: int, generator: np.random.RandomState, weights: Floats | None = None
) -> list[Ints]:
    """Group the columns of `Y` by Euclidean distance, with at most ⌈q / k⌉ in a group."""
    n_labels = Y.shape[1]
    if n_labels <= n_clusters:
        return list(np.arange(n_labels)[:, None])
    by_row = sparse.csr_array(Y, dtype=float)
    by_label = by_row.T.tocsr() if weights is None else (by_row.T * weights).tocsr()
    clusters = [[label] for label in generator.choice(n_labels, n_clusters, replace=False).tolist()]
    centres = clusters
    for _ in range(_MAX_ROUNDS):
        distances = np.column_stack([_distances(by_row, by_label, centre) for centre in centres])
        previous, clusters = clusters, _assign(distances, math.ceil(n_labels / n_clusters))
        if clusters == previous:
            break
        centres = [cluster or centre for cluster, centre in zip(clusters, centres, strict=True)]
    return [np.array(cluster) for cluster in clusters if cluster]


def _distances(by_row: Matrix, by_label: Matrix, members: list[int]) -> Floats:
    """Squared, from each label to the mean of `members`. Whole numbers sum alike everywhere."""
    is_member = np.bincount(members, minlength=by_row.shape[1])
    shared = by_label @ (by_row @ is_member)  # how often each label occurs with a member
    within = shared[members].sum() / len(members) ** 2
    return np.asarray(by_label.sum(axis=1) - 2 * (shared / len(members)) + within)


def _assign(distances: Floats, capacity: int) -> list[list[int]]:
    """Each label joins its nearest cluster; a full one passes its farthest label on."""
    queues: list[list[tuple[float, int]]] = [[] for _ in distances.T]
    for label in range(len(distances)):
        while True:
            nearest = int(distances[label].argmin())
            bisect.insort(queues[nearest], (distances[label, nearest], label))
            if len(queues[nearest]) <= capacity:
                break
            _, label = queues[nearest].pop()
            distances[label, nearest] = math.inf
    return [sorted(label for _, label in queue) for queue in queues]


def _group_of_each_label(groups: list[Ints]) -> Ints:
    numbers = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    return numbers[np.concatenate(groups).argsort()]
