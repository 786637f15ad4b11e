"""Published layouts, written here from their documentation, and their side files."""

import gzip
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from snpbench.data.anchors import read_anchors, read_genes
from snpbench.data.regions import inside, read_bed
from snpbench.errors import UserError


def lines(table, pattern):
    return "".join(pattern.format(**row) + "\n" for row in table.to_dict("records"))


def with_extras(table):
    return table.assign(
        number=table["chrom"].str[3:],
        rsid=[f"rs{number}" for number in table.index],
        distance=table["pos"] - table["anchor_pos"],
        gene=table["anchor_id"].str[:-2],
    )


def genes(table):
    """Every other gene is on the minus strand, where the TSS is the end."""
    genes = with_extras(table).drop_duplicates("anchor_id")
    minus = np.arange(len(genes)) % 2 == 1
    start = genes["anchor_pos"] - 700 * minus
    strand = np.where(minus, "-", "+")
    return genes.assign(start=start, start0=start - 1, end=start + 700, strand=strand)


def vcf(table, info="."):
    header = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
    return header + lines(
        with_extras(table), "{number}\t{pos}\t{rsid}\t{ref}\t{alt}\t.\t.\t" + info
    )


def tensorqtl(table, af=0.2):
    header = "phenotype_id\tvariant_id\tstart_distance\taf\tpval_nominal\tslope\n"
    rows = with_extras(table).assign(af=af)
    return (header + lines(rows, "{anchor_id}\t{rsid}\t{distance}\t{af}\t1e-9\t{slope}")).encode()


GTF = (
    "{number}\tx\t{feature}\t{start}\t{end}\t.\t{strand}\t.\t"
    'gene_id "{gene}.9"; gene_name "N{gene}";'
)
ANCHOR_FILES = {
    "genes.gtf": lambda g: (
        "#!genome-build toy\n"
        + lines(g.assign(feature="gene"), GTF)
        + lines(g.assign(feature="transcript", start=g["start"] - 5, end=g["end"] + 5), GTF)
    ),
    "no_gene_rows.gtf": lambda g: lines(
        pd.concat([g.assign(start=g["start"] + 9, end=g["end"] - 9), g]).assign(
            feature="transcript"
        ),
        GTF,
    ),
    "genes.bed": lambda g: (
        "track name=genes\n" + lines(g, "{chrom}\t{start0}\t{end}\t{gene}\t0\t{strand}")
    ),
    "phenotypes.txt": lambda g: (
        "#chr\tstart\tend\tphenotype_id\tsample1\n"
        + lines(
            g.assign(before=g["anchor_pos"] - 1), "{chrom}\t{before}\t{anchor_pos}\t{gene}\t0.3"
        )
    ),
    "ucsc.tsv": lambda g: (
        "chrom\tchromStart\tchromEnd\tname\tstrand\n"
        + lines(g, "{chrom}\t{start0}\t{end}\t{gene}\t{strand}")
    ),
    "bed_with_row_names.csv": lambda g: (
        ",#chr,start,end,pid,strand\n" + lines(g, "{rsid},{chrom},{start0},{end},{gene},{strand}")
    ),
    "biomart.csv": lambda g: (
        "Gene stable ID,Chromosome/scaffold name,Gene start (bp),Gene end (bp),Strand\n"
        + lines(g, "{gene},{number},{start},{end},{strand}1")
    ),
    "tss.csv": lambda g: "gene;chr;tss\n" + lines(g, "{anchor_id};{chrom};{anchor_pos}"),
}


@pytest.mark.parametrize("name", ANCHOR_FILES)
def test_every_kind_of_anchor_file_gives_the_same_tss(lab, name):
    anchors = lab.write(ANCHOR_FILES[name](genes(lab.table)), name)
    lab.assert_truth(lab.build(lab.table.drop(columns="anchor_pos"), anchors=anchors))


