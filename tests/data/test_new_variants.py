import pandas as pd
import pytest

from snpbench.config.analyses import Predict
from snpbench.config.tissues import Dataset
from snpbench.data.new_variants import write_new_variants
from snpbench.data.rows import KEY, load_rows
from snpbench.errors import UserError
from snpbench.storage import read_parquet


def prepare(lab, variants, anchor="variant", tissue_anchors=None, **settings):
    cell = {"task": "sign", "tissue": "heart", "length": 2001, "encoder": "kmer", "model": "svm"}
    predict = Predict(**cell, variants=lab.write(variants, "new.txt"), **settings)
    dataset = Dataset(table="unread", genome="toy", anchor=anchor, anchors=tissue_anchors)
    write_new_variants(predict, dataset, lab.world.folder, out := lab.folder / "out")
    return read_parquet(out / "inputs.parquet"), load_rows(out, 2001)


def test_every_row_and_alt_of_a_vcf_gets_a_key_or_a_reason(lab):
    ref, alt = (lab.world.row("chr2", 5000)[name] for name in ("ref", "alt"))
    records = [
        f"2\t5000\ta\t{ref}\t{alt},{ref}T",
        f"chr2\t5000\tb\t{alt}\t{ref}",
        "9\t5000\t.\tA\tG",
        "2\t500\td\tA\tG",
    ]
    header = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
    inputs, rows = prepare(lab, header + "".join(f"{record}\t.\t.\t.\n" for record in records))
    assert inputs["row"].tolist() == [1, 1, 2, 3, 4]
    assert inputs["id"].tolist() == ["a", "a", "b", "", "d"]
    assert inputs["input_alt"].tolist() == [alt, f"{ref}T", ref, "G", "G"]
    reasons = ["", "not_a_snp", "", "unknown_contig", "genome_base_is_n"]
    assert inputs["reason"].fillna("").tolist() == reasons
    assert inputs.merge(rows, on=KEY)["swapped"].tolist() == [False, True]
    assert rows[KEY[:4]].to_numpy().tolist() == [["chr2", 5000, ref, alt]]
    assert rows["slope"].isna().all()


@pytest.mark.parametrize("key", ["anchors", "tissue_anchors"])
def test_a_variant_without_an_anchor_gets_the_nearest(lab, key):
    sites = lab.write("gene,chr,tss\nleft,1,20000\nright,1,21000\n", "sites.csv")
    places = [
        ("chr1", 20_499),
        ("chr1", 20_501),
        ("chr1", 20_900),
        ("chr1", 22_001),
        ("chr2", 5000),
    ]
    table = pd.DataFrame(lab.world.row(*place) for place in places)[KEY[:4]]
    inputs, _ = prepare(lab, table.assign(gene=["", "", "left", "", ""]), "tss", **{key: sites})
    outcome = inputs["anchor_id"].fillna(inputs["reason"]).tolist()
    assert outcome == ["left", "right", "left", "outside_window", "unknown_anchor"]


def test_a_table_may_bring_its_own_anchors_and_column_names(lab):
    table = lab.table.rename(columns={"pos": "where"})
    _, rows = prepare(lab, table, "cpg", columns={"pos": "where"})
    assert rows[[*KEY, "anchor_pos"]].to_numpy().tolist() == table.iloc[:, :6].to_numpy().tolist()
    with pytest.raises(UserError, match=r"Set predict\.anchors"):
        prepare(lab, lab.table[KEY[:4]], "cpg")


def test_nothing_to_score_is_no_error_but_the_wrong_build_is(lab):
    inputs, rows = prepare(lab, lab.table.assign(alt="AT"))
    assert (len(rows), set(inputs["reason"])) == (0, {"not_a_snp"})
    with pytest.raises(UserError, match="wrong genome build"):
        prepare(lab, lab.table.assign(pos=lab.table["pos"] + 7))
