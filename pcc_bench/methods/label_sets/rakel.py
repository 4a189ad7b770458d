"""Random k-labelsets (Tsoumakas, Katakis and Vlahavas 2011)."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import model_validator

from pcc_bench.arrays import Matrix, Prediction
from pcc_bench.errors import InputError
from pcc_bench.learners.base import Learner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Fitted, Size, Threshold, timed
from pcc_bench.methods.label_sets.powerset import Powerset, fit_powerset
from pcc_bench.methods.parts import MethodOfParts

Subset = tuple[int, ...]


@dataclass(frozen=True)
class Rakel:
    subsets: list[Subset]
    members: list[Powerset]
    n_labels: int
    threshold: float
    inclusive: bool = False

    def predict(self, X: Matrix) -> Prediction:
        """A label's score is its share of the votes of the members that know it."""
        votes, voters = np.zeros((X.shape[0], self.n_labels)), np.zeros(self.n_labels)
        for subset, member in zip(self.subsets, self.members, strict=True):
            votes[:, subset] += member.predict_labels(X)
            voters[list(subset)] += 1
        scores = votes / np.maximum(voters, 1)
        passes = scores >= self.threshold if self.inclusive else scores > self.threshold
        return Prediction(passes.astype(np.uint8), scores)


class RakelMethod(MethodOfParts):
    title = "RAkEL"
    many_classes = True

    set_size: Size = 3
    sets: Size | None = None  # None: twice the number of labels
    disjoint: bool = False
    threshold: Threshold = 0.5
    inclusive: bool = False  # whether a score equal to the threshold is enough

    @property
    def name(self) -> str:
        return "RAkELd" if self.disjoint else self.title

    def revision(self, learner: Learner) -> int:
        return 0 if self.disjoint else 1

    def most_classes(self, data: TrainingSet) -> int:
        return 1 << min(self.set_size, data.Y.shape[1])

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        n_labels = data.Y.shape[1]
        subsets = self.draw_subsets(n_labels, build.seed)

        def fit_member(subset: Subset) -> Fitted:
            return timed(fit_powerset, data, data.Y[:, subset], learner)

        members = self.build_parts(fit_member, subsets, build)
        model = Rakel(subsets, members.model, n_labels, self.threshold, self.inclusive)
        is_raised = self.sets is not None and len(subsets) > self.sets
        return replace(members, model=model, chosen={"sets": len(subsets)} if is_raised else {})

    def draw_subsets(self, n_labels: int, seed: int) -> list[Subset]:
        """No subset is drawn twice and every label is in one, whatever number was asked for."""
        generator, size = np.random.RandomState(seed), min(self.set_size, n_labels)
        if self.disjoint:
            shuffled = generator.permutation(n_labels).tolist()
            return [tuple(sorted(shuffled[at : at + size])) for at in range(0, n_labels, size)]
        wanted = max(self.sets or 2 * n_labels, math.ceil(n_labels / size))
        wanted = min(wanted, math.comb(n_labels, size))
        subsets: set[Subset] = set()
        while len(subsets) < wanted:
            subsets.add(tuple(sorted(generator.choice(n_labels, size, replace=False).tolist())))
        return _covering(sorted(subsets), n_labels, generator)

    @model_validator(mode="after")
    def _disjoint_sets_are_not_counted(self) -> Self:
        if self.disjoint and self.sets is not None:
            raise InputError("disjoint sets are as many as set_size makes them; leave sets out.")
        return self


def _covering(
    subsets: list[Subset], n_labels: int, generator: np.random.RandomState
) -> list[Subset]:
    """Each label that is in no subset takes a place of one that is in the most."""
    places = np.array(subsets)
    counts = np.bincount(places.ravel(), minlength=n_labels)
    for label in np.flatnonzero(counts == 0):
        place = generator.choice(np.flatnonzero(counts[places] == counts.max()))
        counts[places.flat[place]] -= 1
        places.flat[place], counts[label] = label, 1
    return sorted(tuple(sorted(subset)) for subset in places.tolist())
