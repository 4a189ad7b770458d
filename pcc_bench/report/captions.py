"""The sentences under a table or figure of one measure."""

from collections.abc import Collection

from pcc_bench.stats import wording
from pcc_bench.stats.analysis import Analysis
from pcc_bench.stats.scores import Scores
from pcc_bench.stats.settings import POSTHOC_TITLES
from pcc_bench.stats.significance.ranking import Ranking
from pcc_bench.text import counted

TIME_LIMIT_REMARK = "A time limit favours fast methods."
RESAMPLED_TEST = "corrected resampled t-test (Nadeau and Bengio)"

_STATISTICS = {"conover": "Conover test", "wilcoxon-holm": "Wilcoxon test"}
_TIMINGS = {
    "measured": "Measured wall times, preparation included.",
    "ideal": "Projected times, preparation included: from the base models' CPU times, "
    "with no overhead in them.",
}


def describe_basis(
    analysis: Analysis, scores: Scores, datasets: Collection[str] | None = None
) -> str:
    """The number of datasets, and the kind of time or the measure's convention."""
    kind = _TIMINGS[scores.timing] if scores.timing else describe_convention(analysis)
    return f"{analysis.basis(scores.means.index if datasets is None else datasets)}. {kind}".strip()


def describe_cell(analysis: Analysis, scores: Scores) -> str:
    rank = "" if analysis.settings.no_ranks else ", with the rank in brackets"
    if scores.deviations is None:
        return f"Score{rank}." if rank else ""
    spread = "" if analysis.settings.no_deviations else " ± standard deviation"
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
    result = f"Friedman χ² = {ranking.friedman.chi2:.2f}, p = {wording.p_value(ranking.friedman.p)}"
    return f"{result}: {decision}." + (f" There are {ranking.caveat}." if ranking.caveat else "")


def describe_variation(scores: Scores, baseline: str) -> str:
    if scores.timing:
        return f"Variation is (method − {baseline}) / {baseline}; negative is faster."
    change = f"{baseline} − method" if scores.lower_is_better else f"method − {baseline}"
    scale = f"|{baseline}|" if (scores.means[baseline] < 0).any() else baseline
    return f"Variation is ({change}) / {scale}; negative is worse."


def describe_undefined(scores: Scores, baseline: str) -> str:
    names = ", ".join(scores.means.index[scores.means[baseline] == 0])
    return f"No variation where {baseline} scores 0: {names}." if names else ""


def describe_dnf(scores: Scores, consequence: str = "A DNF ranks last.") -> str:
    counts = scores.means.isna().sum()
    listed = [f"{method} on {counted(n, 'dataset')}" for method, n in counts[counts > 0].items()]
    return f"Did not finish (DNF): {', '.join(listed)}. {consequence}" if listed else ""


def describe_left_out(scores: Scores) -> list[str]:
    left_out = [f"Left out: {wording.by_reason(scores.left_out)}."] if scores.left_out else []
    return [*left_out, *scores.notes]