def test_genes_are_found_by_name_too(lab):
    path = lab.write(ANCHOR_FILES["genes.gtf"](genes(lab.table)), "genes.gtf")
    table = lab.table.assign(anchor_id="N" + lab.table["anchor_id"].str[:-2], anchor_pos=1)
    found = lab.build(table, anchors=path).variants
    assert found["anchor_pos"].tolist() == lab.table["anchor_pos"].tolist()
    listed = read_genes(Path(path))
    assert list(listed) == ["gene_id", "gene_name", "chrom", "tss", "strand"]
    assert listed["gene_name"].tolist() == table["anchor_id"].unique().tolist()


def test_anchors_that_are_absent_elsewhere_or_twice_have_their_reasons(lab):
    sites = genes(lab.table)[["anchor_id", "chrom", "anchor_pos"]].reset_index(drop=True)
    sites.loc[1, "chrom"] = "chr2"
    sites = pd.concat([sites[1:], sites[2:3].assign(anchor_pos=5)])
    built = lab.build(lab.table, anchors=lab.write(sites, "sites.tsv"))
    reasons = ("unknown_anchor", "anchor_on_other_chromosome", "ambiguous_anchor")
    assert lab.dropped(built) == dict.fromkeys(reasons, 3)


def test_a_gene_body_without_a_strand_is_refused(lab):
    bed = lab.write(lines(genes(lab.table), "{chrom}\t{start0}\t{end}\t{gene}"), "genes.bed")
    with pytest.raises(UserError, match=r"genes\.bed, line 1.*either end may be its TSS"):
        lab.build(lab.table, anchors=bed)
    table = with_extras(lab.table).drop(columns="anchor_pos")
    with pytest.raises(UserError, match="either end may be the TSS"):
        lab.build(table.assign(start_distance=table["distance"], end_distance=-5000))


@pytest.mark.parametrize("name", ["genes.gtf", "no_gene_rows.gtf"])
def test_a_gtfs_genes_without_a_strand_get_no_tss(lab, name):
    listed = genes(lab.table)
    gtf = lab.write(ANCHOR_FILES[name](listed).replace("\t-\t", "\t.\t"), name)
    built = lab.build(lab.table, anchors=gtf)
    plus = listed.loc[listed["strand"] == "+", "anchor_id"]
    lab.assert_truth(built, lab.table["anchor_id"].isin(plus))
    assert lab.dropped(built) == {"unknown_anchor": 27}


def test_a_genes_ends_expose_a_distance_signed_by_strand(lab):
    ends = genes(lab.table)[["anchor_id", "start", "end", "strand"]]
    table = with_extras(lab.table).merge(ends).drop(columns="anchor_pos")
    table = table.rename(columns={"start": "gene_start", "end": "gene_end"})
    lab.assert_truth(lab.build(table.assign(tss_distance=table["distance"])))
    table["tss_distance"] = table["distance"].where(table["strand"] == "+", -table["distance"])
    with pytest.raises(UserError, match=r'column "tss_distance".*wrong sign'):
        lab.build(table.drop_duplicates("anchor_id"))  # lead variants cannot disagree
    lab.assert_truth(lab.build(table, columns={"distance": None}))


def test_a_gtf_of_another_build_is_refused(lab, monkeypatch):
    text = "##description: GRCh38\n" + ANCHOR_FILES["genes.gtf"](genes(lab.table))
    monkeypatch.setitem(lab.world.genome.lengths, "chr1", 249_250_621)
    with pytest.raises(UserError, match=r"annotates GRCh38, but .* is GRCh37"):
        read_anchors(Path(lab.write(text)), "tss", lab.world.genome)


