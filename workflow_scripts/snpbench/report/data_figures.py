"""Figures of the inputs: the QTLs (the paper's S1 and S5) and the encoders (Tables 1 and 2)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from snpbench.data.rows import bare_chroms, rows_at
from snpbench.report import published, style
from snpbench.report.findings import Findings
from snpbench.report.style import Plate

MEASURES = {
    "abundance": "Abundance\n(elements a base)",
    "differentiation": "Differentiation",
    "cpu_seconds_per_base": "Time\n(CPU seconds a base)",
}
TRAITS = ("positional", "functional", "semantic")


def _histogram(axes: Axes, values: pd.Series, label: str) -> pd.DataFrame:
    counts, edges = np.histogram(values, bins=30)
    axes.stairs(counts, edges, fill=True, color=style.MUTED)
    axes.set_xlabel(label)
    axes.locator_params(axis="x", nbins=4)
    return pd.DataFrame({"low": edges[:-1], "high": edges[1:], "rows": counts})


def _by_length(axes: Axes, variants: pd.DataFrame, record: dict) -> pd.DataFrame:
    lengths = sorted(record["lengths"])
    slopes = [rows_at(variants, length, record["length_sets"])["slope"] for length in lengths]
    up = np.array([(part > 0).sum() for part in slopes])
    down = np.array([len(part) for part in slopes]) - up
    axes.barh(range(len(lengths)), up, 0.6, color=style.INK)
    axes.barh(range(len(lengths)), down, 0.6, left=up, color="#aab3bb")
    style.label_rows(axes, [f"{length:,} bp" for length in lengths])
    axes.set_xlabel("rows")
    axes.xaxis.set_major_locator(MaxNLocator(3, integer=True))
    return pd.DataFrame({"level": lengths, "rows": up + down, "positive": up})


def _by_chromosome(axes: Axes, variants: pd.DataFrame) -> pd.DataFrame:
    counts = bare_chroms(variants["chrom"]).value_counts()
    counts = counts[sorted(counts.index, key=lambda name: (len(name), name))]
    if len(counts) <= 50:
        axes.bar(range(len(counts)), counts, color=style.MUTED)
    else:
        axes.stairs(counts, np.arange(len(counts) + 1) - 0.5, fill=True, color=style.MUTED)
    step = -(-len(counts) * (max(map(len, counts.index[:50])) + 2) // 24)
    names = [style.shorten(name, 16) for name in counts.index[::step]]
    axes.set_xticks(range(0, len(counts), step), names)
    axes.set_xlabel("chromosome")
    return pd.DataFrame({"level": counts.index, "rows": counts.to_numpy()})


def data_plates(findings: Findings) -> Iterator[Plate]:
    for name, tissues in style.pages(list(findings.datasets), 6, "data"):
        figure = style.new_figure(1.0 + 1.7 * len(tissues))
        grid = figure.subplots(len(tissues), 4, squeeze=False)
        parts = []
        for tissue, panels in zip(tissues, grid, strict=True):
            record, variants = findings.datasets[tissue], findings.store.variants(tissue)
            assert variants is not None
            distance = variants["pos"] - variants["anchor_pos"]
            drawn = {
                "length": _by_length(panels[0], variants, record),
                "slope": _histogram(panels[1], variants["slope"], "slope"),
                "distance": _histogram(panels[2], distance, "bp from the anchor"),
                "chromosome": _by_chromosome(panels[3], variants),
            }
            if distance.any():
                panels[2].xaxis.set_major_formatter(EngFormatter(sep=""))
            else:
                panels[2].set(xlim=(-1, 1), xticks=[0])
            panels[0].set_title(style.shorten(findings.tissue_label(tissue), 60))
            panels[1].set_ylabel("rows")
            labels = {"tissue": tissue, "simulated": record["simulated"]}
            parts += [part.assign(panel=panel, **labels) for panel, part in drawn.items()]
        keys = [style.dot_key("positive slope", marker="s"), style.dot_key("other", "#aab3bb", "s")]
        style.add_legend(figure, keys)
        columns = ["tissue", "panel", "level", "low", "high", "rows", "positive", "simulated"]
        numbers = pd.concat(parts)[columns].astype({"positive": "Int64"})
        caption = (
            "The rows kept, by window length, slope, position relative to the anchor (plus "
            "strand) and chromosome. The paper's Figures S1 and S5."
        )
        yield Plate(name, "The QTLs", caption, figure, numbers, findings.stamp(numbers))


def profile_table(findings: Findings) -> pd.DataFrame:
    """encoder_profile.tsv with the published values of each encoder's kind; empty if absent."""
    if not findings.store.table_path("encoder_profile").exists():
        return pd.DataFrame()
    table = findings.store.table("encoder_profile")
    # The table may be left from a config in which a name meant other weights.
    now = {name: findings.settings.encoder(name).untrained for name in findings.settings.encoders}
    table = table[table["encoder"].map(now) == table["untrained"]].reset_index(drop=True)
    # The profile is measured on the first tissue's variants.
    table["simulated"] = next(iter(findings.settings.tissues.values())).simulated
    kinds = [str(findings.settings.encoder(name).kind) for name in table["encoder"]]
    for column, measure in enumerate(MEASURES):
        table[f"paper_{measure}"] = [published.PROFILE.get(k, [np.nan] * 3)[column] for k in kinds]
    for trait in TRAITS:
        table[trait] = table[trait].map({True: "yes", False: "no", "yes": "yes", "no": "no"})
        table[f"paper_{trait}"] = [
            ("yes" if trait in known else "no") if known else None
            for known in map(published.INTERPRETABILITY.get, kinds)
        ]
    return table


