"""Gene-set enrichment, offline, against the genes that could have been selected."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from snpbench.data.files import open_text
from snpbench.data.rows import bare_chroms
from snpbench.errors import UserError

COLUMNS = [
    *("gene_set", "description", "hits", "selected", "set_size", "background"),
    *("fold_enrichment", "p", "q", "genes"),
]


class GeneSet(NamedTuple):
    name: str
    description: str
    genes: frozenset[str]


def gene_key(name: str) -> str:
    """A gene's name as it is matched: upper case, and an Ensembl ID without its version."""
    return re.sub(r"^(ENS[A-Z]*\d+)\.\d+$", r"\1", name.strip().upper())


def read_gmt(path: Path) -> list[GeneSet]:
    """A set a line: its name, a description and its genes, separated by tabs."""
    sets: dict[str, GeneSet] = {}
    with open_text(path) as text:
        for number, line in enumerate(text, 1):
            if not line.strip(' \t\n"\x1a') or line.startswith("#"):
                continue
            cells = _cells(line)
            if len(cells) < 2:
                raise UserError(
                    f"{path}, line {number}: no tab. A GMT file has a gene set a line: its name, "
                    "a description and its genes, separated by tabs."
                )
            name, description, *genes = cells
            found = GeneSet(name, description, frozenset(map(gene_key, filter(None, genes))))
            if sets.setdefault(name, found).genes != found.genes:
                raise UserError(
                    f'{path}, line {number}: an earlier set is also called "{name}", with other '
                    "genes. Rename one."
                )
    if not any(found.genes for found in sets.values()):
        raise UserError(f"{path} lists no genes. Give a GMT file with a gene set a line.")
    return list(sets.values())


def _cells(line: str) -> list[str]:
    # Spreadsheets quote cells; elsewhere a quote is just a character.
    try:
        cells = next(csv.reader([line], delimiter="\t", strict=True))
    except csv.Error:
        cells = line.split("\t")
    return [cell.strip() for cell in cells]


def genes_near(genes: pd.DataFrame, anchors: pd.DataFrame, distance: int) -> pd.DataFrame:
    """The genes whose `tss` is within `distance` bp of any `anchor_pos`."""
    near = np.zeros(len(genes), dtype=bool)
    chroms, tss = bare_chroms(genes["chrom"]).to_numpy(), genes["tss"].to_numpy(np.int64)
    for chrom, positions in anchors["anchor_pos"].groupby(bare_chroms(anchors["chrom"])):
        ordered, here = np.sort(positions), chroms == chrom
        first = np.searchsorted(ordered, tss[here] - distance)
        near[here] = np.searchsorted(ordered, tss[here] + distance, side="right") > first
    return genes[near]


def enrichment(
    selected: Iterable[str], background: Iterable[str], sets: list[GeneSet], min_size: int
) -> pd.DataFrame:
    """A one-sided hypergeometric test of each set, with Benjamini and Hochberg's q-values.

    The background is cut to the genes that some set lists. Sets with no hit count as tests too.
    """
    universe = set(background) & set().union(*(found.genes for found in sets))
    chosen = set(selected) & universe
    rows = [
        (found.name, found.description, len(members), sorted(members & chosen))
        for found in sets
        if len(members := found.genes & universe) >= min_size
    ]
    if not rows or not chosen:
        return pd.DataFrame(columns=COLUMNS)
    table = pd.DataFrame(rows, columns=["gene_set", "description", "set_size", "genes"])
    hits = table["genes"].map(len)
    p_values = stats.hypergeom.sf(hits - 1, len(universe), table["set_size"], len(chosen))
    table = table.assign(
        hits=hits,
        selected=len(chosen),
        background=len(universe),
        fold_enrichment=hits / len(chosen) / (table["set_size"] / len(universe)),
        p=p_values,
        q=stats.false_discovery_control(p_values.clip(0, 1)),
        genes=table["genes"].map(" ".join),
    )
    return table.sort_values(["p", "gene_set"], ignore_index=True)[COLUMNS]
