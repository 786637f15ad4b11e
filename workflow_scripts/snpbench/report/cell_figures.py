"""Figures with a panel for each task, tissue and length: the overview, and score against cost."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from snpbench.evaluation.metrics import CHANCE
from snpbench.report import style
from snpbench.report.findings import SPLIT_WORDS, Findings, Problem, fitted, where
from snpbench.report.style import Plate

_PANELS_A_PAGE = 24


def _scored(findings: Findings) -> list[Problem]:
    return [problem for problem in findings.problems if findings.first_scored_split(problem)]


def _title(findings: Findings, problem: Problem) -> str:
    task, tissue, length = problem
    label = findings.tissue_label(tissue).removeprefix(tissue)
    return f"{style.shorten(tissue, 24)}\n{task}, {length:,} bp{label}"


def _encoder_keys(findings: Findings, cells: pd.DataFrame) -> list[Line2D]:
    colours = style.encoder_colours(findings.settings)
    shown = [name for name in colours if name in set(cells["encoder"])]
    return [style.dot_key(findings.encoder_label(name), colours[name]) for name in shown]


def _overview_panel(findings: Findings, axes: Axes, problem: Problem) -> pd.DataFrame:
    colours = style.encoder_colours(findings.settings)
    cells = fitted(where(findings.summary, **problem._asdict()))
    splits = [split for split in findings.splits if split in set(cells["split"])]
    encoders = [name for name in colours if name in set(cells["encoder"])]
    offsets = (np.arange(len(encoders)) + 0.5) / len(encoders) * 0.8 - 0.4
    y = cells["split"].map(splits.index) + offsets[cells["encoder"].map(encoders.index)]
    colour = cells["encoder"].map(colours)
    axes.scatter(cells["estimate"], y, 9, list(colour), alpha=0.45, linewidths=0, zorder=3)
    ranked = cells.sort_values(["beats_baseline", "estimate"], ascending=False)
    best = ranked.drop_duplicates(["split", "encoder"])
    style.draw_intervals(
        axes, best, y[best.index], list(colour[best.index]), best["beats_baseline"], 32
    )
    bars = cells.groupby("split")["baseline"].max()[splits]
    style.shade_baselines(axes, bars, range(len(splits)), 0.88)
    style.label_rows(axes, [SPLIT_WORDS[split] for split in splits])
    axes.set_yticklabels([SPLIT_WORDS[split].replace(" ", "\n") for split in splits])
    axes.locator_params(axis="x", nbins=5)
    axes.set(title=_title(findings, problem), xlabel=problem.metric.upper())
    return cells


def overview_plates(findings: Findings) -> Iterator[Plate]:
    per_split = max(0.8, 0.12 * len(findings.settings.encoders))
    for name, problems in style.pages(_scored(findings), _PANELS_A_PAGE, "overview"):
        figure, panels = style.panel_grid(len(problems), 0.8 + per_split * len(findings.splits))
        cells = pd.concat(map(_overview_panel, [findings] * len(panels), panels, problems))
        keys = [
            style.dot_key("beats the baselines"),
            style.dot_key("does not", hollow=True),
            style.BASELINE_KEY,
        ]
        style.add_legend(figure, [*_encoder_keys(findings, cells), *keys])
        caption = (
            "Large dots are each encoder's best cell, on its 95% interval; small dots are its "
            "other cells. A large dot is filled when it beats every baseline after correcting "
            "for the cells tried. Only held-out chromosomes support a verdict."
        )
        title = "Each encoder's best score, against the best baseline"
        yield Plate(name, title, caption, figure, cells, findings.stamp(cells))


def _cost_panel(findings: Findings, axes: Axes, problem: Problem) -> pd.DataFrame:
    split = findings.first_scored_split(problem)
    cells = fitted(where(findings.leaderboard, **problem._asdict(), split=split))
    colours = cells["encoder"].map(style.encoder_colours(findings.settings))
    seconds = cells["seconds"].clip(lower=0.01)
    axes.vlines(seconds, cells["ci_low"], cells["ci_high"], list(colours), lw=0.8, alpha=0.35)
    faces = colours.where(cells["beats_baseline"], "white")
    axes.scatter(seconds, cells["estimate"], 22, list(faces), edgecolors=list(colours), zorder=3)
    bar = cells["baseline"].fillna(CHANCE[problem.metric]).max()
    axes.axhline(bar, color=style.MUTED, linewidth=1)
    low, high = axes.get_ylim()
    axes.axhspan(low, bar, color=style.SHADE, zorder=0)
    axes.set(ylim=(low, high), title=_title(findings, problem))
    axes.set_xscale("log")
    axes.set(xlim=(seconds.min() / 2, seconds.max() * 2))
    axes.set(xlabel="seconds", ylabel=f"{problem.metric.upper()}\n({split})")
    style.plain_log_x(axes)
    return cells


def cost_plates(findings: Findings) -> Iterator[Plate]:
    problems: Sequence[Problem]
    for name, problems in style.pages(_scored(findings), _PANELS_A_PAGE, "cost"):
        figure, panels = style.panel_grid(len(problems), 2.7 if len(problems) < 3 else 2.2)
        cells = pd.concat(map(_cost_panel, [findings] * len(panels), panels, problems))
        keys = [style.dot_key("beats the baselines"), style.dot_key("does not", hollow=True)]
        style.add_legend(figure, [*_encoder_keys(findings, cells), *keys, style.BASELINE_KEY])
        caption = (
            "A dot for each cell, on its 95% interval. Cost is the time to encode the dataset "
            "plus the time of one run's tuning and fitting, on whatever hardware ran them. "
            "Encoding is priced as if the cache were empty, at the pace of the passes that did "
            "run; an encoder served wholly from the cache looks cheaper than it is."
        )
        title = "Score against compute cost"
        yield Plate(name, title, caption, figure, cells, findings.stamp(cells))
