"""A results folder in the real formats, with made-up rows and predictions in place of fits."""

from functools import cache

import numpy as np
import pandas as pd

from snpbench import paths
from snpbench.config.settings import Settings
from snpbench.data.rows import KEY, rows_at
from snpbench.data.splits import assign
from snpbench.evaluation.collect import COLUMNS
from snpbench.evaluation.leakage import write_leakage
from snpbench.evaluation.metrics import score
from snpbench.evaluation.results import Results
from snpbench.evaluation.summary import write_summary
from snpbench.grid import all_runs
from snpbench.storage import write_json, write_parquet, write_tsv


def settings_for(tissues=None, **more):
    """Settings whose tissues need only the keys that matter to a test."""
    tissues = tissues or {"liver": {}}
    common = {"table": "qtls.tsv", "genome": "g", "tasks": ["slope"]}
    defaults = {"models": ["svm", "knn"], "seeds": [17], "statistics": {"resamples": 500}}
    return Settings(
        genomes={"g": "genome.fa"},
        tissues={name: common | given for name, given in tissues.items()},
        **(defaults | more),
    )


def linked_variants(rng, tissue, anchors, per_anchor):
    """Each anchor has a block to itself, and its SNPs share its effect."""
    lengths = sorted(tissue.lengths)
    anchor = np.repeat(np.arange(anchors * len(lengths)), per_anchor)
    length = np.array(lengths)[anchor % len(lengths)]
    anchor_pos = (anchor // 22 + 1) * 1_000_000 + 500_000
    offset = (rng.uniform(-0.4, 0.4, len(anchor)) * length).astype(int)
    variants = pd.DataFrame(
        {
            "chrom": [f"chr{number % 22 + 1}" for number in anchor],
            "pos": anchor_pos + offset,
            "ref": rng.choice(["A", "C"], len(anchor)),
            "alt": rng.choice(["G", "T"], len(anchor)),
            "anchor_id": [f"anchor{number}" for number in anchor],
            "anchor_pos": anchor_pos,
            "slope": rng.normal(size=anchor.max() + 1)[anchor] + rng.normal(0, 0.3, len(anchor)),
            "length": length,
        }
    )
    return variants.drop_duplicates(KEY).sort_values(KEY, ignore_index=True)


def _write_dataset(store, name, tissue, variants):
    folder = store.path(paths.DATA, tissue=name)
    by_length = {str(n): rows_at(variants, n, tissue.length_sets) for n in tissue.lengths}
    write_parquet(folder / "variants.parquet", variants)
    dropped = {"reason": ["not a SNP"], "count": [3], "example": ["chr1 100 A AT"]}
    write_tsv(folder / "dropped.tsv", pd.DataFrame(dropped))
    record = tissue.model_dump(include={"genome", "anchor", "lengths", "length_sets", "simulated"})
    record |= {"tissue": name, "rows_read": len(variants) + 3, "rows_kept": len(variants)}
    record |= {"swapped": 0, "rows_by_length": {n: len(r) for n, r in by_length.items()}}
    record["anchors_by_length"] = {n: r.anchor_id.nunique() for n, r in by_length.items()}
    write_json(folder / "dataset.json", record)


def _predict(rng, run, rows, skill):
    """`rows` has a line for each row and fold, with its role."""
    truth = (rows.slope > 0).astype(float) if run.task == "sign" else rows.slope
    test = rows.role == "test"
    if run.encoder == "none":
        known = truth.mask(test)
        by = {"constant": [], "anchor_mean": ["anchor_id"], "substitution": ["ref", "alt"]}
        predicted = known.groupby([rows[c] for c in ["fold", *by[run.model]]]).transform("mean")
        predicted = predicted.fillna(known.groupby(rows.fold).transform("mean"))[test]
    else:
        slope = rows.slope[test]
        predicted = skill * slope + np.sqrt(1 - skill**2) * rng.normal(size=len(slope))
        predicted = 1 / (1 + np.exp(-predicted)) if run.task == "sign" else predicted
    return rows.loc[test, [*KEY, "fold"]].assign(truth=truth[test], prediction=predicted)


def write_runs(folder, settings, skill=lambda run: 0, status=lambda run: "ok", size=(60, 3)):
    """Write all that precedes the statistics.

    `skill` gives a run's true correlation with the slope. `size` is anchors a length and SNPs an
    anchor, or a dict of these by tissue.
    """
    store, rng = Results(folder), np.random.default_rng(5)
    for name, tissue in settings.tissues.items():
        shape = size[name] if isinstance(size, dict) else size
        _write_dataset(store, name, tissue, linked_variants(rng, tissue, *shape))

    @cache
    def split_rows(tissue, length, split, seed):
        rows = store.rows(tissue, length)
        roles = assign(rows, length, split, seed, settings.split_options)
        path = store.path(paths.SPLIT, tissue=tissue, length=length, split=split, seed=seed)
        write_parquet(path, roles)
        return roles.merge(rows, on=KEY)

    lines = []
    for run in all_runs(settings):
        untrained = run.encoder != "none" and settings.encoder(run.encoder).untrained
        line = run._asdict() | {"status": status(run), "untrained": untrained}
        line |= {"simulated": settings.tissues[run.tissue].simulated, "reason": "made up"}
        if line["status"] == "ok":
            rows = split_rows(run.tissue, run.length, run.split, run.seed)
            predictions = _predict(rng, run, rows, skill(run))
            line |= {"reason": None, "n_test": len(predictions), "n_train": len(rows)}
            line["fit_seconds"] = rng.lognormal(2, 1.5)
            scores = score(run.task, predictions)
            write_parquet(paths.within(folder, run.predictions), predictions)
            record = line | {"metrics": scores, "versions": {"numpy": np.__version__}}
            record["fingerprint"] = "made up"
            write_json(paths.within(folder, run.record), record)
            line |= scores
            _write_manifest(store, run, untrained)
        lines.append(line)
    write_tsv(store.table_path("metrics"), pd.DataFrame(lines, columns=COLUMNS))
    return store


def _write_manifest(store, run, untrained):
    path = store.path(paths.FEATURES, **run._asdict())
    if run.encoder != "none" and not path.exists():
        span = 196_608 if run.encoder == "enformer" else 501 if run.view == "diff" else run.length
        record = {"span": span, "centred_on": "variant" if run.view == "diff" else "anchor"}
        record |= {"passes": 100, "passes_run": 50, "seconds": 0.1 * len(run.encoder)}
        record |= {"untrained": untrained, "checkpoint": None, "unseen_variants": 0}
        write_json(path, record | {"versions": {}})


def write_tables(folder, settings, **how):
    """Write all that precedes the report."""
    store = write_runs(folder, settings, **how)
    write_summary(settings, folder)
    write_leakage(settings, folder)
    return store