def profile_plates(findings: Findings) -> Iterator[Plate]:
    if (table := profile_table(findings)).empty:
        return
    figure = style.new_figure(2.1 + 0.3 * len(table), style.WIDTH + 1)
    *panels, traits = figure.subplots(1, 4, sharey=True, width_ratios=[1, 1, 1, 1.5])
    colours = list(table["encoder"].map(style.encoder_colours(findings.settings)))
    for axes, (measure, title) in zip(panels, MEASURES.items(), strict=True):
        ours, theirs = (table[c].where(table[c] > 0) for c in (measure, f"paper_{measure}"))
        axes.scatter(theirs, table.index, 90, "none", marker="D", edgecolors=style.MUTED)
        axes.scatter(ours, table.index, 30, colours, zorder=3)
        if len(shown := pd.concat([ours, theirs]).dropna()):
            axes.set(xscale="log", xlim=(shown.min() / 4, shown.max() * 4))
            style.plain_log_x(axes)
            axes.xaxis.get_major_locator().set_params(numticks=4, subs=(1.0,))
        axes.set_title(title)
        axes.tick_params(axis="y", length=0)
    style.label_rows(panels[0], list(map(findings.encoder_label, table["encoder"])))
    traits.set(xlim=(-0.5, 2.5), title="Interpretability\n(the paper's in brackets)")
    traits.set_xticks(range(3), TRAITS)
    traits.tick_params(length=0)
    for column, trait in enumerate(TRAITS):
        for row, (ours, theirs) in enumerate(table[[trait, f"paper_{trait}"]].to_numpy()):
            text = ("?" if pd.isna(ours) else ours) + ("" if pd.isna(theirs) else f" ({theirs})")
            traits.text(column, row, text, ha="center", va="center")
    keys = [style.dot_key("ours"), style.dot_key("the paper's", style.MUTED, "D", hollow=True)]
    style.add_legend(figure, keys)
    caption = f"The paper's Tables 1 and 2. {published.PROFILE_CAVEAT}"
    yield Plate("encoder_profile", "Encoder profile", caption, figure, table, findings.stamp(table))
