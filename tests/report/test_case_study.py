import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

from snpbench import paths
from snpbench.report.case_study import write_case_study
from snpbench.report.findings import Findings
from snpbench.report.page import _case_study
from snpbench.storage import read_json, read_parquet, write_parquet


def numbers(store, name):
    return pd.read_csv(store.folder / "case_study" / f"{name}.tsv", sep="\t")


def test_every_panel_is_drawn_when_all_is_configured(full):
    record = read_json(full[1].folder / "case_study/case_study.json")
    assert len(record["figures"]) == 7
    (note,) = record["notes"]
    assert "not been shown to beat the baselines" in note


def test_the_page_leaves_out_a_case_study_of_other_settings(full):
    settings, store = full
    assert _case_study(Findings(settings, store))
    other = settings.case_study.model_copy(update={"cutoff": 0.2})
    assert not _case_study(Findings(settings.model_copy(update={"case_study": other}), store))


def test_shuffled_states_are_joined_to_their_own_rows(full):
    maps = numbers(full[1], "tsne_promoters")
    # The made-up inputs are the slopes themselves.
    assert spearmanr(pdist(maps[["input_x", "input_y"]]), pdist(maps[["slope"]]))[0] > 0.8
    assert list(maps.in_promoter) == list(maps.chrom == "chr1")
    assert maps.in_promoter.any()


def test_the_planted_set_is_found_against_the_tested_genes_only(full, plates, awkward):
    planted, everything = numbers(full[1], "enrichment").itertuples()
    assert (planted.gene_set, planted.background) == ("planted", 70)
    assert planted.hits == planted.set_size
    assert planted.q < 0.05
    assert everything.p == pytest.approx(1)
    assert planted.description == f"'{awkward}"
    label, fallback = plates["enrichment"]["texts"]
    assert label.startswith("=1+1 </script>")
    assert "$\\frac$" in label
    assert fallback == "all"


def test_densities_integrate_to_one_around_their_own_means(full):
    table = numbers(full[1], "enhancer_values")
    for side, centre in (("inside", 2), ("outside", 0)):
        assert np.trapezoid(table[side], table.value) == pytest.approx(1, abs=0.02)
        assert np.average(table.value, weights=table[side]) == pytest.approx(centre, abs=0.1)


@pytest.mark.parametrize(
    ("changes", "skipped", "note"),
    [
        ({"promoters": None, "gene_sets": None}, False, "case_study.gene_sets is not set"),
        ({"promoters": None, "cutoff": 0.0}, False, "selects all of the 70 genes"),
        ({}, True, "the run was skipped"),
    ],
)
def test_a_panel_that_cannot_be_drawn_is_left_out_with_a_note(
    full, tmp_path, changes, skipped, note
):
    settings, store = full
    results = tmp_path / "results"
    shutil.copytree(store.folder, results, ignore=shutil.ignore_patterns("case_study", "figures"))
    study = settings.case_study.model_copy(update=changes)
    run = settings.run_of(study)
    states = read_parquet(store.folder.parent / "states.parquet")
    write_parquet(tmp_path / "states.parquet", states[:0] if skipped else states[:3])
    if skipped:
        write_parquet(paths.within(results, run.predictions), store.predictions(run)[:0])

    settings = settings.model_copy(update={"case_study": study})
    write_case_study(settings, results, tmp_path / "states.parquet", [])

    record = read_json(results / "case_study/case_study.json")
    assert note in " ".join(record["notes"])
    assert len(record["figures"]) + sum("left out" in note for note in record["notes"]) == 7
    assert not (results / "case_study/enrichment.png").exists()
