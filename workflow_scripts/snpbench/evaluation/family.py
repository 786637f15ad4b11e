"""Judges one family, the cells of a task, tissue, length and split, against its baselines."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from snpbench.config.models import BASELINES
from snpbench.config.runs import NO_ENCODER
from snpbench.evaluation.bootstrap import ALPHA, MIN_BLOCKS, Bootstrap, stabilised
from snpbench.evaluation.jackknife import Estimate, mean
from snpbench.evaluation.metrics import CHANCE

MIN_BLOCKS_OF_A_CLASS = 5

FEW_BLOCKS = f"fewer than {MIN_BLOCKS} blocks"
RARE_CLASS = f"one sign occurs in fewer than {MIN_BLOCKS_OF_A_CLASS} blocks"
NO_BASELINES = "baselines not run"


class Method(NamedTuple):
    """What tells the cells of a family apart."""

    encoder: str
    view: str
    model: str

    @property
    def is_baseline(self) -> bool:
        return self.encoder == NO_ENCODER


@dataclass
class Scored:
    """A cell with its seeds joined."""

    seeds: list[int]
    score: Estimate
    rivals: dict[str, Estimate]
    """Chance and each baseline, on this cell's seeds. Empty for a baseline, or if one is absent."""
    untestable: str
    """Why no test applies, or ""."""
    columns: dict[str, Any] = field(default_factory=dict)

    @property
    def best_rival(self) -> str:
        # Rounded, so that a constant baseline yields to chance, which comes first.
        return max(self.rivals, key=lambda name: round(self.rivals[name].value, 12))


def judge(
    runs: Mapping[Method, Mapping[int, Estimate]],
    metric: str,
    bootstrap: Bootstrap,
    unfinished_seeds: Collection[int] = (),
    rare_class: bool = False,
) -> dict[Method, Scored]:
    """Score each cell from its runs by seed, and fill in its columns of summary.tsv.

    `unfinished_seeds` are those for which some baseline is absent or stale.
    """
    cells = {
        method: _join_seeds(method, runs, metric, unfinished_seeds, rare_class) for method in runs
    }
    bounds = bootstrap.score_intervals([cell.score for cell in cells.values()], metric)
    for cell, (low, high) in zip(cells.values(), bounds, strict=True):
        cell.columns |= {"metric": metric, "estimate": cell.score.value}
        cell.columns |= {"ci_low": low, "ci_high": high, "beats_baseline": False}
        cell.columns |= {"n_seeds": len(cell.seeds), "n_blocks": cell.score.blocks}
        cell.columns |= {"may_be_best": False}

    rivalled = [cell for cell in cells.values() if cell.rivals]
    margins = [cell.score - cell.rivals[cell.best_rival] for cell in rivalled]
    for cell, margin, (low, high) in zip(
        rivalled, margins, bootstrap.intervals(margins), strict=True
    ):
        name = cell.best_rival
        cell.columns |= {"baseline": cell.rivals[name].value, "baseline_name": name}
        cell.columns |= {"delta": margin.value, "delta_low": low, "delta_high": high}

    if tested := [cell for cell in rivalled if not cell.untestable]:
        _test_against_baselines(tested, metric, bootstrap)
        _mark_contenders(tested, metric, bootstrap)
    return cells


def _join_seeds(
    method: Method,
    runs: Mapping[Method, Mapping[int, Estimate]],
    metric: str,
    unfinished_seeds: Collection[int],
    rare_class: bool,
) -> Scored:
    baselines = {name: runs.get(Method(NO_ENCODER, NO_ENCODER, name), {}) for name in BASELINES}
    comparable = [seed for seed in runs[method] if seed not in unfinished_seeds]
    seeds = sorted(runs[method] if method.is_baseline or not comparable else comparable)
    score = mean([runs[method][seed] for seed in seeds])
    if method.is_baseline:
        return Scored(seeds, score, {}, "")
    if not comparable:
        return Scored(seeds, score, {}, NO_BASELINES)
    chance = score.fixed_at(CHANCE[metric])
    rivals = {"chance": chance} | {
        name: mean([by_seed.get(seed, chance) for seed in seeds])
        for name, by_seed in baselines.items()
    }
    untestable = FEW_BLOCKS if score.blocks < MIN_BLOCKS else RARE_CLASS if rare_class else ""
    return Scored(seeds, score, rivals, untestable)


def _test_against_baselines(cells: list[Scored], metric: str, bootstrap: Bootstrap) -> None:
    # Which baseline is truly the best is itself uncertain, so a winner must beat every one.
    p_values = np.zeros(len(cells))
    for name in cells[0].rivals:
        if name != "chance" and all(_is_chance(cell.rivals[name], metric) for cell in cells):
            continue
        margins = [
            stabilised(cell.score, metric) - stabilised(cell.rivals[name], metric) for cell in cells
        ]
        p_values = np.maximum(p_values, bootstrap.adjusted_p(margins, two_sided=False))
    for cell, p_value in zip(cells, p_values, strict=True):
        cell.columns |= {"p_adjusted": p_value, "beats_baseline": bool(p_value < ALPHA)}


def _is_chance(score: Estimate, metric: str) -> bool:
    return abs(score.value - CHANCE[metric]) + np.abs(score.influence).max() < 1e-12


def _mark_contenders(cells: list[Scored], metric: str, bootstrap: Bootstrap) -> None:
    """Mark the cells that the top one does not clearly beat."""
    top = stabilised(max((cell.score for cell in cells), key=lambda score: score.value), metric)
    gaps = [top - stabilised(cell.score, metric) for cell in cells]
    for cell, p_value in zip(cells, bootstrap.adjusted_p(gaps, two_sided=True), strict=True):
        cell.columns["may_be_best"] = bool(p_value >= ALPHA)
