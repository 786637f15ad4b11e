import pytest

from made_up_results import settings_for, write_tables
from snpbench.evaluation.summary import write_summary
from snpbench.report.findings import Findings, where
from snpbench.report.page import _answer
from snpbench.report.verdicts import verdict_on
from snpbench.storage import read_json, write_json, write_tsv


def verdict(folder, settings, **how):
    findings = Findings(settings, write_tables(folder, settings, **how))
    return verdict_on(findings, findings.problems[0]).row()


def test_a_leak_is_put_down_to_shared_cpgs_and_wins_nothing(full):
    _, store = full
    row = store.table("verdicts").set_index("tissue").loc["CD4"]
    assert row.verdict == "no_winner"
    assert row.random_best > 0.5
    assert row.locus_share == 1
    assert "shared CpGs explain all of that" in row.text


def test_real_signal_is_named_with_its_gain(full):
    _, store = full
    rows = store.table("verdicts").query("tissue == 'Nerve_Tibial'")
    assert list(zip(rows.verdict, rows.encoder, strict=True)) == [("winner", "kmer")] * 2
    for row in rows.itertuples():
        assert f"a gain of {row.estimate - row.baseline:.2f}" in row.text
        assert "corrected for 6 cells" in row.text
    assert "Nerve_Tibial (simulated)" in (store.folder / "verdict.txt").read_text()


def test_the_locus_share_is_the_lookups_part_of_the_gain_over_chance(tmp_path):
    row = verdict(tmp_path, settings_for(), skill=lambda run: 0.999, size=(200, 2))
    assert row["locus_share"] == pytest.approx(row["random_anchor_mean"] / row["random_best"])
    assert f"explain {row['locus_share']:.0%} of that" in row["text"]


@pytest.mark.parametrize(
    ("splits", "absent", "outcome", "advice"),
    [
        (["chromosome"], {}, "too_small", "add chromosome_cv to splits"),
        (["grouped", "random"], {}, "no_chromosome_split", "Add chromosome_cv"),
        (["chromosome_cv"], {"constant": "missing"}, "incomplete", "baselines are missing"),
        (["chromosome_cv"], {"svm": "stale", "knn": "stale"}, "incomplete", "without only="),
        (["chromosome"], {"svm": "skipped", "knn": "skipped"}, "incomplete", "reason: made up"),
        (["chromosome_cv"], {"knn": "missing"}, "winner", "leaves out 2 missing or stale runs"),
        (["chromosome_cv"], {"knn": "skipped"}, "winner", "nothing of 2 skipped runs"),
        (["chromosome", "chromosome_cv"], {}, "winner", "not clearly better than"),
    ],
)
def test_what_limits_a_verdict_is_said(tmp_path, splits, absent, outcome, advice):
    row = verdict(
        tmp_path,
        settings_for(splits=splits),
        skill=lambda run: 0.8,
        status=lambda run: absent.get(run.model, "ok"),
    )
    assert row["verdict"] == outcome
    assert advice in row["text"]


def test_a_doubtful_winner_comes_with_its_cautions(tmp_path):
    settings = settings_for(
        {"liver": {"tasks": ["sign"]}},
        encoders=["gpn"],
        encoder_options={"gpn": {"weights": "random"}},
        views=["pair", "ref"],
        splits=["chromosome_cv"],
    )
    text = verdict(tmp_path, settings, skill=lambda run: 0.8)["text"]
    for caution in ("gpn (untrained)", "never sees the ALT allele", "look for a leak"):
        assert caution in text


@pytest.mark.parametrize("absent", [{"encoder": "none"}, {"model": "substitution"}])
def test_nothing_beats_baselines_that_the_grid_lacks(tmp_path, absent):
    settings = settings_for(splits=["chromosome_cv"])
    store = write_tables(tmp_path, settings, skill=lambda run: 0.8)
    metrics = store.table("metrics")
    write_tsv(store.table_path("metrics"), metrics.drop(where(metrics, **absent).index))
    write_summary(settings, tmp_path)
    assert not store.table("summary").beats_baseline.any()


def test_a_verdict_from_the_weaker_split_is_provisional(tmp_path):
    row = verdict(
        tmp_path,
        settings_for(splits=["chromosome_cv", "chromosome"]),
        status=lambda run: "missing" if run.split == "chromosome_cv" else "ok",
    )
    assert "leaves out 4 missing or stale runs" in row["text"]
    assert "get scores under chromosome_cv" in row["text"]


@pytest.mark.parametrize(
    ("skill", "said"), [(0.8, "could explain"), (-0.8, "no better than chance")]
)
def test_the_locus_is_not_blamed_without_evidence(tmp_path, skill, said):
    settings = settings_for(splits=["random"])
    assert said in verdict(tmp_path, settings, skill=lambda run: skill, size=(200, 3))["text"]


def test_the_first_sentence_labels_its_winner_and_counts_the_tests(tmp_path):
    settings = settings_for(
        {"liver": {}, "lung": {}},
        encoders=["gpn"],
        encoder_options={"gpn": {"weights": "random"}},
        splits=["chromosome_cv"],
    )
    store = write_tables(tmp_path, settings, skill=lambda run: 0.8 * (run.tissue == "liver"))
    findings = Findings(settings, store)
    verdicts = [verdict_on(findings, problem) for problem in findings.problems]
    assert _answer(findings, verdicts) == (
        "gpn (untrained) beats the baselines on unseen chromosomes in 1 of 2 tests."
    )
    verdicts[0].numbers["p_adjusted"] = 0.03
    assert "no win would survive" in _answer(findings, verdicts)


@pytest.mark.parametrize("passes_run", [0, 50])
def test_an_encoder_is_called_cheap_only_if_it_was_timed(tmp_path, passes_run):
    settings = settings_for(models=["svm"], splits=["chromosome_cv"])
    store = write_tables(tmp_path, settings, skill=lambda run: 0.8)
    findings = Findings(settings, store)
    best = verdict_on(findings, findings.problems[0]).numbers["encoder"]
    for path in tmp_path.glob("features/**/pair.json"):
        change = {"seconds": 1e6} if path.parent.name == best else {"passes_run": passes_run}
        write_json(path, read_json(path) | change)
    text = verdict_on(Findings(settings, store), findings.problems[0]).row()["text"]
    assert ("half the cost" in text) == bool(passes_run)
