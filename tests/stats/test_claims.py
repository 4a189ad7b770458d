import pytest

from pcc_bench.data.source import known_datasets
from pcc_bench.errors import InputError
from pcc_bench.report.tables.verdicts import verdict_summary
from pcc_bench.stats.claims import claims_path, load_claims
from tests.stats.studies import SIX, analysed, make_study, set_metric


@pytest.fixture
def papers_datasets(tmp_path):
    return load_claims(claims_path("paper", tmp_path)).datasets


@pytest.fixture
def study(tmp_path, papers_datasets):
    return make_study(tmp_path, papers_datasets, claims="paper")


def verdict(analysis, says):
    (found,) = (v for v in analysis.verdicts if says in v.claim.says)
    return found


def set_variation(study, metric, percents):
    """CC and BR score 0.5, and the four PCCs that many per cent more."""
    change = dict(zip(SIX[2:], percents, strict=True))
    set_metric(study, metric, lambda _, method: 0.5 * (1 + change.get(method, 0) / 100))


def test_the_claims_name_twenty_known_datasets(papers_datasets):
    assert len(set(papers_datasets) & set(known_datasets())) == 20


@pytest.mark.parametrize(
    ("cut", "outcome"),
    [(41.9, "does not hold"), (42, "holds"), (52, "holds"), (52.1, "does not hold")],
)
def test_a_tolerance_is_two_sided(study, cut, outcome):
    study.runs.loc[study.runs["method"] == "PCC-2", "build_s"] = 1.1 * (1 - cut / 100) - 0.1
    found = verdict(analysed(study), "PCC-2 cuts")
    assert (found.outcome, found.ours) == (outcome, f"by {cut:.1f}%")


def test_a_simulated_time_gives_a_projection_and_no_verdict(study):
    analysis = analysed(study)
    found = verdict(analysis, "PCC-4 cuts")
    assert (found.outcome, found.projection) == ("not measurable here", "by 66.7%")
    assert verdict(analysis, "Build times differ").outcome == "not measurable here"
    assert verdict(analysis, "nearly all").ours == "99.1%"


def test_twelve_cores_measure_every_claim_about_time(tmp_path, papers_datasets):
    analysis = analysed(make_study(tmp_path, papers_datasets, cores=12, claims="paper"))
    on_time = [v for v in analysis.verdicts if v.claim.topic == "Run time"]
    assert [(v.outcome, v.projection) for v in on_time] == [("holds", None)] * 8
    assert verdict(analysis, "Build times differ").ours == "p = 1.74e-16"


@pytest.mark.slow
def test_tests_run_over_the_papers_methods_and_settings_whatever_the_studys(study, tmp_path):
    set_metric(study, "macro_f1", lambda n, method: (n * SIX.index(method)) % 7)
    wider = make_study(tmp_path, study.runs["dataset"].unique(), (*SIX, "LP"), claims="paper")
    set_metric(wider, "macro_f1", lambda n, m: 99 if m == "LP" else (n * SIX.index(m)) % 7)
    says = "The methods differ in macro F"
    assert verdict(analysed(wider, alpha=0.9), says).ours == verdict(analysed(study), says).ours


def test_a_test_that_lacks_one_of_the_papers_methods_is_not_measurable(tmp_path):
    found = verdict(analysed(make_study(tmp_path, methods=SIX[1:], claims="paper")), "in Hamming")
    assert (found.outcome, found.ours) == ("not measurable here", "no results for BR")


def test_no_difference_does_not_hold_for_want_of_datasets(tmp_path):
    found = verdict(analysed(make_study(tmp_path, 2, claims="paper")), "No PCC differs")
    assert found.outcome == "not measurable here"


@pytest.mark.slow
def test_pairs_must_differ_in_the_papers_direction(study):
    def ranked(n, method):
        order = ["BR", "CC", "PCC-4", "PCC-8", "PCC-2", "PCC-12"]
        return -(order if n % 2 else [order[i] for i in (0, 4, 5, 3, 2, 1)]).index(method)

    set_metric(study, "macro_f1", ranked)
    found = verdict(analysed(study), "BR beats two")
    assert (found.outcome, found.ours) == ("does not hold", f"BR beats {', '.join(SIX[1:])}")
    set_metric(
        study, "macro_f1", lambda n, m: {"BR": 2, "PCC-2": 0, "PCC-12": 0}.get(m, 1) * (n < 13)
    )
    assert verdict(analysed(study), "BR beats two").outcome == "holds"
    study.runs["macro_f1"] *= -1
    assert verdict(analysed(study), "BR beats two").outcome == "does not hold"


@pytest.mark.parametrize(
    ("metric", "says", "holding", "failing"),
    [
        ("subset_accuracy", "falls as k", [-1, -2, -5, -8], [-1, -5, -2, -8]),
        ("subset_accuracy", "lower at k = 12", [0, 0, 0, -6], [0, 0, 0, -12]),
        ("hamming_loss", "Hamming loss is better", [-1, -1, -1, -1], [-1, -1, -1, 1]),
        ("micro_f1", "Micro F has a median", [1, -1, 0, 0], [1, -1, 0, 1.5]),
        ("micro_f1", "Micro F is mostly", [1, 1, -1, 1], [1, 0, -1, 1]),
        ("example_f1", "at low k", [1, 1, 1, -1], [1, 1, 1, 1]),
    ],
)
def test_rules_on_variations(study, metric, says, holding, failing):
    for percents, outcome in [(holding, "holds"), (failing, "does not hold")]:
        set_variation(study, metric, percents)
        assert verdict(analysed(study), says).outcome == outcome


