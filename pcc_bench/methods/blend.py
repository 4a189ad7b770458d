"""The mean of several methods' scores."""

from typing import Annotated, Any

from pydantic import PlainSerializer

from pcc_bench.learners.base import Learner
from pcc_bench.learners.spec import LearnerSpec
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Fitted, Threshold
from pcc_bench.methods.chains import BRMethod
from pcc_bench.methods.ensemble import ECCMethod, Ensemble
from pcc_bench.methods.forest import ForestMethod
from pcc_bench.methods.parts import MethodOfParts
from pcc_bench.methods.recipe import Recipe

# They err in different ways. The slowest is first, so that two workers end together.
USUAL_MEMBERS = (
    Recipe(kind="forest", method=ForestMethod(trees=50)),
    Recipe(kind="ecc", method=ECCMethod()),
    Recipe(kind="br", method=BRMethod(), learner=LearnerSpec("linear", {})),
)


class BlendMethod(MethodOfParts):
    """It takes the table, which each member encodes in its own way."""

    title = "Blend"
    takes_learner = False
    uses_prepared_fold = False
    takes_unknown = True  # a member that does not will refuse

    of: Annotated[Any, PlainSerializer(lambda of: of and [each.resolved() for each in of])] = None
    threshold: Threshold = 0.5

    @property
    def recipes(self) -> list[Recipe]:
        return list(self.of or USUAL_MEMBERS)

    def learner(self, configured: Learner) -> Learner:
        return Learner()

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        def fit_member(member: Recipe) -> Fitted:
            return member.fit_table(data, Build(member.k, build.seed))

        members = self.build_parts(fit_member, self.recipes, build)
        return Fitted(Ensemble(members.model, False, self.threshold), members.ideal_s)

    def warm_up(self, data: TrainingSet, learner: Learner, k: int) -> None:
        for member in self.recipes:
            own = member.build_learner(0)
            member.warm_up(data.encoded(own.form)[1], own)
