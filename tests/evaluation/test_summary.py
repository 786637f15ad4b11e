import pandas as pd
import pytest
from scipy import stats

from made_up_results import settings_for, write_runs, write_tables
from snpbench import paths
from snpbench.errors import UserError
from snpbench.evaluation.comparisons import paper_t_test
from snpbench.evaluation.summary import write_summary
from snpbench.grid import all_runs
from snpbench.storage import read_parquet, write_parquet

CELL = ["length", "encoder", "view", "model", "split"]


def kmer_knows(run):
    return 0.7 * (run.encoder == "kmer")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    settings = settings_for({"007": {"lengths": [101, 1001]}}, seeds=[1, 2])
    return write_tables(tmp_path_factory.mktemp("r"), settings, skill=kmer_knows, size=(110, 3))


def test_estimates_are_the_mean_over_seeds_with_a_constant_as_zero(store):
    expected = store.table("metrics").fillna({"pcc": 0}).groupby(CELL).pcc.mean()
    summary = store.table("summary").set_index(CELL)
    assert summary.estimate.to_dict() == pytest.approx(expected.to_dict())
    assert set(summary.tissue) == {"007"}
    assert summary.ci_low.le(summary.estimate).all()
    assert summary.ci_high.ge(summary.estimate).all()


def test_the_bar_is_the_best_baseline_and_never_below_chance(store):
    for _, family in store.table("summary").groupby(["length", "split"]):
        bar = max(0, family[family.encoder == "none"].estimate.max())
        cells = family[family.encoder != "none"]
        assert list(cells.baseline) == pytest.approx([bar] * 4)
        assert list(cells.delta) == pytest.approx(list(cells.estimate - bar))


def test_signal_wins_on_unseen_chromosomes_but_not_against_the_lookup(store):
    summary = store.table("summary")
    winners = summary[summary.beats_baseline]
    assert len(winners) == 4
    assert set(zip(winners.encoder, winners.split, strict=True)) == {("kmer", "chromosome_cv")}
    assert set(summary.query("split == 'random' and encoder != 'none'").baseline_name) == {
        "anchor_mean"
    }
    assert set(summary[summary.may_be_best].encoder) == {"kmer"}


def test_comparisons_find_the_encoder_and_label_lengths_as_confounded(store):
    table = store.table("comparisons").query("split == 'chromosome_cv'")
    assert set(table[table.differs].factor) == {"encoder"}
    means = store.table("metrics").query("split == 'chromosome_cv' and length == 101")
    means = means.groupby("encoder").pcc.mean()
    row = table.query("factor == 'encoder' and length == 101").iloc[0]
    assert row.paired
    assert row.delta == pytest.approx(means[row.a] - means[row.b])
    lengths = table.query("factor == 'length'").iloc[0]
    assert not lengths.paired
    assert "confounded" in lengths.note


def test_the_papers_t_test_equals_scipys(store):
    row = store.table("comparisons").query("factor == 'split' and length == 101").iloc[0]
    runs = store.table("metrics").query("length == 101 and encoder != 'none'")
    expected = stats.ttest_ind(runs[runs.split == row.a].pcc, runs[runs.split == row.b].pcc)
    assert (row.paper_t, row.paper_p) == pytest.approx((expected.statistic, expected.pvalue))


def test_an_undefined_auroc_is_not_a_zero_in_the_t_test():
    runs = pd.DataFrame({"split": [*"aaabb"], "auroc": [0.5, 0.6, None, 0.7, 0.9]})
    expected = stats.ttest_ind([0.5, 0.6], [0.7, 0.9])
    assert paper_t_test(runs, "auroc", "a", "b") == pytest.approx(tuple(expected))


def test_labels_mark_just_the_rows_that_they_apply_to(tmp_path):
    settings = settings_for(
        {"real": {"tasks": ["sign"]}, "fake": {"tasks": ["sign"], "simulated": True}},
        encoders=["onehot", "kmer", "gpn"],
        encoder_options={"gpn": {"weights": "random"}},
        models=["svm"],
        splits=["chromosome_cv"],
    )
    store = write_tables(tmp_path, settings)
    pairs, leakage = store.table("comparisons"), store.table("leakage")
    assert list(pairs.untrained) == list(pairs.b == "gpn")
    assert list(leakage.untrained) == list(leakage.encoder == "gpn")
    means = store.table("averages").set_index("level")
    assert list(means.simulated[["real", "fake", "all"]]) == [False, True, True]
    assert list(means.untrained[["kmer", "gpn", "all"]]) == [False, True, True]
    flat = store.table("summary").query("note == 'constant prediction'")
    assert set(flat.model) == {"constant", "anchor_mean"}