@pytest.mark.parametrize(("old", "new", "column"), [(0, 333, "MAPINFO"), (333, 0, "Start_hg38")])
def test_epic_meqtls_take_the_manifests_positions_on_the_genomes_build(lab, old, new, column):
    probes = genes(lab.table)
    probes = probes.assign(old=probes["anchor_pos"] + old, new=probes["anchor_pos"] + new - 1)
    manifest = (
        "Illumina, Inc.,,,\n[Heading],,,\nLoci Count ,18,,\n[Assay],,,\n"
        "IlmnID,Name,CHR,MAPINFO,Strand,CHR_hg38,Start_hg38,End_hg38\n"
        + lines(probes, "{anchor_id},{anchor_id},{number},{old},R,{chrom},{new},1")
        + "rs1,rs1,,,,,,\n[Controls],,,\n27630314,STAINING,Red,DNP (High)"
    )
    stated = with_extras(lab.swap(lab.table, lab.table.index % 4 == 0))
    for chrom, part in stated.groupby("chrom"):
        rows = lines(part, "{number}:{pos}_{ref}_{alt} {anchor_id} {slope} 0.5 8.79e-30 3 ---??")
        lab.write("SNP CpG beta se p-value n_studies effects\n" + rows, f"CD4T_{chrom}_n2.out")
    anchors = lab.write(manifest, "manifest.csv")
    built = lab.build(str(lab.folder / "CD4T_chr*_n2.out"), anchor="cpg", anchors=anchors)
    lab.assert_truth(built)
    assert built.record["format"] == "meQTL EPIC"
    assert built.record["anchors_format"] == f"Illumina manifest, {column}"


def test_sesame_manifests_are_0_based(lab):
    probes = genes(lab.table).assign(before=lambda rows: rows["anchor_pos"] - 1)
    text = "CpG_chrm\tCpG_beg\tProbe_ID\n" + lines(probes, "{chrom}\t{before}\t{anchor_id}")
    lab.assert_truth(lab.build(lab.table, anchor="cpg", anchors=lab.write(text, "EPIC.tsv")))


def with_alleles_in_ids(lab, effect, other=None):
    """Half of the slopes are for the first allele of the ID, as only column `effect` says."""
    stated = lab.swap(lab.table, lab.table.index % 2 == 0)
    ids = lines(lab.table, "{chrom}:{pos}_{ref}_{alt}").split()
    alleles = {effect: stated["alt"]} | ({other: stated["ref"]} if other else {})
    return stated[["anchor_id", "anchor_pos", "slope"]].assign(snp=ids, **alleles)


@pytest.mark.parametrize("effect", ["SNPEffectAllele", "AlleleAssessed", "coded_allele"])
def test_the_effect_allele_wins_over_the_order_in_an_id(lab, effect):
    lab.assert_truth(lab.build(with_alleles_in_ids(lab, effect)))


@pytest.mark.parametrize(
    "names",
    [
        ["reference_allele", "other_allele"],
        ["alt", "other_allele"],
        ["Effect allele (A1)"],
        ["minor_allele"],
        ["A2"],
    ],
)
def test_a_column_that_may_hold_the_effect_allele_is_never_ignored(lab, names):
    table = with_alleles_in_ids(lab, *names)
    with pytest.raises(UserError, match=f'"{re.escape(names[0])}" may or may not be the allele'):
        lab.build(table)
    lab.assert_truth(lab.build(table, columns={"effect_allele": names[0]}))


def test_beside_ref_and_alt_only_an_effect_alleles_name_raises_the_question(lab):
    lab.assert_truth(lab.build(lab.table.assign(minor_allele="A", ancestral_allele="C")))
    table = lab.table.assign(risk_allele="A")
    with pytest.raises(UserError, match=r'"risk_allele".*effect_allele: null'):
        lab.build(table)
    lab.assert_truth(lab.build(table, columns={"effect_allele": None}))


def test_structural_variants_in_ids_count_as_no_snps(lab):
    table = with_alleles_in_ids(lab, "effect_allele")
    odd = [f"1:20050_{alleles}" for alleles in ("A_AT", "I_D", "G_<CN0>", "T_<INS:ME:ALU>")]
    built = lab.build(pd.concat([table, table[:4].assign(snp=odd)]))
    assert lab.dropped(built) == {"not_a_snp": 4}


def test_an_id_that_starts_with_an_rsid_takes_its_place_from_the_vcf(lab):
    ids = lines(with_extras(lab.table), "{rsid}:{pos}:{ref}:{alt}").split()
    text = "#CHROM\tPOS\tID\n" + lines(lab.table.assign(id=ids), "{chrom}\t{pos}\t{id}")
    table = lab.table[["anchor_id", "anchor_pos", "slope"]].assign(snp=ids)
    lab.assert_truth(lab.build(table, variants=lab.write(text, "v.vcf")))


