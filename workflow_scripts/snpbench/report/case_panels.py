"""The case study's panels that need no annotation."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from sklearn.manifold import TSNE

from snpbench.config.analyses import CaseStudy
from snpbench.config.runs import NO_ENCODER, Run
from snpbench.data.rows import KEY, key_hashes
from snpbench.evaluation.metrics import MAIN_METRIC
from snpbench.report import style
from snpbench.report.findings import ANCHOR_WORDS, Findings, count_of, where
from snpbench.report.style import Plate

MAPPED_ROWS = (8, 3000)
_SPACES = {"input": "The model's input", "hidden": "Its last hidden state"}


class LeftOut(Exception):
    """A panel cannot be drawn, for this reason."""


@dataclass
class Case:
    findings: Findings
    options: CaseStudy
    run: Run
    record: dict[str, Any]
    rows: pd.DataFrame
    predictions: pd.DataFrame
    states: pd.DataFrame
    base_values: list[Path]

    @property
    def colour(self) -> str:
        return style.encoder_colours(self.findings.settings)[self.run.encoder]

    @property
    def tested(self) -> pd.DataFrame:
        """The predictions, with each row's slope and anchor."""
        if self.predictions.empty:
            raise LeftOut(f"the run was skipped ({str(self.record['reason']).rstrip('.')}).")
        return self.predictions

    @cached_property
    def maps(self) -> pd.DataFrame:
        """The test rows with SPACE_x and SPACE_y, their t-SNE places in each space."""
        fewest, most = MAPPED_ROWS
        if len(self.tested) < fewest or len(self.states) < fewest:
            raise LeftOut(f"it needs {fewest} test rows, and there are {len(self.states)}.")
        states = self.states.iloc[np.sort(np.argsort(key_hashes(self.states, "map"))[:most])]
        maps = states[[*KEY, "slope"]].copy()
        for space in _SPACES:
            values = states.filter(regex=rf"^{space}_\d+$").to_numpy(float)
            if values.size:
                maps[[f"{space}_x", f"{space}_y"]] = _tsne(values, self.run.seed)
        return maps

    def plate(
        self, name: str, title: str, caption: str, figure: Figure, table: pd.DataFrame
    ) -> Plate:
        labels = {key: self.record[key] for key in ("simulated", "untrained") if key not in table}
        table = table.assign(**labels)
        return Plate(name, title, caption, figure, table, self.findings.stamp(table))


def _tsne(values: np.ndarray, seed: int) -> np.ndarray:
    if not np.ptp(values, axis=0).any():
        return np.zeros((len(values), 2))
    start = "pca" if values.shape[1] > 1 else "random"
    perplexity = min(30, (len(values) - 1) / 3)
    return TSNE(perplexity=perplexity, init=start, random_state=seed).fit_transform(values)


def dot_size(count: int) -> float:
    return float(np.clip(4000 / count, 4, 26))