def test_averages_are_means_of_cells(store):
    cells = store.table("summary").query("encoder != 'none'")
    averages = store.table("averages").query("factor == 'model'").set_index(["split", "level"])
    expected = cells.groupby(["split", "model"]).estimate.mean()
    assert averages.estimate.to_dict() == pytest.approx(expected.to_dict())


def test_matched_lengths_are_paired(tmp_path):
    tissues = {"liver": {"lengths": [101, 1001], "length_sets": "matched"}}
    store = write_tables(tmp_path, settings_for(tissues, splits=["chromosome_cv"]))
    assert list(store.table("comparisons").query("factor == 'length'").paired) == [True]


def test_encoders_with_no_view_in_common_are_compared_with_a_warning(tmp_path):
    exclude = [{"encoder": "onehot", "view": "diff"}, {"encoder": "kmer", "view": "pair"}]
    settings = settings_for(views=["pair", "diff"], exclude=exclude, splits=["chromosome_cv"])
    table = write_tables(tmp_path, settings).table("comparisons")
    assert list(table.query("factor == 'encoder'").note) == ["confounded: different views"]


@pytest.mark.parametrize(("anchors", "tested"), [(19, False), (20, True)])
def test_twenty_blocks_are_needed_however_many_rows_and_seeds(tmp_path, anchors, tested):
    settings = settings_for(splits=["chromosome_cv"], seeds=[1, 2, 3], encoders=["kmer"])
    store = write_tables(tmp_path, settings, skill=lambda run: 0.99, size=(anchors, 20))
    cells = store.table("summary").query("encoder != 'none'")
    assert list(cells.p_adjusted.notna()) == [tested] * 2
    assert tested or not cells.beats_baseline.any()


def test_a_sign_confined_to_few_blocks_is_not_tested(tmp_path):
    settings = settings_for({"liver": {"tasks": ["sign"]}}, splits=["chromosome_cv"])
    write_runs(tmp_path, settings)
    for run in all_runs(settings):
        path = paths.within(tmp_path, run.predictions)
        rows = read_parquet(path)
        rare = rows.anchor_id.isin(["anchor1", "anchor2", "anchor3"]).astype(float)
        write_parquet(path, rows.assign(truth=rare, prediction=rare * (run.encoder != "none")))
    write_summary(settings, tmp_path)
    cells = pd.read_csv(tmp_path / "tables/summary.tsv", sep="\t").query("encoder != 'none'")
    assert list(cells.estimate) == [1] * 4
    assert not cells.beats_baseline.any()


def test_cells_use_only_the_seeds_whose_baselines_ran(tmp_path):
    def status(run):
        absent = run.model == "anchor_mean" and (run.seed == 2 or run.split == "chromosome_cv")
        return "stale" if absent else "ok"

    store = write_tables(tmp_path, settings_for(seeds=[1, 2]), skill=kmer_knows, status=status)
    cells = store.table("summary").query("encoder != 'none'").groupby("split").note.unique()
    assert list(cells["chromosome_cv"]) == ["baselines not run"]
    assert "1 of 2 seeds" in cells["random"][0]
    assert not store.table("summary").beats_baseline.any()


def test_predictions_are_joined_by_key_not_by_order(tmp_path):
    settings = settings_for()
    store = write_tables(tmp_path, settings, skill=kmer_knows)
    before = store.table("summary")
    for number, run in enumerate(all_runs(settings)):
        path = paths.within(tmp_path, run.predictions)
        write_parquet(path, read_parquet(path).sample(frac=1, random_state=number))
    write_summary(settings, tmp_path)
    pd.testing.assert_frame_equal(store.table("summary"), before)

    write_parquet(path, read_parquet(path).assign(pos=1))
    with pytest.raises(UserError, match="does not hold"):
        write_summary(settings, tmp_path)
