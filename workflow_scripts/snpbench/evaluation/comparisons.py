"""Means over cells, and the differences between encoders, models, views, lengths and splits."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from snpbench.config.settings import Settings
from snpbench.evaluation.bootstrap import ALPHA, MIN_BLOCKS, Bootstrap, stabilised
from snpbench.evaluation.family import RARE_CLASS, Scored
from snpbench.evaluation.jackknife import Estimate, mean
from snpbench.evaluation.metrics import MAIN_METRIC

CONFOUNDED = "confounded: different rows"


class CellKey(NamedTuple):
    task: str
    tissue: str
    length: int
    encoder: str
    view: str
    model: str
    split: str


Cells = Mapping[CellKey, Scored]
Row = dict[str, Any]

# Which keys a family of comparisons holds fixed, and which it compares.
_FAMILIES = (
    (("task", "tissue", "length", "split"), ("encoder", "model", "view")),
    (("task", "tissue", "split"), ("length",)),
    (("task", "tissue", "length"), ("split",)),
)


def _grouped(cells: Cells, keys: Iterable[str]) -> dict[tuple[Any, ...], dict[CellKey, Scored]]:
    groups: dict[tuple[Any, ...], dict[CellKey, Scored]] = defaultdict(dict)
    for key, cell in cells.items():
        groups[tuple(getattr(key, name) for name in keys)][key] = cell
    return groups


def _labels(cells: list[Scored]) -> Row:
    return {name: any(cell.columns[name] for cell in cells) for name in ("simulated", "untrained")}


class _Contrast(NamedTuple):
    columns: Row
    a: Estimate
    b: Estimate
    testable: bool


def compare(cells: Cells, runs: pd.DataFrame, settings: Settings) -> Iterator[Row]:
    """The rows of comparisons.tsv for one task's cells, baselines left out."""
    for fixed, factors in _FAMILIES:
        for values, family in _grouped(cells, fixed).items():
            keys = dict(zip(fixed, values, strict=True))
            metric = MAIN_METRIC[keys["task"]]
            bootstrap = Bootstrap.for_splits(settings.statistics, *(key.split for key in family))
            matched = settings.tissues[keys["tissue"]].length_sets == "matched"
            contrasts = [c for factor in factors for c in _contrasts(family, factor, matched)]
            for row in _tested(contrasts, metric, bootstrap):
                if row["factor"] == "split":
                    own = runs[(runs[list(keys)] == pd.Series(keys)).all(axis=1)]
                    row["paper_t"], row["paper_p"] = paper_t_test(own, metric, row["a"], row["b"])
                yield keys | {"metric": metric} | row


def _matching(first: Cells, second: Cells, *free: str) -> list[tuple[Scored, Scored]]:
    """The pairs of cells whose keys agree, except in those that are free."""
    fixed = [name for name in CellKey._fields if name not in free]
    partners = _grouped(second, fixed)
    return [
        pair
        for rest, group in _grouped(first, fixed).items()
        for pair in product(group.values(), partners[rest].values())
    ]


def _contrasts(cells: Cells, factor: str, matched_lengths: bool) -> Iterator[_Contrast]:
    """Each two levels of a factor, over the settings of the other keys that both have."""
    levels = {level: group for (level,), group in _grouped(cells, [factor]).items()}
    for a, b in combinations(levels, 2):
        pairs, note = _matching(levels[a], levels[b], factor), ""
        if not pairs and factor == "encoder":
            pairs = _matching(levels[a], levels[b], "encoder", "view")
            note = "confounded: different views"
        if not pairs:
            continue
        first, second = (mean([cell.score for cell in side]) for side in zip(*pairs, strict=True))
        if factor == "length" and not matched_lengths:
            unpaired = CONFOUNDED
        elif factor == "split":
            unpaired = "different test rows"
        else:
            same_seeds = all(x.seeds == y.seeds for x, y in pairs)
            unpaired = "" if same_seeds else "some seeds are missing on one side"
        columns = {"factor": factor, "a": a, "b": b, "n_cells": len(pairs)}
        columns |= {"paired": not unpaired, "note": unpaired or note}
        columns |= _labels([cell for pair in pairs for cell in pair])
        testable = min(first.blocks, second.blocks) >= MIN_BLOCKS and not any(
            cell.untestable == RARE_CLASS for pair in pairs for cell in pair
        )
        yield _Contrast(columns, first, second, testable)


def _tested(contrasts: list[_Contrast], metric: str, bootstrap: Bootstrap) -> Iterator[Row]:
    gaps = [stabilised(c.a, metric) - stabilised(c.b, metric) for c in contrasts if c.testable]
    p_values = iter(bootstrap.adjusted_p(gaps, two_sided=True))
    bounds = bootstrap.intervals([contrast.a - contrast.b for contrast in contrasts])
    for (columns, a, b, testable), (low, high) in zip(contrasts, bounds, strict=True):
        p_value = next(p_values) if testable else np.nan
        yield columns | {
            "estimate_a": a.value,
            "estimate_b": b.value,
            "delta": a.value - b.value,
            "ci_low": low,
            "ci_high": high,
            "p_adjusted": p_value,
            "differs": bool(p_value < ALPHA),
        }


def paper_t_test(runs: pd.DataFrame, metric: str, a: str, b: str) -> tuple[float, float]:
    """The paper's two-sided t-test between two splits, which takes runs to be independent."""
    # A constant's correlation counts as 0. An AUROC is empty only when it is undefined.
    scores = runs[metric].fillna(0) if metric == "pcc" else runs[metric]
    first, second = (scores[runs["split"] == split].dropna() for split in (a, b))
    if min(len(first), len(second)) < 2 or max(first.nunique(), second.nunique()) < 2:
        return np.nan, np.nan
    with warnings.catch_warnings():
        # SciPy warns of lost precision when one side is constant, which is harmless here.
        warnings.simplefilter("ignore", RuntimeWarning)
        result = stats.ttest_ind(first, second)
    return float(result.statistic), float(result.pvalue)


def average(cells: Cells, settings: Settings) -> Iterator[Row]:
    """The rows of averages.tsv: one task's cells, averaged for each level of each factor."""
    factors = [(), ("model",), ("encoder",), ("view",), ("length",), ("tissue",)]
    for (task, split), own in _grouped(cells, ["task", "split"]).items():
        groups = [
            ("/".join(keys) or "all", "/".join(map(str, level)) or "all", list(group.values()))
            for keys in [*factors, ("tissue", "length")]
            for level, group in _grouped(own, keys).items()
        ]
        scores = [mean([cell.score for cell in members]) for *_, members in groups]
        bootstrap = Bootstrap.for_splits(settings.statistics, split)
        bounds = bootstrap.score_intervals(scores, MAIN_METRIC[task])
        for (factor, level, members), score, bound in zip(groups, scores, bounds, strict=True):
            yield {
                **{"task": task, "split": split, "factor": factor, "level": level},
                **{"metric": MAIN_METRIC[task], "estimate": score.value},
                **{"ci_low": bound[0], "ci_high": bound[1]},
                "baseline": np.mean([cell.columns.get("baseline", np.nan) for cell in members]),
                **{"n_cells": len(members), "n_blocks": score.blocks, **_labels(members)},
            }