def map_panels(figure: Figure, maps: pd.DataFrame) -> Iterator[tuple[Axes, pd.Series, pd.Series]]:
    spaces = [space for space in _SPACES if f"{space}_x" in maps]
    for axes, space in zip(figure.subplots(1, len(spaces), squeeze=False)[0], spaces, strict=True):
        axes.set(title=_SPACES[space], xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2")
        yield axes, maps[f"{space}_x"], maps[f"{space}_y"]


def slope_by_distance(case: Case) -> Plate:
    if case.rows.empty:
        raise LeftOut("the dataset has no rows at this length.")
    table = case.rows[[*KEY, "slope"]].assign(distance=case.rows["pos"] - case.rows["anchor_pos"])
    figure = style.new_figure(3.8)
    axes, margin = figure.subplots(1, 2, sharey=True, width_ratios=[5, 1])
    size = dot_size(len(table))
    axes.scatter(
        table["distance"], table["slope"], size, style.INK, alpha=0.5, lw=0, rasterized=True
    )
    axes.axhline(0, color=style.MUTED, linewidth=0.6)
    anchor = ANCHOR_WORDS[case.findings.settings.tissues[case.run.tissue].anchor]
    axes.set(xlabel=f"bp from the {'TSS' if anchor == 'gene' else anchor}", ylabel="slope")
    if table["distance"].any():
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    else:
        axes.set(xlim=(-1, 1), xticks=[0])
    margin.hist(table["slope"], 30, orientation="horizontal", color=style.MUTED)
    margin.set_xlabel("rows")
    margin.locator_params(axis="x", nbins=2)
    caption = f"All {count_of(len(table), 'row')} of {case.run.tissue}. The paper's Figure 4a."
    return case.plate("slope_by_distance", "Slope against distance", caption, figure, table)


def predicted_against_true(case: Case) -> Plate:
    table = case.tested[[*KEY, "fold", "slope", "truth", "prediction"]]
    figure = style.new_figure(4.4)
    axes = figure.subplots()
    size = dot_size(len(table))
    axes.scatter(
        table["slope"], table["prediction"], size, case.colour, alpha=0.7, lw=0, rasterized=True
    )
    if case.run.task == "slope":
        axes.axline((0, 0), slope=1, color=style.MUTED, linewidth=0.8, linestyle="--")
        axes.set(xlabel="true slope", ylabel="predicted slope")
        guide = "The dashed line is a perfect prediction."
    else:
        axes.axhline(0.5, color=style.MUTED, linewidth=0.8, linestyle="--")
        axes.set(xlabel="true slope", ylabel="score for a positive slope")
        guide = "Scores above the dashed line predict a positive slope."
    metric = MAIN_METRIC[case.run.task]
    value = case.record["metrics"][metric]
    score = "undefined" if value is None else f"{value:z.2f}"
    title = f"{metric.upper()} {score} on {count_of(len(table), 'row')} ({case.run.split})"
    same_rows = case.run._replace(encoder=NO_ENCODER, view=NO_ENCODER)._asdict()
    del same_rows["model"]
    baselines = where(case.findings.done, **same_rows).set_index("model")[metric].dropna()
    if len(baselines):
        title += f"; the {baselines.idxmax()} baseline scores {baselines.max():z.2f}"
    axes.set_title(title)
    caption = f"The run's test rows. {guide} The paper's Figure 4b."
    return case.plate("predicted_against_true", "Predicted against true", caption, figure, table)


def maps_by_effect(case: Case) -> Plate:
    maps, figure = case.maps, style.new_figure(4.4)
    limit = maps["slope"].abs().quantile(0.95) or 1
    look: dict[str, Any] = {
        "cmap": "RdBu_r",
        "vmin": -limit,
        "vmax": limit,
        "ec": style.MUTED,
        "lw": 0.3,
    }
    for axes, x, y in map_panels(figure, maps):
        dots = axes.scatter(x, y, 1.5 * dot_size(len(maps)), maps["slope"], **look)
    figure.colorbar(dots, ax=figure.axes, label="true slope", shrink=0.8)
    hidden = (
        "" if "hidden_x" in maps else f" {case.run.model} is no network, so has no hidden state."
    )
    caption = (
        f"{count_of(len(maps), 'test row')} of the first fold, from at most 50 principal "
        f"components.{hidden} Distances between clusters mean little. The paper's Figure 4c."
    )
    return case.plate("tsne", "t-SNE of the test rows, by slope", caption, figure, maps)


def scores_by_tissue(case: Case) -> Plate:
    findings, run = case.findings, case.run
    keys = {
        key: getattr(run, key) for key in ("task", "length", "encoder", "view", "model", "split")
    }
    table = where(findings.summary, **keys)
    tissues = findings.settings.tissues
    table = table[[tissues[name].anchor == tissues[run.tissue].anchor for name in table["tissue"]]]
    if table.empty:
        raise LeftOut("this cell was scored on no tissue.")
    table = table.assign(rows=[findings.rows(name, run.length) for name in table["tissue"]])
    table = table.sort_values("rows")
    figure = style.new_figure(1.8 + 0.3 * len(table))
    bars, axes = figure.subplots(1, 2, sharey=True, width_ratios=[1, 2])
    y = np.arange(len(table))
    style.size_bars(bars, table["rows"], y)
    style.label_rows(bars, list(map(findings.tissue_label, table["tissue"])))
    style.draw_intervals(axes, table, y, case.colour)
    style.shade_baselines(axes, table["baseline"], y)
    style.hide_y_axis(axes)
    axes.set(title=f"Score ({run.split})", xlabel=MAIN_METRIC[run.task].upper())
    style.add_legend(figure, [style.INTERVAL_KEY, style.BASELINE_KEY])
    caption = (
        f"{findings.cell_label(table.iloc[0])} on each tissue or cell type of this kind, with "
        "seeds joined. The paper's Figure 4e."
    )
    return case.plate("scores_by_tissue", "Scores against sample size", caption, figure, table)
