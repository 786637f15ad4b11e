"""From a tissue's settings to its checked variants, and the ledger of the rest."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from snpbench.config.tissues import Dataset
from snpbench.data.genome import Genome
from snpbench.data.harmonise import keep_consistent_anchors, keep_cpgs, match_genome
from snpbench.data.ledger import Ledger
from snpbench.data.rows import KEY, rows_at
from snpbench.data.selection import KNOWN_WHERE_GIVEN, select
from snpbench.data.stream import QtlStream
from snpbench.errors import UserError
from snpbench.storage import sha256_of, write_json, write_parquet, write_tsv

log = logging.getLogger(__name__)

_COLUMNS = dict.fromkeys(KEY, "str") | {
    "pos": "int64",
    "anchor_pos": "int64",
    "slope": "float64",
    "length": "int64",
}


@dataclass(frozen=True)
class Built:
    """A dataset in memory."""

    variants: pd.DataFrame
    ledger: Ledger
    record: dict[str, Any]

    def write(self, out: Path) -> None:
        write_parquet(out / "variants.parquet", self.variants)
        write_tsv(out / "dropped.tsv", self.ledger.table())
        # Snakemake judges a small input by its checksum, so this file must change with the rows.
        rows = sha256_of(out / "variants.parquet")
        write_json(out / "dataset.json", {**self.record, "variants_sha256": rows})


def write_dataset(tissue: str, settings: Dataset, genome: Path, out: Path) -> None:
    """Write a tissue's variants.parquet, dropped.tsv and dataset.json."""
    built = build_dataset(tissue, settings, Genome(genome))
    kept = f"{tissue}: kept {len(built.variants):,} of {built.ledger.rows_read:,} rows"
    log.info("\n".join([kept, *built.ledger.lines()]))
    built.write(out)


def build_dataset(tissue: str, settings: Dataset, genome: Genome) -> Built:
    stream = QtlStream(tissue, settings, genome)
    rows, ledger = stream.read(), stream.ledger
    if rows is not None:
        rows = match_genome(rows, genome, ledger, f"Set tissues.{tissue}.genome to their build.")
        rows = keep_consistent_anchors(rows, ledger)
        if settings.anchor == "cpg":
            rows = keep_cpgs(rows, genome, ledger)
        rows = select(rows, settings, genome, ledger)
    if rows is None or rows.empty:
        raise _nothing_left(tissue, ledger)
    return finish(
        tissue,
        settings,
        rows,
        ledger,
        format=stream.first.format,
        container=stream.first.table.container,
        columns=stream.first.headings,
        anchors_format=stream.anchors.format if stream.anchors else None,
    )


def finish(
    tissue: str, settings: Dataset, rows: pd.DataFrame, ledger: Ledger, **understood: Any
) -> Built:
    """The stored columns of the final rows, and their record."""
    variants = rows[list(_COLUMNS)].astype(_COLUMNS)
    for name in KNOWN_WHERE_GIVEN:
        if name in rows and (known := rows[name].mask(rows[name] == "")).notna().any():
            variants[name] = known
    variants = variants.reset_index(drop=True)
    lengths = sorted(settings.lengths)
    by_length = {str(length): rows_at(variants, length, settings.length_sets) for length in lengths}
    record = {
        "tissue": tissue,
        "genome": settings.genome,
        "anchor": settings.anchor,
        "lengths": lengths,
        "length_sets": settings.length_sets,
        "simulated": settings.simulated,
        **understood,
        "rows_read": ledger.rows_read,
        "rows_kept": len(variants),
        "swapped": int(rows["swapped"].sum()),
        "rows_by_length": {length: len(part) for length, part in by_length.items()},
        "anchors_by_length": {
            length: len(part.drop_duplicates(["chrom", "anchor_id"]))
            for length, part in by_length.items()
        },
    }
    return Built(variants, ledger, record)


def _nothing_left(tissue: str, ledger: Ledger) -> UserError:
    if not ledger.rows_read:
        return UserError(f"{ledger.files[0]} has a header and no rows. Export it again.")
    return UserError(
        "\n".join(
            [
                f"{ledger.files[0]}: none of its {ledger.rows_read:,} rows is left.",
                *ledger.lines(),
                f"Check the genome, the side files, `lengths` and `filters` of tissues.{tissue}.",
            ]
        )
    )
