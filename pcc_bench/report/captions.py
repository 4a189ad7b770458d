"""The sentences under a table or figure of one measure."""

from collections.abc import Collection

from pcc_bench.stats.analysis import Analysis, Comparison
from pcc_bench.stats.ranking import Ranking
from pcc_bench.stats.scores import Scores
from pcc_bench.stats.settings import POSTHOC_TITLES
from pcc_bench.stats.wording import by_reason, p_value, paragraph
from pcc_bench.text import counted

RANKS_LAST = "A DNF ranks last."
TIME_LIMIT_REMARK = "A time limit favours fast methods."
RESAMPLED_TEST = "corrected resampled t-test (Nadeau and Bengio)"

_STATISTICS = {"conover": "Conover test", "wilcoxon-holm": "Wilcoxon test"}
_TIMINGS = {
    "measured": "Measured wall times, preparation included.",
    "ideal": "Projected times, preparation included: from the base models' CPU times, "
    "with no overhead in them.",
}


def caption(
    c: Comparison, *sentences: str, dnf: str = RANKS_LAST, datasets: Collection[str] | None = None
) -> str:
    """For a figure: the sentences, between all that it rests on and all that it leaves out."""
    lacks = describe_dnf(c.scores, dnf), *describe_left_out(c.scores)
    return paragraph(describe_basis(c, datasets), *sentences, *lacks)


def describe_basis(c: Comparison, datasets: Collection[str] | None = None) -> str:
    """The number of datasets, and the kind of time or the measure's convention."""
    basis = c.analysis.basis(c.scores.means.index if datasets is None else datasets)
    kind = _TIMINGS[c.scores.timing] if c.scores.timing else describe_convention(c.analysis)
    return paragraph(f"{basis}.", kind)


def describe_cell(c: Comparison) -> str:
    rank = "" if c.settings.no_ranks else ", with the rank in brackets"
    if c.scores.deviations is None:
        return f"Score{rank}." if rank else ""
    spread = "" if c.settings.no_deviations else " ± standard deviation"
    return f"Mean{spread} over splits and seeds{rank}."


def describe_convention(analysis: Analysis) -> str:
    whose = "Mulan" if analysis.convention == "mulan" else "scikit-learn"
    return f"Measures follow {whose}'s convention." if analysis.convention else ""


def option_name(option: str) -> str:
    """For instance, `C` for learner.C."""
    name = option.rpartition(".")[2].rpartition("__")[2]
    return "share of training rows" if name == "train_share" else name.replace("_", " ")


def describe_test(ranking: Ranking) -> str:
    """Friedman's result, the post-hoc test and α, in one sentence."""
    alpha, posthoc = f"α = {ranking.alpha:g}", f"{POSTHOC_TITLES[ranking.posthoc]} post-hoc test"
    pairs = f"pairs with {ranking.control}" if ranking.control else "pairs"
    if ranking.control:
        statistic = _STATISTICS.get(ranking.posthoc, "z test of mean ranks")
        posthoc = f"{statistic} with Holm's adjustment"
    if ranking.n_resamples:
        return (
            f"The {RESAMPLED_TEST} on {ranking.n_resamples} test sets, each averaged over its "
            f"seeds, with Holm's adjustment for all {pairs}, at {alpha}."
        )
    if ranking.friedman is None:
        return f"Not tested: {ranking.caveat}."
    decision = f"does not reject at {alpha}, so the {posthoc} calls no pair different"
    if ranking.rejects:
        decision = f"rejects at {alpha}; {pairs} by the {posthoc}"
    result = f"Friedman χ² = {ranking.friedman.chi2:.2f}, p = {p_value(ranking.friedman.p)}"
    return f"{result}: {decision}." + (f" There are {ranking.caveat}." if ranking.caveat else "")


def describe_variation(scores: Scores, baseline: str) -> str:
    is_turned = scores.lower_is_better and not scores.timing
    change = f"{baseline} − method" if is_turned else f"method − {baseline}"
    scale = f"|{baseline}|" if (scores.means[baseline] < 0).any() else baseline
    zeros = ", ".join(scores.means.index[scores.means[baseline] == 0])
    return paragraph(
        f"Variation is ({change}) / {scale}; negative is {'faster' if scores.timing else 'worse'}.",
        f"No variation where {baseline} scores 0: {zeros}." if zeros else "",
    )


def describe_dnf(scores: Scores, consequence: str) -> str:
    counts = scores.means.isna().sum()
    listed = [f"{method} on {counted(n, 'dataset')}" for method, n in counts[counts > 0].items()]
    return f"Did not finish (DNF): {', '.join(listed)}. {consequence}" if listed else ""


def describe_left_out(scores: Scores) -> list[str]:
    left_out = [f"Left out: {by_reason(scores.left_out)}."] if scores.left_out else []
    return [*left_out, *scores.notes]
