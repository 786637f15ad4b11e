"""Real files as published, against answers that were computed without snpbench."""

import pandas as pd
import pytest

from snpbench.config.sources import Source
from snpbench.config.tissues import Dataset
from snpbench.data.anchors import read_anchors, read_genes
from snpbench.data.dataset import build_dataset
from snpbench.data.genome import Genome, prepare_genome
from snpbench.errors import UserError

VCF = "formats/1000g.hg19.chr22_20-21Mb.vcf.gz"
GTF = "formats/gencode.v29.head.gtf.gz"


@pytest.fixture
def build(shared, tmp_path):
    def build(table, genome, lengths=(2001, 20001, 200001), **settings):
        data = shared / "data"
        prepare_genome(Source(path=str(data / f"genome/{genome}*.fa.gz")), genome, tmp_path)
        settings |= {
            key: data / settings[key] for key in ("anchors", "variants") if key in settings
        }
        dataset = Dataset(table=data / table, genome=genome, lengths=list(lengths), **settings)
        built = build_dataset("tissue", dataset, Genome(tmp_path))
        assert built.ledger.table()["count"].sum() + len(built.variants) == built.ledger.rows_read
        return built

    return build


@pytest.mark.parametrize(
    ("table", "rows"),
    [
        ("gtex_v8/Esophagus_Mucosa.v8.egenes.txt.gz", [56, 126, 207]),
        ("gtex_v8/Heart_Left_Ventricle.v8.egenes.txt.gz", [47, 85, 165]),
        ("gtex_v8/Nerve_Tibial.v8.egenes.txt.gz", [82, 141, 266]),
        ("qtl/eqtl_gtex_pooled.hg38.tsv.gz", [558, 1614, 2349]),
    ],
)
def test_gtex_files_give_the_known_rows(build, shared, table, rows):
    built = build(table, "hg38")
    assert list(built.record["rows_by_length"].values()) == rows
    assert built.record["rows_read"] == len(pd.read_csv(shared / "data" / table, sep="\t"))
    if "Nerve" in table:
        assert built.variants["slope"].sum() == pytest.approx(5.63, abs=5e-5)


def test_significant_pairs_agree_with_the_egenes_files_on_each_tss(build, shared):
    built = build("gtex_v8/Kidney_Cortex.v8.signif_variant_gene_pairs.txt.gz", "hg38")
    genes = pd.read_csv(shared / "data/gtex_v8/Nerve_Tibial.v8.egenes.txt.gz", sep="\t")
    both = built.variants.merge(genes, left_on="anchor_id", right_on="gene_id")
    assert built.record["format"] == "GTEx significant pairs"
    assert set(both["strand"]) == {"+", "-"}
    assert both["anchor_pos"].equals(
        both["gene_start"].where(both["strand"] == "+", both["gene_end"])
    )


def test_cd4_gives_the_known_rows(build):
    built = build("qtl/meqtl_cd4.hg19.tsv.gz", "hg19", [20001], anchor="cpg")
    assert (len(built.variants), built.record["anchors_by_length"]) == (616, {"20001": 102})
    assert built.variants["chrom"].isin(["chr10", "chr11"]).sum() == 20


def test_every_dsqtl_is_kept(build):
    assert (
        len(build("qtl/dsqtl_lcl.packed.tsv.gz", "dsqtl", [99], anchor="variant").variants) == 5668
    )


def test_the_wrong_build_is_named(build):
    message = r'(?s)108 of 215 variants match neither allele of genome "hg19".*build.*GRCh38'
    with pytest.raises(UserError, match=message):
        build("qtl/eqtl_gtex_pooled.hg38.tsv.gz", "hg19")


def test_tensorqtl_and_matrixeqtl_agree(build):
    tensor = build("formats/tensorqtl*.parquet", "hg19", [2_000_001], variants=VCF)
    anchors = "formats/matrixeqtl.geneloc.txt"
    matrix = build("formats/matrixeqtl.cis*", "hg19", [2_000_001], variants=VCF, anchors=anchors)
    assert (tensor.record["format"], matrix.record["format"]) == ("tensorQTL", "MatrixEQTL")
    same = ["chrom", "pos", "ref", "alt", "anchor_id", "anchor_pos"]
    assert len(tensor.variants) == 585
    assert tensor.variants[same].equals(matrix.variants[same])
    assert (tensor.variants["slope"] - matrix.variants["slope"]).abs().max() < 1e-6


def test_matrixeqtls_positions_alone_leave_the_alleles_unknown(build):
    files = {
        "variants": "formats/matrixeqtl.snpsloc.txt",
        "anchors": "formats/matrixeqtl.geneloc.txt",
    }
    with pytest.raises(UserError, match=r"snpsloc\.txt has no alleles.*VCF"):
        build("formats/matrixeqtl.cis*", "hg19", **files)


@pytest.mark.parametrize("kind", ["nominal", "permutation"])
def test_qtltools_anchors_are_right_on_both_strands(build, shared, kind):
    table = f"formats/qtltools.{kind}.hg19.txt"
    built = build(table, "hg19", [2_000_001], variants=VCF)
    raw = pd.read_csv(shared / "data" / table, sep=" ", header=None)
    both = built.variants.merge(raw, left_on=["anchor_id", "pos"], right_on=[0, 9])
    assert built.record["format"] == f"QTLtools {kind}"
    assert set(both["strand"]) == {"+", "-"}
    assert both["anchor_pos"].equals(both["pos"] - both[6] * both["strand"].map({"+": 1, "-": -1}))
    assert both["slope"].equals(both[13 if kind == "nominal" else 17])
    assert kind == "nominal" or both[20].max() <= 0.05 < raw[20].max()


def test_credible_sets_find_their_tss_in_the_gtf(build, shared):
    built = build("formats/*credible_sets.tsv", "hg38", anchors=GTF)
    genes = read_genes(shared / "data" / GTF)
    tss = dict(zip(genes["gene_id"].str[:15], genes["tss"], strict=True))
    assert (tss["ENSG00000223972"], tss["ENSG00000227232"]) == (11869, 29570)
    assert built.record["format"] == "eQTL Catalogue credible sets"
    assert built.variants["anchor_pos"].tolist() == built.variants["anchor_id"].map(tss).tolist()


def test_blueprint_ends_in_the_empty_result_error_with_its_ledger(build):
    with pytest.raises(
        UserError, match=r"(?s)none of its 1,000 rows.* 88  not_a_snp.* 912  unknown_a"
    ):
        build("formats/*BLUEPRINT*", "hg38", anchors=GTF)


def test_the_450k_manifest_gives_its_cpgs_and_no_controls(shared):
    sites = read_anchors(shared / "data/formats/illumina_450k_manifest.mini.csv", "cpg").sites
    assert len(sites) == 16
    assert sites.loc[1, ["id", "chrom", "pos"]].tolist() == ["cg21776599", "1", 1830693]


def test_a_2bit_from_another_tool_is_read(shared, tmp_path):
    prepare_genome(Source(path=str(shared / "data/formats/pileupjs.test.2bit")), "test", tmp_path)
    assert Genome(tmp_path).lengths == {"chr1": 170, "chr17": 19198, "chr22": 1031}
    assert set(Genome(tmp_path).fetch("22", 0, 1031)) <= set("ACGTN")