def test_a_verdict_that_changes_with_the_convention_for_f_is_named(study):
    study.runs["example_f1_zero"] = study.runs["example_f1"]
    for metric in ("macro_f1", "macro_f1_zero"):
        set_variation(study, metric, [0.5] * 4)
    assert verdict_summary(analysed(study))[-1].endswith("changes no verdict.")
    set_variation(study, "macro_f1_zero", [-0.5] * 4)
    assert (
        "“Macro F is mostly better on average” (does not hold)"
        in (verdict_summary(analysed(study))[-1])
    )


def test_the_summary_says_which_datasets_a_verdict_lacks(tmp_path, papers_datasets):
    study = make_study(tmp_path, papers_datasets[:-1], claims="paper")
    study.runs.loc[study.runs["dataset"] == "cal500", "subset_accuracy"] = 0.0
    summary = " ".join(verdict_summary(analysed(study)))
    assert "verdicts rest on 19 datasets, fewer than the paper's 20 (without mediamill)" in summary
    assert "k = 12” rest on 18 datasets, fewer than the paper's 20 (without cal500," in summary


def test_verdicts_on_generated_data_say_so(tmp_path):
    study = make_study(tmp_path, ["generated-a", "generated-b", "digits"], claims="paper")
    assert "3 datasets (2 generated), none of them among" in verdict_summary(analysed(study))[1]


def test_a_users_claims_is_found_from_the_study_folder(tmp_path):
    study = make_study(tmp_path, claims="mine.yaml")
    assert "mine.yaml is missing" in analysed(study).notes[-1]
    text = claims_path("paper", tmp_path).read_text(encoding="utf-8")
    (tmp_path / "mine.yaml").write_text(text.replace("value: 98", "value: 50"), encoding="utf-8")
    assert verdict(analysed(study), "nearly all").outcome == "does not hold"
    (tmp_path / "mine.yaml").write_text(text.replace("tolerance: 2", "tolerence: 2"), "utf-8")
    with pytest.raises(InputError, match=r'mine.yaml: claims, entry 1.*did you mean "tolerance"'):
        analysed(study)


def test_a_verdict_from_fewer_seeds_or_folds_is_provisional(study):
    analysis = analysed(study)
    reasons = "2 seeds of the protocol's 10", "2 folds of the protocol's 5"
    assert verdict(analysis, "No PCC differs").provisional == reasons
    assert verdict(analysis, "PCC-4 cuts").provisional == ()  # it has no verdict


@pytest.fixture
def by_protocol(tmp_path):
    text = claims_path("paper", tmp_path).read_text(encoding="utf-8")
    text = text.replace("folds: 5", "folds: 2").replace("seeds: 10", "seeds: 2")
    (tmp_path / "mine.yaml").write_text(text, encoding="utf-8")
    return make_study(tmp_path, 8, cores=12, claims="mine.yaml")


def provisional(study):
    return [v.claim.says for v in analysed(study).verdicts if v.provisional]


@pytest.mark.slow
def test_a_busy_machine_makes_the_verdicts_on_time_provisional(by_protocol):
    assert provisional(by_protocol) == []
    by_protocol.runs["build_s"] *= 2
    on_time = [v.claim.says for v in analysed(by_protocol).verdicts if v.claim.topic == "Run time"]
    assert provisional(by_protocol) == on_time


def test_hyperthreads_make_the_verdicts_on_those_times_provisional(by_protocol):
    by_protocol.info["machine"] = by_protocol.info["machine"] | {"physical_cores": 8}
    assert [says[:11] for says in provisional(by_protocol)] == [
        "PCC-12 cuts", "Total times", "Build times", "PCC is fast",
    ]  # fmt: skip
    comparisons = analysed(by_protocol).comparisons
    assert comparisons["build_s"].scores.notes[-1].endswith("workers shared cores: PCC-12.")
    assert comparisons["ideal_build_s"].scores.notes == ()


def test_a_verdict_has_its_largest_effect_and_the_datasets_that_hold_it(study):
    for metric in study.info["measures"]:
        set_metric(study, metric, lambda _, method: 0.9 if method == "BR" else 0.5)
    loss = {1: 0.2, 2: 0.1, 3: 0.06, 4: 0.04}
    set_metric(study, "subset_accuracy", lambda n, m: 0.5 - loss.get(n, 0) * (m == "PCC-8"))
    size = verdict(analysed(study), "No PCC differs").size
    assert (size.scores.key, size.effect.method) == ("subset_accuracy", "PCC-8")
    assert (size.effect.difference.mean, size.share) == pytest.approx((-0.02, 0.9))
    assert size.datasets == ["cal500", "emotions", "birds"]
