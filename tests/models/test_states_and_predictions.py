import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from fitting import small_options
from planted import planted_bases, planted_dense
from snpbench.config.analyses import Predict
from snpbench.config.tissues import SplitOptions
from snpbench.data.new_variants import write_new_variants
from snpbench.data.rows import KEY
from snpbench.evaluation import predict
from snpbench.evaluation.states import principal_components, write_states
from snpbench.storage import read_parquet


@pytest.mark.parametrize("landmarks", [200, 70])
@pytest.mark.parametrize("make", [planted_dense, planted_bases])
def test_components_equal_pca_fitted_on_the_landmarks(make, landmarks):
    features, _ = make(139, 60)
    values = features.dense().astype(float)
    expected = (
        PCA(50, svd_solver="full").fit(values[:: 1 if landmarks > 139 else 2]).transform(values)
    )
    ours = principal_components(features, landmarks)
    np.testing.assert_allclose(np.abs(ours), np.abs(expected), atol=1e-6)


def test_a_single_row_has_one_component():
    assert principal_components(planted_dense(1, 5)[0]).tolist() == [[0]]


def states_of(study):
    out = study.out / "states.parquet"
    split = study.split(study.run.split)
    write_states(study.run, study.data, split, study.options, study.features, 1, out)
    return read_parquet(out)


def test_hidden_states_are_those_behind_the_runs_predictions(study):
    _, predictions = study.fit("mlp", split="chromosome_cv")
    states = states_of(study)
    joined = predictions.query("fold == 0").merge(states, on=KEY, how="outer", validate="1:1")
    assert joined.notna().all().all()
    # The head is linear, so the very same fit leaves no residual.
    design = joined.filter(like="hidden_").assign(intercept=1.0).to_numpy(float)
    weights = np.linalg.lstsq(design, joined["prediction"])[0]
    np.testing.assert_allclose(design @ weights, joined["prediction"], atol=1e-3)
    assert design.shape[1] <= 17 < len(joined)


def test_other_models_have_inputs_only_and_a_skipped_run_has_no_rows(study):
    study.fit("knn")
    states = states_of(study)
    assert len(states) == 200 and "input_0" in states and "hidden_0" not in states
    study.fit("mlp", options=small_options("mlp", max_mem_mb=1))
    assert states_of(study).empty


def predictions_for(study, variants):
    """Scores (chrom, pos, ref, alt) lines with the study's latest run."""
    path, new, out = study.out / "new.tsv", study.out / "new", study.out / "scored.tsv"
    pd.DataFrame(variants, columns=KEY[:4]).to_csv(path, sep="\t", index=False)
    run = study.run
    cell = {key: getattr(run, key) for key in ("task", "tissue", "length", "encoder", "model")}
    write_new_variants(Predict(**cell, variants=str(path)), study.settings, study.genome, new)
    predict.write_predictions(
        *(run, study.data, study.features, new, study.encode(new), study.options),
        *(SplitOptions(), study.out / "run.json", 1, out),
    )
    return pd.read_csv(out, sep="\t")


@pytest.mark.parametrize(
    ("model", "task"), [("svm", "sign"), ("xgboost", "slope"), ("mlp", "slope")]
)
def test_every_input_gets_its_own_alts_prediction_or_a_reason(
    study, study_of, model, task, monkeypatch
):
    monkeypatch.setattr(predict, "_BLOCK_CELLS", 100)
    smaller = study_of(lambda table: table[table["chrom"] != "chr3"])
    record, _ = smaller.fit(model, task)
    new = study.table.query("chrom == 'chr3'").iloc[::-1]
    lines = new[KEY[:4]].to_numpy().tolist()
    chrom, pos, ref, alt = lines[0]
    labelled = study.table.iloc[0, :4].tolist()
    extra = [lines[0], [chrom, pos, alt, ref], [chrom, pos, ref, ref + "TT"], labelled]
    table = predictions_for(smaller, lines + extra)

    assert table[KEY[:4]].to_numpy().tolist() == lines + extra
    assert np.corrcoef(table["prediction"][:100], new["slope"])[0, 1] > 0.75
    first, repeated, swapped, indel, _ = table["prediction"].iloc[[0, -4, -3, -2, -1]]
    assert repeated == pytest.approx(first, abs=1e-5)
    assert swapped == pytest.approx((1 if task == "sign" else 0) - first, abs=1e-5)
    assert np.isnan(indel) and table["reason"].notna().tolist() == [False] * 102 + [True, False]
    assert table["in_training"].dropna().tolist() == [False] * 102 + [True]
    score = record["metrics"]["auroc" if task == "sign" else "pcc"]
    np.testing.assert_allclose(table["held_out_score"], score)
    assert table["simulated"].all() and not table["untrained"].any()
    assert table["warning"].str.contains("given that the variant is a QTL.*simulated").all()


def test_the_refit_uses_the_test_rows_too(study):
    # Only the inner folds of all 550 rows can hold this k.
    study.fit("knn", options=small_options("knn", grid={"k": 550 * 4 // 5}))
    table = predictions_for(study, study.table[KEY[:4]].iloc[:3])
    assert table["prediction"].notna().all()
    assert table["warning"].str.contains("no held-out score: too few rows").all()


def test_with_no_model_or_no_usable_variant_each_line_says_why(study):
    study.fit("svm", options=small_options("svm", max_rows=10))
    table = predictions_for(study, [study.table.iloc[0, :4].tolist(), ["chr1", 5, "AT", "A"]])
    assert table["prediction"].isna().all() and table["reason"].notna().all()
    assert table["reason"].str.startswith("no model: ").tolist() == [True, False]
    study.fit("svm")
    assert predictions_for(study, [["chr1", 5, "AT", "A"]])["reason"].notna().all()
