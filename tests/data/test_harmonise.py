"""Alleles, anchors, filters and the ledger."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from snpbench.config.settings import Settings
from snpbench.config.tissues import COLUMN_NAMES, Dataset, SplitOptions
from snpbench.data import columns
from snpbench.data.dataset import write_dataset
from snpbench.data.ledger import REASONS
from snpbench.data.rows import load_rows, rows_digest
from snpbench.errors import UserError

seeded = settings(
    derandomize=True,
    database=None,
    max_examples=20,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def plus(table, *rows):
    return pd.concat([table, pd.DataFrame(rows)], ignore_index=True)


def restated(lab, table, seed):
    """Swaps, row order, contig names and letter case, all at random."""
    rng = np.random.default_rng(seed)
    table = lab.swap(table, rng.random(len(table)) < rng.random())
    table["chrom"] = [rng.choice(["chr", "", "Chr", "CHR"]) + name[3:] for name in table["chrom"]]
    for name in ("ref", "alt"):
        table[name] = table[name].mask(rng.random(len(table)) < 0.5, table[name].str.lower())
    return table.sample(frac=1, random_state=rng)


@seeded
@given(st.integers(0, 2**32), st.booleans(), st.booleans(), st.none() | st.integers(1, 60))
def test_any_restatement_gives_the_same_dataset(lab, seed, lead, balance, max_rows):
    world = lab.world
    table = plus(
        lab.table,
        lab.table.iloc[0].to_dict(),
        lab.table.iloc[1].to_dict() | {"slope": 9.0},
        world.row("chr1", 20_007) | {"alt": "AT"},
        world.row("chrX", 20_007),
    )
    filters = {"lead_per_anchor": lead, "balance_signs": balance, "max_rows": max_rows}
    options = {"lengths": [801, 2001], "filters": filters}
    clean, messy = (lab.build(rows, **options) for rows in (table, restated(lab, table, seed)))
    pd.testing.assert_frame_equal(messy.variants, clean.variants, check_exact=True)
    assert lab.dropped(messy) == lab.dropped(clean)
    assert sum(lab.dropped(messy).values()) + len(messy.variants) == len(table)


@seeded
@given(st.integers(0, 2**32), st.integers(0, 1500))
def test_a_window_holds_ref_at_the_variants_offset(lab, seed, reach):
    length = 2 * (reach + 50) + 1
    variants = lab.build(restated(lab, lab.table, seed), lengths=length).variants
    near = (lab.table["pos"] - lab.table["anchor_pos"]).abs() <= length // 2
    assert variants[list(lab.table)].to_numpy().tolist() == lab.table[near].to_numpy().tolist()
    for row in variants.itertuples():
        whole = lab.world.sequences[row.chrom]
        mutated = whole[: row.pos - 1] + row.alt + whole[row.pos :]
        alt = mutated[row.anchor_pos - 1 - length // 2 :][:length]
        ref = lab.world.genome.window(row.chrom, row.anchor_pos, length)
        differing = np.flatnonzero(
            np.frombuffer(ref.encode(), "S1") != np.frombuffer(alt.encode(), "S1")
        )
        assert differing.tolist() == [row.pos - row.anchor_pos + length // 2]
        assert ref[differing[0]] == row.ref


def test_swapping_alleles_negates_the_slope_and_mirrors_the_frequency(lab):
    which = lab.table.index % 3 == 0
    built = lab.build(lab.swap(lab.table, which).assign(af=np.where(which, 0.8, 0.2)))
    lab.assert_truth(built)
    assert built.record["swapped"] == 18
    assert set(built.variants["af"]) == {0.2}


def test_the_slope_follows_an_effect_allele_column(lab):
    which = lab.table.index % 2 == 0
    stated = lab.swap(lab.table, which)
    table = lab.table.assign(EA=stated["alt"], slope=stated["slope"], eaf=np.where(which, 0.9, 0.1))
    table.loc[1, "EA"] = "N"
    built = lab.build(table)
    lab.assert_truth(built, lab.table.index != 1)
    assert lab.dropped(built) == {"unknown_effect_allele": 1}
    assert set(built.variants["af"]) == {0.1}


def test_each_bad_row_is_counted_under_its_own_reason(lab):
    row = lab.world.row
    good = row("chr1", 20_010)
    neither = sorted(set("ACGT") - {good["ref"]})
    bad = {
        "missing_qval": good | {"qval": None},
        "qval_above_max": good | {"qval": 0.051},
        "missing_pval": good | {"pval": None},
        "pval_above_max": good | {"pval": 0.02},
        "missing_slope": good | {"slope": "#N/A"},
        "infinite_slope": good | {"slope": "-Inf"},
        "slope_below_min": good | {"slope": -0.05},
        "outside_window": row("chr1", 21_001),
        "missing_position": good | {"pos": None},
        "missing_allele": good | {"alt": "NA"},
        "not_a_snp": good | {"alt": "AT"},
        "unknown_contig": good | {"chrom": "chrUn"},
        "chromosome_excluded": row("chrX", 20_010),
        "position_past_end": good | {"pos": 110_001, "anchor_pos": 110_000},
        "unknown_anchor": good | {"anchor_pos": None},
        "anchor_on_other_chromosome": good | {"gene_chr": "2"},
        "anchor_past_end": row("chr1", 110_000, anchor_pos=110_001),
        "in_excluded_region": row("chr2", 20_011),
        "genome_base_is_n": row("chr1", 500, anchor_pos=600) | {"ref": "C"},
        "allele_mismatch": good | {"ref": neither[0], "alt": neither[1]},
        "exact_duplicate": lab.table.iloc[0].to_dict(),
    }
    twins = [row("chr3", 20_020), row("chr3", 20_020, slope=0.6)]
    twins += [row("chr3", 20_030, "H"), row("chr3", 20_031, "H", 20_005)]
    rows = [*lab.table.to_dict("records"), *bad.values(), *twins]
    table = pd.DataFrame({"qval": 0.05, "pval": 0.01, "gene_chr": r["chrom"]} | r for r in rows)
    regions = lab.write("2\t20010\t20011\nchr2\t20050\t20060\nchr2\t20040\t20049\n", "bad.bed")
    filters = {"max_pval": 0.01, "min_abs_slope": 0.05, "exclude_regions": regions}
    built = lab.build(table, filters=filters)
    lab.assert_truth(built)
    pairs = {"conflicting_duplicate": 2, "ambiguous_anchor": 2}
    assert lab.dropped(built) == dict.fromkeys(bad, 1) | pairs
    examples = built.ledger.table().set_index("reason")["example"]
    for line, reason in enumerate(bad, len(lab.table) + 2):
        assert examples[reason].startswith(f"table.txt line {line}")


def test_an_empty_result_shows_its_ledger(lab):
    with pytest.raises(UserError, match=r"(?s)none of its 54 rows.* 54  outside_window"):
        lab.build(lab.table, lengths=3)


@pytest.mark.parametrize(
    ("shift", "cause"),
    [
        ({"pos": 7, "anchor_pos": 7}, "wrong genome build.*tissues.heart.genome"),
        ({"pos": -1, "anchor_pos": -1}, "positions are probably 0-based"),
    ],
)
def test_systematic_allele_mismatches_stop_with_their_likely_cause(lab, shift, cause):
    table = lab.table.assign(**{name: lab.table[name] + step for name, step in shift.items()})
    with pytest.raises(UserError, match=f"(?s)of 54 variants match neither.*{cause}"):
        lab.build(table)


@pytest.mark.parametrize(("step", "cause"), [(-1, "0-based"), (1, "at the G"), (9, "genome build")])
def test_anchors_that_miss_their_cpg_stop_with_the_likely_cause(lab, step, cause):
    with pytest.raises(UserError, match=f"(?s)does not read CG.*{cause}"):
        lab.build(lab.table.assign(anchor_pos=lab.table["anchor_pos"] + step), anchor="cpg")


def test_one_anchor_off_its_cpg_is_dropped(lab):
    built = lab.build(plus(lab.table, lab.world.row("chr1", 20_010, "cg1", 20_001)), anchor="cpg")
    lab.assert_truth(built)
    assert lab.dropped(built) == {"anchor_not_cpg": 1}


def test_a_distance_signed_by_strand_is_noticed(lab):
    table = lab.table.assign(tss_distance=lab.table["anchor_pos"] - lab.table["pos"])
    with pytest.raises(UserError, match="disagree on where their anchor is"):
        lab.build(table.drop(columns="anchor_pos"))


def test_a_table_of_noise_asks_for_max_pval(lab):
    table = lab.table.assign(pval=[0.5] * 6 + [1e-6] * 48)
    with pytest.raises(UserError, match=r"6 of the 54 rows left have p > 0\.05.*max_pval"):
        lab.build(table)
    lab.assert_truth(lab.build(table, filters={"max_pval": 1}))
    lab.assert_truth(lab.build(table[1:]), table.index > 0)


@pytest.mark.parametrize(
    ("length_sets", "distances", "dropped"),
    [
        ("disjoint", {801: {50, -400}, 1999: set(), 2001: {1000}}, ""),
        ("matched", dict.fromkeys((801, 1999, 2001), {50, -400}), "beyond_shortest_length\t18"),  # noqa: RUF024
    ],
)
def test_length_sets_decide_each_lengths_rows(lab, length_sets, distances, dropped):
    table = lab.write(lab.table)
    dataset = Dataset(table=table, genome="toy", lengths=[2001, 801, 1999], length_sets=length_sets)
    write_dataset("heart", dataset, lab.world.folder, out := lab.folder / "out")
    for length, expected in distances.items():
        rows = load_rows(out, length)
        assert set(rows["pos"] - rows["anchor_pos"]) == expected
        assert list(rows.index) == list(range(18 * len(expected)))
    assert (out / "dropped.tsv").read_text().startswith(f"reason\tcount\texample\n{dropped}")
    with pytest.raises(UserError, match="no length 5"):
        load_rows(out, 5)


def test_the_digest_sees_rows_and_not_slopes(lab):
    assert rows_digest(lab.table) == rows_digest(lab.table.assign(slope=0))
    assert rows_digest(lab.table) != rows_digest(lab.table.assign(anchor_pos=1))


def test_lead_per_anchor_keeps_the_smallest_p_value(lab):
    table = lab.table.assign(pval=np.random.default_rng(0).uniform(0, 1e-3, len(lab.table)))
    built = lab.build(table, filters={"lead_per_anchor": True})
    lab.assert_truth(built, table["pval"] == table.groupby("anchor_id")["pval"].transform("min"))


def test_balanced_signs_survive_sampling(lab):
    signs = pd.crosstab(lab.table["chrom"], lab.table["slope"] > 0)
    balanced = lab.build(lab.table, filters={"balance_signs": True}).variants
    assert balanced["chrom"].value_counts().to_dict() == (2 * signs.min(axis=1)).to_dict()
    sampled = lab.build(lab.table, filters={"balance_signs": True, "max_rows": 20}).variants
    assert len(sampled) == 20
    for rows in (balanced, sampled):
        assert (np.sign(rows["slope"]).groupby(rows["chrom"]).sum() == 0).all()


def test_max_rows_chooses_by_key_and_not_by_slope(lab):
    small, large = (
        lab.build(lab.table.assign(slope=slope), filters={"max_rows": rows}).variants
        for slope, rows in ((1.0, 10), (lab.table["slope"], 30))
    )
    assert (len(small), len(large), len(small.merge(large, on=["chrom", "pos"]))) == (10, 30, 10)
    assert small["chrom"].nunique() > 2


def test_max_n_fraction_counts_padding_and_gaps(lab):
    # 100 of 2,001 bases are N: a gap on the left, and the chromosome's end on the right.
    rows = [lab.world.row("chr1", at, f"G{at}", at) for at in (1901, 109_100)]
    for limit, dropped in ((0.05, {}), (0.0499, {"too_many_n": 2})):
        built = lab.build(plus(lab.table, *rows), filters={"max_n_fraction": limit})
        assert lab.dropped(built) == dropped


def test_under_anchor_variant_each_snp_is_its_own_anchor(lab):
    table = plus(lab.table, lab.world.row("chrX", 5000))
    built = lab.build(table, anchor="variant", lengths=1, filters={"chromosomes": None})
    assert built.variants["anchor_pos"].tolist() == table["pos"].tolist()
    assert built.variants["anchor_id"].is_unique


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"columns": {"slop": "b"}}, 'Did you mean "slope"'),
        ({"finemapping": "f.txt"}, "without filters.min_pip"),
        ({"anchor": "variant", "anchors": "g.gtf"}, "anchors is not read"),
    ],
)
def test_settings_that_would_be_ignored_are_refused(given, message):
    with pytest.raises(ValidationError, match=message):
        Dataset(table="t", genome="g", **given)


def test_a_split_sees_only_the_options_that_it_uses():
    options = SplitOptions(test_chromosomes=["1"], group_margin=9)
    assert options.only_for("chromosome") == options
    assert options.only_for("grouped") == SplitOptions(group_margin=9)
    assert options.only_for("random") == SplitOptions()


def test_a_chromosome_cannot_both_test_and_validate():
    with pytest.raises(ValidationError, match="chromosome 12 is in both"):
        SplitOptions(test_chromosomes=["chr12"])


def test_the_manual_lists_every_column_and_reason():
    manual = (Path(__file__).parents[2] / "docs" / "own-data.md").read_text()
    assert set(COLUMN_NAMES) == {*columns.VARIANT, *columns.EFFECT, *columns.GENE, *columns.CPG}
    assert [name for name in (*COLUMN_NAMES, *REASONS) if f"`{name}`" not in manual] == []


def test_the_manuals_configs_are_valid():
    manual = (Path(__file__).parents[2] / "docs" / "own-data.md").read_text()
    whole, tissues = map(yaml.safe_load, re.findall(r"(?s)```yaml\n(.*?)```", manual))
    genomes = {"hg19": "hg19.fa", **whole["genomes"]}
    assert len(Settings(genomes=genomes, tissues=whole["tissues"] | tissues).tissues) == 10