def test_godmc_slopes_are_for_allele1(lab):
    stated = with_extras(lab.swap(lab.table, lab.table.index % 2 == 0))
    rows = lines(stated, "{anchor_id},{chrom}:{pos}:SNP,{slope},{alt},{ref}")
    text = "cpg,snp,beta_a1,allele1,allele2\n" + rows.lower().replace("ensg", "ENSG")
    anchors = lab.write(lab.table[["anchor_id", "chrom", "anchor_pos"]], "cpgs.tsv")
    built = lab.build(f"{text}cg1,chr1:5:INDEL,1,D,I\n".encode(), anchor="cpg", anchors=anchors)
    lab.assert_truth(built)
    assert (built.record["format"], lab.dropped(built)) == ("GoDMC", {"not_a_snp": 1})


def test_plink2_slopes_are_for_a1(lab):
    stated = lab.swap(lab.table, lab.table.index % 2 == 0)
    lab.assert_truth(lab.build(lab.table.assign(A1=stated["alt"], slope=stated["slope"], OBS_CT=9)))


@pytest.mark.parametrize(
    "end",
    [
        "1e-9 {slope} 0",
        "1e-9 0.3 {slope} 0",
        "1e-9 0.3 {slope} 0.05 0",
        "356 300 1 500 1e-9 0.3 {slope} 0.9 0.001",
        "356 300 1 500 1e-9 0.3 {slope} 0.05 0.9 0.001",
    ],
)
def test_qtltools_layouts_use_the_phenotypes_position(lab, end):
    ends = genes(lab.table)[["anchor_id", "start", "end", "strand"]]
    start = "{anchor_id} {chrom} {start} {end} {strand} 99 12345 {rsid} {chrom} {pos} {pos} "
    text = lines(with_extras(lab.table).merge(ends), start + end)
    lab.assert_truth(lab.build(text.encode(), variants=lab.write(vcf(lab.table), "v.vcf")))


def test_a_permutation_pass_without_q_values_keeps_its_significant_genes(lab):
    even = lab.table.index % 2 == 0
    table = lab.table.assign(pval_beta=np.where(even, 0.01, 0.3))
    lab.assert_truth(lab.build(table.assign(beta_shape1=1.0)), even)
    catalogue = table.rename(columns={"pval_beta": "p_beta"}).assign(p_perm=0.5)
    lab.assert_truth(lab.build(catalogue), even)
    lab.assert_truth(lab.build(table))  # significant pairs repeat their gene's pval_beta


def test_caviar_joins_on_tissue_gene_and_position(lab):
    rows = with_extras(lab.table)
    which = rows.index % 5
    listed = rows.assign(
        tissue=np.where(which == 1, "Lung", "Heart_Left_Ventricle"),
        gene=rows["gene"].mask(which == 2, "ENSG00000999999"),
        pos=rows["pos"] + (which == 3),
        pip=np.where(which == 4, 0.89, 0.9),
    )
    text = "TISSUE\tGENE\teQTL\tCHROM\tPOS\tProbability\n" + lines(
        listed, "{tissue}\t{gene}.1\t{number}_{pos}\t{number}\t{pos}\t{pip}"
    )
    header = "variant_id\tgene_id\ttss_distance\tslope\n"
    pairs = header + lines(rows, "{chrom}_{pos}_{ref}_{alt}_b38\t{anchor_id}\t{distance}\t{slope}")
    caviar = lab.write(gzip.compress(text.encode()), "caviar.gz")
    options = {"finemapping": caviar, "filters": {"min_pip": 0.9}}
    built = lab.build(pairs.encode(), "Heart_Left_Ventricle", **options)
    lab.assert_truth(built, which == 0)
    assert lab.dropped(built) == {"pip_below_min": 43}
    lab.assert_truth(lab.build(pairs.encode(), finemapping_tissue="Lung", **options), which == 1)
    with pytest.raises(UserError, match=r'Did you mean "Lung".*finemapping_tissue'):
        lab.build(pairs.encode(), "Lungs", **options)


