"""The paper's Figures 2, 3, S3 and S4: mean scores by model, encoder, length, tissue and split."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from snpbench.evaluation.comparisons import paper_t_test
from snpbench.evaluation.metrics import MAIN_METRIC
from snpbench.report import style
from snpbench.report.findings import (
    HELD_OUT_SPLITS,
    QTL_WORDS,
    SPLIT_WORDS,
    Findings,
    fitted,
    p_text,
    where,
)
from snpbench.report.style import Plate

_MEANS = (
    "Each dot is the mean over all cells with that level, on its 95% block-bootstrap interval. "
    "Grey reaches up to the best baseline. Too few blocks give no interval."
)


class _Rows:
    """The lines of a figure: each factor as a heading, then its levels."""

    def __init__(self, findings: Findings, table: pd.DataFrame, factors: list[str]) -> None:
        self.labels: list[str] = []
        self.headings: list[int] = []
        self.line: dict[tuple[str, str], int] = {}
        for factor in factors:
            levels = where(table, factor=factor)["level"].unique()
            if factor != "all":
                self.headings.append(len(self.labels))
                self.labels.append(factor.replace("/", " and ").capitalize())
            for level in levels:
                self.line[factor, level] = len(self.labels)
                self.labels.append(_level_label(findings, factor, level))
        self._colours = style.encoder_colours(findings.settings)

    def figure(self, columns: int, widths: list[int] | None = None) -> tuple[Figure, list[Axes]]:
        longest = min(48, max(map(len, self.labels)))
        width = max(style.WIDTH, 0.075 * longest + 2.2 * columns)
        figure = style.new_figure(1.9 + 0.21 * len(self.labels), width)
        panels = figure.subplots(1, columns, sharey=True, squeeze=False, width_ratios=widths)[0]
        for axes in panels:
            style.hide_y_axis(axes)
            axes.locator_params(axis="x", nbins=5)
        style.label_rows(panels[0], self.labels, self.headings)
        return figure, list(panels)

    def places(self, table: pd.DataFrame) -> np.ndarray:
        return np.array(
            [self.line[key] for key in zip(table["factor"], table["level"], strict=True)]
        )

    def draw(self, axes: Axes, table: pd.DataFrame, shift: float = 0, filled: bool = True) -> None:
        colours = table["level"].map(self._colours).where(table["factor"] == "encoder")
        y = self.places(table) + shift
        style.draw_intervals(axes, table, y, list(colours.fillna(style.INK)), filled)
        style.shade_baselines(axes, table["baseline"], y, 0.42 if shift else 0.8)


def _level_label(findings: Findings, factor: str, level: str) -> str:
    if factor == "tissue/length":
        tissue, length = level.split("/")
        return f"{findings.tissue_label(tissue)}, {int(length):,} bp"
    if factor == "length":
        return f"{int(level):,} bp"
    if factor == "tissue":
        return findings.tissue_label(level)
    if factor == "encoder":
        return findings.encoder_label(level)
    return "All cells" if factor == "all" else level


def _draw_splits(findings: Findings, rows: _Rows, panels: list[Axes], table: pd.DataFrame) -> None:
    for axes, split in zip(panels, _splits_in(findings, table), strict=True):
        if axes is not panels[0]:
            axes.sharex(panels[0])
        rows.draw(axes, where(table, split=split))
        axes.set_title(f"{SPLIT_WORDS[split].capitalize()}\n({split})")
        axes.set_xlabel(table["metric"].iloc[0].upper())


def _splits_in(findings: Findings, table: pd.DataFrame) -> list[str]:
    return [split for split in findings.splits if split in set(table["split"])]


def _varied(table: pd.DataFrame, *factors: str) -> list[str]:
    return [name for name in factors if where(table, factor=name)["level"].nunique() > 1]


def _by_factor(findings: Findings, table: pd.DataFrame, name: str, subject: str) -> Plate:
    factors = ["model", "encoder", *_varied(table, "view", "length"), "tissue"]
    table = table[table["factor"].isin(factors)]
    rows = _Rows(findings, table, factors)
    figure, panels = rows.figure(table["split"].nunique())
    _draw_splits(findings, rows, panels, table)
    style.add_legend(figure, [style.INTERVAL_KEY, style.BASELINE_KEY])
    caption = f"{_MEANS} The paper's Figures 2a-d, S3 and S4."
    title = f"{subject}: mean scores by setting"
    return Plate(f"scores_{name}", title, caption, figure, table, findings.stamp(table))


def _by_split(findings: Findings, table: pd.DataFrame, name: str, subject: str) -> Iterator[Plate]:
    splits = _splits_in(findings, table)
    # The paper's own pair, where the grid has it.
    held_out = next((split for split in reversed(HELD_OUT_SPLITS) if split in splits), splits[0])
    if "random" not in splits or held_out == "random":
        return
    factors = ["all", "model", "encoder"]
    table = table[table["factor"].isin(factors) & table["split"].isin([held_out, "random"])]
    task, anchor = table[["task", "anchor"]].iloc[0]
    tissues = [key for key, t in findings.settings.tissues.items() if t.anchor == anchor]
    runs = fitted(where(findings.done, task=task))
    runs = runs[runs["tissue"].isin(tissues)]
    rows = _Rows(findings, table, factors)
    tests = {
        (factor, level): paper_t_test(
            runs if factor == "all" else where(runs, **{factor: level}),
            MAIN_METRIC[task],
            "random",
            held_out,
        )
        for factor, level in rows.line
    }
    figure, (axes, margin) = rows.figure(2, [6, 1])
    figure.set_figheight(figure.get_figheight() + 0.09 * len(rows.labels))
    rows.draw(axes, where(table, split=held_out), -0.21)
    rows.draw(axes, where(table, split="random"), 0.21, filled=False)
    axes.set_xlabel(MAIN_METRIC[task].upper())
    margin.set_axis_off()
    margin.set_title("Paper's\nt-test")
    for key, (_, p_value) in tests.items():
        text = "too few runs" if np.isnan(p_value) else p_text(p_value)
        margin.text(0, rows.line[key], text, va="center")
    keys = [style.dot_key(held_out), style.dot_key("random", hollow=True), style.BASELINE_KEY]
    style.add_legend(figure, keys)
    results = pd.DataFrame(tests, index=["paper_t", "paper_p"]).T
    caption = (
        f"{_MEANS} The p-values are the paper's two-sample t-test between the splits' runs "
        "(its Figure 2e). That test takes runs on the same rows to be independent, so it "
        "overstates the evidence; comparisons.tsv has a block-bootstrap test beside it."
    )
    numbers = table.join(results, on=["factor", "level"])
    title = f"{subject}: what the split does to the score"
    yield Plate(f"splits_{name}", title, caption, figure, numbers, findings.stamp(table))


def _by_size(findings: Findings, table: pd.DataFrame, name: str, subject: str) -> Iterator[Plate]:
    if not (factors := _varied(table, "length", "tissue")):
        return
    sets = [level.split("/") for level in where(table, factor="tissue/length")["level"].unique()]
    sizes = pd.DataFrame(sets, columns=["tissue", "length"])
    sizes["rows"] = [findings.rows(tissue, int(length)) for tissue, length in sets]
    sizes["tissue/length"] = sizes["tissue"] + "/" + sizes["length"]
    factors += ["tissue/length"] * (len(factors) == 2)
    means = pd.concat({key: sizes.groupby(key)["rows"].mean().round() for key in factors})
    table = table.join(means, on=["factor", "level"], how="inner").sort_values("rows")
    rows = _Rows(findings, table, factors)
    splits = table["split"].nunique()
    figure, (bars, *panels) = rows.figure(1 + splits, [2] + [3] * splits)
    once = table.drop_duplicates(["factor", "level"])
    style.size_bars(bars, once["rows"], rows.places(once))
    _draw_splits(findings, rows, panels, table)
    style.add_legend(figure, [style.INTERVAL_KEY, style.BASELINE_KEY])
    caption = (
        "Levels are sorted by their mean number of rows. Unless length_sets is matched, each "
        f"length has its own rows, so length and sample size are confounded. {_MEANS} "
        "The paper's Figure 3a-d."
    )
    title = f"{subject}: scores against sample size"
    yield Plate(f"sample_size_{name}", title, caption, figure, table, findings.stamp(table))


def _across_qtls(findings: Findings) -> Iterator[Plate]:
    for task, table in findings.averages.groupby("task", sort=False):
        if table["anchor"].nunique() < 2:
            continue
        splits = _splits_in(findings, table)
        splits = list(dict.fromkeys([splits[0], splits[-1]]))  # the most and the least trustworthy
        table = table[table["factor"].isin(["encoder", "model"]) & table["split"].isin(splits)]
        rows = _Rows(findings, table, ["encoder", "model"])
        columns = [
            (split, anchor, part)
            for split in splits
            for anchor, part in where(table, split=split).groupby("anchor", sort=False)
        ]
        figure, panels = rows.figure(len(columns))
        for axes, (split, anchor, part) in zip(panels, columns, strict=True):
            if axes is not panels[0]:
                axes.sharex(panels[0])
            rows.draw(axes, part)
            axes.set(title=f"{QTL_WORDS[anchor]}\n({split})", xlabel=MAIN_METRIC[task].upper())
        style.add_legend(figure, [style.INTERVAL_KEY, style.BASELINE_KEY])
        title = f"Predicting the {task} across kinds of QTL"
        caption = f"{_MEANS} The paper's Figure 3e-f."
        yield Plate(f"cross_qtl_{task}", title, caption, figure, table, findings.stamp(table))


def score_plates(findings: Findings) -> Iterator[Plate]:
    for (task, anchor), table in findings.averages.groupby(["task", "anchor"], sort=False):
        name, subject = f"{task}_{anchor}", f"{task.capitalize()} of {QTL_WORDS[anchor]}s"
        yield _by_factor(findings, table, name, subject)
        yield from _by_split(findings, table, name, subject)
        yield from _by_size(findings, table, name, subject)
    yield from _across_qtls(findings)
