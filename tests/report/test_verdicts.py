import pytest

from made_up_results import settings_for, write_tables
from snpbench.report.findings import Findings
from snpbench.report.verdicts import verdict_on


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