def test_posteriors_come_from_a_column_or_from_a_file_by_id_or_alleles(lab):
    even = lab.table.index % 2 == 0
    table, filters = with_extras(lab.table), {"min_pip": 0.5}
    lab.assert_truth(lab.build(table.assign(pip=even * 0.5), filters=filters), even)
    by_alleles = lab.swap(table, even).assign(alt=lambda rows: rows["alt"].where(even, "AT"))
    for listed in (table.loc[even, ["rsid"]], by_alleles[["chrom", "pos", "ref", "alt"]]):
        path = lab.write(listed.assign(pip=1), "pips.tsv")
        lab.assert_truth(lab.build(table, finemapping=path, filters=filters), even)
    with pytest.raises(UserError, match="no pip column"):
        lab.build(table, filters=filters)


def test_variants_that_are_absent_or_listed_twice_have_their_reasons(lab):
    text = vcf(pd.concat([lab.table[1:], lab.table[1:2].assign(alt="TT"), lab.table[2:3]]))
    variants = lab.write(text.replace("\trs3\t", "\tother;rs3\t").encode("utf-16"), "v.vcf")
    built = lab.build(tensorqtl(lab.table), variants=variants)
    lab.assert_truth(built, lab.table.index > 1)
    assert lab.dropped(built) == {"unknown_variant": 1, "ambiguous_variant": 1}


def test_a_tables_own_alleles_stand_when_only_positions_come_from_the_vcf(lab):
    stated = with_extras(lab.swap(lab.table, lab.table.index % 2 == 0))
    table = stated.drop(columns=["chrom", "pos"])
    lab.assert_truth(lab.build(table, variants=lab.write(vcf(lab.table), "v.vcf")))


def test_positions_may_come_from_one_file_and_alleles_from_another(lab):
    snpsloc = lab.write(with_extras(lab.table)[["rsid", "chrom", "pos"]], "snpsloc.txt")
    unnamed = lab.write(vcf(lab.table).replace("\trs", "\tx"), "v.vcf")
    lab.assert_truth(lab.build(tensorqtl(lab.table), variants=[snpsloc, unnamed]))


def test_a_vcf_that_moves_a_variant_is_not_believed(lab):
    table = with_extras(lab.table).drop(columns=["ref", "alt"])
    moved = lab.table.assign(pos=lab.table["pos"] + (lab.table.index == 0))
    built = lab.build(table, variants=lab.write(vcf(moved), "v.vcf"))
    assert lab.dropped(built) == {"ambiguous_variant": 1}


@pytest.mark.parametrize(
    "info", ["EAS_AF=0.1;AF=0.75", "AC=3;AF=0.1;AN=4", ".\tGT:DP\t0|1:10\t1/1:0"]
)
def test_frequencies_that_mirror_the_vcf_stop_the_run(lab, info):
    text = vcf(lab.table, info).replace("INFO", "INFO\tFORMAT\ta\tb" if "GT" in info else "INFO")
    variants = lab.write(text, "v.vcf")
    lab.assert_truth(lab.build(tensorqtl(lab.table, 0.72), variants=variants))
    with pytest.raises(UserError, match=r"mirrors the ALT frequency.*PLINK"):
        lab.build(tensorqtl(lab.table, 0.25), variants=variants)
    lab.assert_truth(lab.build(tensorqtl(lab.table).replace(b"\taf", b"\tmaf"), variants=variants))


def test_inside_agrees_with_testing_each_region(lab):
    rng = np.random.default_rng(3)
    spans = [
        (rng.choice(["1", "chr2"]), s, s + rng.integers(9), "ab"[s % 2]) for s in range(0, 99, 5)
    ]
    path = Path(lab.write("".join("\t".join(map(str, span)) + "\n" for span in spans)))
    places = [(chrom, pos) for chrom in "123" for pos in range(1, 110)]
    expected = [
        any(c[-1] == chrom and s < pos <= e and name == "a" for c, s, e, name in spans)
        for chrom, pos in places
    ]
    assert inside(read_bed(path, ["a"]), *zip(*places, strict=True)).tolist() == expected
    with pytest.raises(UserError, match='no region named "c"'):
        read_bed(path, ["c"])
