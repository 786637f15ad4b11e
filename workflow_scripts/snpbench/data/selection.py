"""Filters that need all the harmonised rows at once. None depends on row order."""

import numpy as np
import pandas as pd

from snpbench.config.tissues import Dataset
from snpbench.data.genome import Genome
from snpbench.data.harmonise import TOLERATED_SHARE, distances
from snpbench.data.ledger import Ledger
from snpbench.data.rows import KEY, key_hashes
from snpbench.errors import UserError

KNOWN_WHERE_GIVEN = ["strand", "af", "slope_se", "pval"]


def select(rows: pd.DataFrame, settings: Dataset, genome: Genome, ledger: Ledger) -> pd.DataFrame:
    """The final rows, unique and sorted by key, each with its `length`."""
    filters = settings.filters
    rows = _without_duplicates(rows, ledger)
    lengths = np.sort(settings.lengths)
    rows = rows.assign(length=lengths[np.searchsorted(lengths // 2, distances(rows))])
    if settings.length_sets == "matched":
        rows = ledger.drop(rows, rows["length"] > lengths[0], "beyond_shortest_length")
    if filters.max_n_fraction is not None:
        longest = int(lengths[-1]) if settings.length_sets == "matched" else None
        too_many = _n_fractions(rows, genome, longest) > filters.max_n_fraction
        rows = ledger.drop(rows, too_many, "too_many_n")
    if filters.lead_per_anchor:
        rows = ledger.drop(rows, ~_is_lead(rows), "not_lead_variant")
    if filters.max_pval is None and "pval" in rows:
        _refuse_noise(rows, ledger)
    if filters.balance_signs:
        rows = rows.assign(turn=_paired_turns(rows))
        rows = ledger.drop(rows, rows["turn"].isna(), "sign_balance")
    if filters.max_rows is not None:
        turns = rows["turn"] if filters.balance_signs else _shuffled(rows, "max_rows")
        rows = ledger.drop(rows, turns.rank(method="first") > filters.max_rows, "over_max_rows")
    return rows


def _without_duplicates(rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    tie_breaks = [name for name in ["pval", *KNOWN_WHERE_GIVEN[:-1], "trait"] if name in rows]
    rows = rows.sort_values(KEY + tie_breaks)
    slopes = rows.groupby(KEY, sort=False)["slope"]
    conflict = slopes.transform("min") != slopes.transform("max")
    rows = ledger.drop(rows, conflict, "conflicting_duplicate")
    return ledger.drop(rows, rows.duplicated(KEY), "exact_duplicate")


def _n_fractions(rows: pd.DataFrame, genome: Genome, length: int | None) -> np.ndarray:
    lengths = [length] * len(rows) if length else rows["length"].tolist()
    windows = list(zip(rows["chrom"].tolist(), rows["anchor_pos"].tolist(), lengths, strict=True))
    shares = {key: genome.window(*key).count("N") / key[2] for key in dict.fromkeys(windows)}
    return np.array([shares[key] for key in windows])


def _is_lead(rows: pd.DataFrame) -> np.ndarray:
    """Smallest p-value; ties, or a table with none, go by z-score, posterior, slope and hash."""
    ranking = pd.DataFrame({"trait": rows["trait"], "chrom": rows["chrom"]}).assign(
        pval=rows.get("pval", np.nan),
        z=-(rows["slope"] / rows.get("slope_se", np.nan)).abs(),
        pip=-rows.get("pip", np.nan),
        size=-rows["slope"].abs(),
        chance=_shuffled(rows, "lead"),
    )
    ranking = ranking.sort_values(["pval", "z", "pip", "size", "chance"])
    return rows.index.isin(ranking.drop_duplicates(["chrom", "trait"]).index)


def _refuse_noise(rows: pd.DataFrame, ledger: Ledger) -> None:
    noise = int((rows["pval"] > 0.05).sum())
    if noise > TOLERATED_SHARE * len(rows):
        raise UserError(
            f"{ledger.files[0]}: {noise:,} of the {len(rows):,} rows left have p > 0.05, so this "
            "looks like a table of all pairs, whose slopes are mostly noise. "
            "Set `filters: {max_pval: 1e-5}`, or `max_pval: 1` to keep them all."
        )


def _shuffled(rows: pd.DataFrame, salt: str) -> pd.Series:
    """Each row's place in a shuffle of the keys."""
    return pd.Series(key_hashes(rows, salt).argsort().argsort(), rows.index)


def _paired_turns(rows: pd.DataFrame) -> pd.Series:
    """A shuffled order in which each positive slope is followed by a negative one of its
    chromosome and length, so that any head of it is balanced. NaN for a row with no partner."""
    pairs = rows[["chrom", "length"]].assign(
        sign=np.sign(rows["slope"]), draw=_shuffled(rows, "balance"), turn=_shuffled(rows, "pair")
    )
    pairs = pairs[pairs["sign"] != 0]
    pairs["pair"] = pairs.groupby(["chrom", "length", "sign"])["draw"].rank()
    turns = pairs.groupby(["chrom", "length", "pair"])["turn"]
    order = 2 * turns.transform("min") + (pairs["sign"] < 0)
    return order.where(turns.transform("size") == 2).reindex(rows.index)
