import gzip

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from snpbench.errors import UserError
from snpbench.evaluation.enrichment import GeneSet, enrichment, genes_near, read_gmt

GMT = 'GO:1\t5" end repair\tTP53\tbrca1\nGO:2\t\tENSG00000141510.16\n'


def test_p_values_equal_fishers_test_and_q_values_count_every_set():
    rng = np.random.default_rng(0)
    genes = [f"G{number}" for number in range(300)]
    sets = [GeneSet(str(n), "", frozenset(rng.choice(genes, 25))) for n in range(30)]
    sets.append(GeneSet("planted", "", frozenset(genes[:12])))
    sets.append(GeneSet("tiny", "", frozenset(genes[:2] + genes[250:])))
    background = set(genes[:200]) & set().union(*(found.genes for found in sets))
    selected = set(genes[:20]) & background

    table = enrichment([*genes[:20], "G299"], [*genes[:200], "UNLISTED"], sets, min_size=3)

    assert len(table) == 31
    assert table.gene_set[0] == "planted"
    for row in table.itertuples():
        members = next(found.genes for found in sets if found.name == row.gene_set)
        counts = [[len(s & members), len(s - members)] for s in (selected, background - selected)]
        assert row.p == pytest.approx(stats.fisher_exact(counts, alternative="greater").pvalue)
    stepped = (table.p * 31 / np.arange(1, 32))[::-1].cummin()[::-1].clip(upper=1)
    assert list(table.q) == pytest.approx(list(stepped))


def test_genes_near_include_the_limit_and_keep_to_their_chromosome():
    genes = pd.DataFrame({"chrom": ["1", "1", "1", "1", "2"], "tss": [899, 900, 1100, 1101, 1000]})
    anchors = pd.DataFrame({"chrom": ["chr1"], "anchor_pos": [1000]})
    assert list(genes_near(genes, anchors, 100).tss) == [900, 1100]


@pytest.mark.parametrize(
    "content",
    [
        GMT.encode(),
        gzip.compress(GMT.encode(), mtime=0),
        GMT.replace("\n", "\t\t\r\n\r\n").encode("utf-8-sig"),
        GMT.encode("utf-16"),
        GMT.replace('5" end repair', '"5"" end repair"').replace("TP53", '"TP53"').encode(),
        (GMT * 2).encode(),
    ],
)
def test_gmt_files_read_alike_however_they_were_saved(tmp_path, content):
    (tmp_path / "sets").write_bytes(content)
    assert read_gmt(tmp_path / "sets") == [
        GeneSet("GO:1", '5" end repair', frozenset({"TP53", "BRCA1"})),
        GeneSet("GO:2", "", frozenset({"ENSG00000141510"})),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("GO:1,repair,TP53\n", "line 1: no tab"),
        (GMT + "GO:1\tagain\tMYC\n", "line 3: an earlier set"),
        ("GO:1\tTP53\n", "lists no genes"),
        ("", "lists no genes"),
    ],
)
def test_a_file_that_is_no_gmt_is_refused(tmp_path, content, message):
    (tmp_path / "sets").write_text(content)
    with pytest.raises(UserError, match=message):
        read_gmt(tmp_path / "sets")
