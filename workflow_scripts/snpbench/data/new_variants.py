"""Unlabelled variants for `predict:`, harmonised exactly as the labelled rows were."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from snpbench.config.analyses import Predict
from snpbench.config.tissues import Dataset, known_columns
from snpbench.data.anchors import Anchors, read_anchors
from snpbench.data.cells import gathered
from snpbench.data.columns import ANCHOR, VARIANT, find_columns, vocabulary
from snpbench.data.dataset import finish
from snpbench.data.files import single_file
from snpbench.data.formats import places_anchors, require_alleles, require_variant_columns
from snpbench.data.genome import Genome
from snpbench.data.harmonise import distances, keep_cpgs, keep_snps, match_genome, place_anchors
from snpbench.data.ledger import Ledger
from snpbench.data.parse import parse_rows
from snpbench.data.rows import KEY
from snpbench.data.tables import open_table
from snpbench.errors import UserError
from snpbench.storage import write_parquet

MAX_NEW_VARIANTS = 1_000_000
# One or two typos in a short list get their reason; they are no sign of the wrong build.
_TOLERATED = 2


class _RowLedger(Ledger):
    """Also remembers each row's own reason."""

    def __init__(self, path: Path, rows: int) -> None:
        super().__init__([path])
        self.rows_read = rows
        self.reasons = np.full(rows, None)

    def drop(self, rows: pd.DataFrame, bad: Any, reason: str) -> pd.DataFrame:
        self.reasons[rows.index[np.asarray(bad, dtype=bool)]] = reason
        return super().drop(rows, bad, reason)


def write_new_variants(settings: Predict, dataset: Dataset, genome: Path, out: Path) -> None:
    """Write a dataset folder of the variants that can be scored, and inputs.parquet of them all."""
    reference = Genome(genome)
    path = single_file(settings.variants, "predict.variants")
    given = _read(path, settings, dataset)
    ledger = _RowLedger(path, len(given))

    rows = keep_snps(given, reference, None, ledger)
    anchors = None
    if dataset.anchor != "variant" and (settings.anchors or not places_anchors(dict(given))):
        anchors = _anchors(settings, dataset, reference)
        nearest = anchors.nearest(rows["chrom"], rows["pos"])
        named = rows.get("anchor_id", nearest)
        rows = rows.assign(anchor_id=named.where(named != "", nearest))
    rows = place_anchors(rows, dataset.anchor, anchors, reference, ledger)
    rows = match_genome(rows, reference, ledger, "Lift them over to its build.", _TOLERATED)
    rows = ledger.drop(rows, distances(rows) > settings.length // 2, "outside_window")
    if dataset.anchor == "cpg":
        rows = keep_cpgs(rows, reference, ledger, _TOLERATED)
    moves = rows.groupby(["chrom", "anchor_id"])["anchor_pos"].transform("nunique") > 1
    rows = ledger.drop(rows, moves, "ambiguous_anchor")

    write_parquet(out / "inputs.parquet", _inputs(given, rows, ledger.reasons))
    # A repeated variant is scored once, and each of its input lines joins to that score.
    rows = rows.sort_values(KEY).assign(length=settings.length)
    rows = ledger.drop(rows, rows.duplicated(KEY), "exact_duplicate")
    one_length = dataset.model_copy(update={"lengths": [settings.length]})
    finish(settings.tissue, one_length, rows, ledger, format="new variants").write(out)


def _read(path: Path, settings: Predict, dataset: Dataset) -> pd.DataFrame:
    """A line for each row and ALT, in input order."""
    try:
        chosen = known_columns(dict(settings.columns))
    except ValueError as error:
        raise UserError(f"predict.columns: {error}") from error
    if chosen.keys() & {"effect_allele", "other_allele"}:
        raise UserError("predict.columns: the prediction is for ALT. Name the alleles ref and alt.")
    spellings = VARIANT | ANCHOR[dataset.anchor]
    parts = []
    with open_table(path, vocabulary(spellings, chosen), "a VCF or a table of variants") as table:
        columns = find_columns(table, spellings, chosen)
        require_variant_columns(table, columns)
        for cells in gathered(table.batches(columns)):
            parts.append(parse_rows(cells))
            require_alleles(parts[-1], cells, "Give a VCF")
            if sum(map(len, parts)) > MAX_NEW_VARIANTS:
                raise UserError(f"{path} has over {MAX_NEW_VARIANTS:,} rows, the limit. Split it.")
    if not parts:
        raise UserError(f"{path} has a header and no variants. Export it again.")
    rows = pd.concat(parts, ignore_index=True)
    rows = rows.assign(row=rows.index + 1, alt=rows["alt"].str.split(","), file=0, slope=np.nan)
    return rows.explode("alt", ignore_index=True).astype({"alt": "str"})


def _anchors(settings: Predict, dataset: Dataset, genome: Genome) -> Anchors:
    source = settings.anchors or dataset.anchors
    if source is None:
        raise UserError(
            f"predict: windows are centred on a {dataset.anchor}, and the new variants do not say "
            "where theirs is. Set predict.anchors to a GTF, a manifest, a BED file or a table."
        )
    return read_anchors(single_file(source, "predict.anchors"), dataset.anchor, genome)


def _inputs(given: pd.DataFrame, rows: pd.DataFrame, reasons: np.ndarray) -> pd.DataFrame:
    names = {name: f"input_{name}" for name in KEY[:4]} | {"variant_id": "id"}
    inputs = given[["row", "variant_id", *KEY[:4]]].rename(columns=names)
    inputs = inputs.join(rows[[*KEY, "anchor_pos"]])
    inputs["swapped"] = rows["swapped"].reindex(inputs.index, fill_value=False).astype(bool)
    inputs["reason"] = pd.array(reasons, dtype="string")
    return inputs.astype(dict.fromkeys(["input_pos", "pos", "anchor_pos"], "Int64"))
