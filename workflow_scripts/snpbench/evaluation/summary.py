"""Writes summary.tsv, comparisons.tsv and averages.tsv from the runs' predictions."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from snpbench.config.models import BASELINES
from snpbench.config.runs import CELL_KEYS, NO_ENCODER, RUN_KEYS, Run
from snpbench.config.settings import Settings
from snpbench.data.rows import KEY, bare_chroms
from snpbench.errors import UserError
from snpbench.evaluation.bootstrap import Bootstrap
from snpbench.evaluation.comparisons import CellKey, average, compare
from snpbench.evaluation.family import MIN_BLOCKS_OF_A_CLASS, Method, Scored, judge
from snpbench.evaluation.jackknife import Estimate, jackknife
from snpbench.evaluation.metrics import MAIN_METRIC, is_constant
from snpbench.evaluation.results import Results
from snpbench.storage import write_tsv

FAMILY_KEYS = ["task", "tissue", "length", "split"]

_INTERVAL = ["ci_low", "ci_high"]
COLUMNS = {
    "summary": [
        *CELL_KEYS,
        *("metric", "estimate", *_INTERVAL, "baseline", "delta", "p_adjusted", "beats_baseline"),
        *("baseline_name", "delta_low", "delta_high", "may_be_best"),
        *("n_seeds", "n_test", "n_blocks", "simulated", "untrained", "note"),
    ],
    "comparisons": [
        *(*FAMILY_KEYS, "factor", "a", "b", "metric", "estimate_a", "estimate_b", "delta"),
        *(*_INTERVAL, "p_adjusted", "differs", "paired", "n_cells", "paper_t", "paper_p"),
        *("simulated", "untrained", "note"),
    ],
    "averages": [
        *("task", "anchor", "split", "factor", "level", "metric", "estimate", *_INTERVAL),
        *("baseline", "n_cells", "n_blocks", "simulated", "untrained"),
    ],
}


class Blocks:
    """Numbers the blocks of anchors. Tissues on one genome share them, as they share QTLs."""

    def __init__(self, variants: dict[str, pd.DataFrame], settings: Settings) -> None:
        places = [
            pd.DataFrame(
                {
                    "genome": settings.tissues[tissue].genome,
                    "chrom": bare_chroms(rows["chrom"]),
                    "bin": (rows["anchor_pos"] - 1) // settings.statistics.block_size,
                }
            )
            for tissue, rows in variants.items()
        ]
        stacked = pd.concat(places, keys=list(variants))
        numbers = stacked.groupby(["genome", "chrom", "bin"]).ngroup()
        self.count = int(numbers.max()) + 1
        self._tables = {
            tissue: rows[KEY].assign(block=numbers[tissue].to_numpy())
            for tissue, rows in variants.items()
        }
        self._recent: dict[tuple[str, int], tuple[pd.DataFrame, np.ndarray]] = {}

    def of(self, run: Run, predictions: pd.DataFrame) -> np.ndarray:
        """The block of each predicted row, joined by key."""
        keys = predictions[KEY]
        recent = self._recent.get((run.tissue, run.seed))
        if recent is None or not keys.equals(recent[0]):
            block = keys.merge(self._tables[run.tissue], how="left", on=KEY)["block"]
            if block.isna().any():
                raise out_of_date(run)
            recent = self._recent[run.tissue, run.seed] = keys, block.to_numpy(dtype=int)
        return recent[1]


def out_of_date(run: Run) -> UserError:
    return UserError(
        f"Run {run.name} predicts rows that the dataset of {run.tissue} does not hold. "
        "Run the workflow without only= and existing_only= to bring both up to date."
    )


def runs_in(table: pd.DataFrame) -> list[Run]:
    return [Run(*keys) for keys in table[list(RUN_KEYS)].itertuples(index=False)]


def write_summary(settings: Settings, results: Path) -> None:
    """Intervals for every cell, its test against the baselines, and the comparisons."""
    store = Results(results)
    metrics = store.table("metrics")
    anchors = metrics["tissue"].map({name: t.anchor for name, t in settings.tissues.items()})
    tables: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for (_, anchor), runs in metrics.groupby(["task", anchors], sort=False):
        done = runs[runs["status"] == "ok"]
        variants = {tissue: store.variants(tissue) for tissue in done["tissue"].unique()}
        for tissue, rows in variants.items():
            if rows is None:
                raise out_of_date(runs_in(done[done["tissue"] == tissue])[0])
        if done.empty:
            continue
        blocks = Blocks(variants, settings)
        cells: dict[CellKey, Scored] = {}
        for _, family in runs.groupby(FAMILY_KEYS, sort=False):
            cells |= _score_family(family, store, blocks, settings)
        tables["summary"] += [key._asdict() | cell.columns for key, cell in cells.items()]
        cells = {key: cell for key, cell in cells.items() if key.encoder != NO_ENCODER}
        fitted = done[done["encoder"] != NO_ENCODER]
        tables["comparisons"] += compare(cells, fitted, settings)
        tables["averages"] += [row | {"anchor": anchor} for row in average(cells, settings)]
    for name, columns in COLUMNS.items():
        table = pd.DataFrame(tables[name], columns=columns)
        if "length" in table:
            table = table.astype({"length": "Int64"})
        write_tsv(store.table_path(name), table)


def _score_family(
    family: pd.DataFrame, store: Results, blocks: Blocks, settings: Settings
) -> dict[CellKey, Scored]:
    task, tissue, length, split = family[FAMILY_KEYS].iloc[0]
    metric = MAIN_METRIC[task]
    done = family[family["status"] == "ok"]
    estimates: dict[Method, dict[int, Estimate]] = defaultdict(dict)
    holds_class = np.zeros((2, blocks.count), dtype=bool)
    varying: set[Method] = set()
    for run in runs_in(done):
        predictions = store.predictions(run)
        block = blocks.of(run, predictions)
        truth, predicted = (predictions[name].to_numpy(float) for name in ("truth", "prediction"))
        holds_class[(truth > 0).astype(int), block] = True
        fold = predictions["fold"].to_numpy()
        method = Method(run.encoder, run.view, run.model)
        if estimate := jackknife(metric, truth, predicted, fold, block, blocks.count):
            estimates[method][run.seed] = estimate
        if not all(is_constant(predicted[fold == number]) for number in np.unique(fold)):
            varying.add(method)

    # Counted, since a baseline that the grid lacks has no line to say so.
    finished = (family["encoder"] == NO_ENCODER) & family["status"].isin(["ok", "skipped"])
    baselines = finished.groupby(family["seed"]).sum()
    cells = judge(
        estimates,
        metric,
        Bootstrap.for_splits(settings.statistics, split),
        unfinished_seeds=set(baselines.index[baselines < len(BASELINES)]),
        rare_class=task == "sign" and holds_class.sum(axis=1).min() < MIN_BLOCKS_OF_A_CLASS,
    )
    records = defaultdict(list)
    for record in done.to_dict("records"):
        records[Method(*(record[key] for key in Method._fields))].append(record)
    for method, cell in cells.items():
        used = [record for record in records[method] if record["seed"] in cell.seeds]
        notes = [
            cell.untestable,
            "" if method in varying else "constant prediction",
            f"{len(used)} of {len(settings.seeds)} seeds" * (len(used) < len(settings.seeds)),
        ]
        cell.columns |= {label: used[0][label] for label in ("simulated", "untrained")}
        cell.columns["n_test"] = round(np.mean([record["n_test"] for record in used]))
        cell.columns["note"] = "; ".join(filter(None, notes))
    return {
        CellKey(task, tissue, int(length), *method, split): cell for method, cell in cells.items()
    }
