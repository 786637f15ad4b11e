"""The case study's panels that read annotation: promoters, gene sets and enhancers."""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from snpbench.config.sources import Source
from snpbench.data.anchors import read_genes
from snpbench.data.files import single_file
from snpbench.data.regions import inside, read_bed
from snpbench.evaluation.bootstrap import ALPHA
from snpbench.evaluation.enrichment import enrichment, gene_key, genes_near, read_gmt
from snpbench.report import style
from snpbench.report.case_panels import Case, LeftOut, dot_size, map_panels
from snpbench.report.findings import count_of
from snpbench.report.style import Plate
from snpbench.storage import read_parquet

DEFAULT_QUANTILE = 0.75
_SETS_SHOWN = 15
_OUTSIDE = "#aab3bb"


def _configured(case: Case, key: str) -> Source:
    source: Source | None = getattr(case.options, key)
    if source is None:
        raise LeftOut(f"case_study.{key} is not set.")
    return source


def maps_by_promoter(case: Case) -> Plate:
    path = single_file(_configured(case, "promoters"), "case_study.promoters")
    regions = read_bed(path, case.options.promoter_states)
    maps = case.maps.assign(in_promoter=inside(regions, case.maps["chrom"], case.maps["pos"]))
    figure, marked = style.new_figure(4.6), maps["in_promoter"]
    size = 1.5 * dot_size(len(maps))
    for axes, x, y in map_panels(figure, maps):
        axes.scatter(x[~marked], y[~marked], size, _OUTSIDE, linewidths=0)
        axes.scatter(x[marked], y[marked], size, style.INK, marker="^", linewidths=0)
    keys = [
        style.dot_key(f"in an active promoter ({marked.sum():,})", marker="^"),
        style.dot_key(f"elsewhere ({(~marked).sum():,})", _OUTSIDE),
    ]
    style.add_legend(figure, keys)
    caption = f"The same map, by whether the variant lies in {path.name}. The paper's Figure 4d."
    return case.plate(
        "tsne_promoters", "t-SNE of the test rows, by promoter", caption, figure, maps
    )


def _strong_rows(case: Case) -> tuple[pd.DataFrame, str]:
    """The test rows with a large predicted effect, and the rule in words."""
    sign = case.run.task == "sign"
    size = (case.tested["prediction"] - 0.5 * sign).abs()
    cutoff, quantile = case.options.cutoff, case.options.cutoff_quantile or DEFAULT_QUANTILE
    threshold = size.quantile(quantile) if cutoff is None else cutoff
    rule = f"{'|score - 0.5|' if sign else '|predicted slope|'} above {threshold:.3g}"
    rule += f" (quantile {quantile:g})" if cutoff is None else ""
    return case.tested[size > threshold], rule


def _enrichment_table(case: Case) -> tuple[pd.DataFrame, str]:
    options = case.options
    sources = {key: _configured(case, key) for key in ("genes", "gene_sets")}
    genes_path, sets_path = (single_file(src, f"case_study.{key}") for key, src in sources.items())
    genes, sets = read_genes(genes_path), read_gmt(sets_path)
    strong, rule = _strong_rows(case)
    background = genes_near(genes, case.tested, options.gene_distance)
    if background.empty:
        raise LeftOut(
            f"{genes_path.name} has no TSS within {options.gene_distance:,} bp of a tested anchor. "
            "Check that it is on the tissue's genome."
        )
    listed = set().union(*(found.genes for found in sets))
    spellings = [background[column].map(gene_key) for column in ("gene_name", "gene_id")]
    names = max(spellings, key=lambda spelling: spelling.isin(listed).sum())
    if not names.isin(listed).any():
        raise LeftOut(
            f"{sets_path.name} lists none of the genes near the tested anchors, such as "
            f"{names.iloc[0]}. Use the same kind of name in both files."
        )
    names = names[names.isin(listed)]
    selected = set(
        names[names.index.isin(genes_near(background, strong, options.gene_distance).index)]
    )
    if len(selected) in (0, names.nunique()):
        raise LeftOut(
            f"{rule} selects {'all' if selected else 'none'} of the "
            f"{count_of(names.nunique(), 'gene')} near the tested anchors. Set another "
            "case_study.cutoff or cutoff_quantile, or use split: chromosome_cv to test every row."
        )
    table = enrichment(selected, names, sets, options.min_set_size)
    if table.empty:
        raise LeftOut(
            f"no set holds {options.min_set_size} of the {count_of(names.nunique(), 'gene')} near "
            "the tested anchors. Use split: chromosome_cv to test every row."
        )
    return table, rule


def enriched_sets(case: Case) -> Plate:
    table, rule = _enrichment_table(case)
    shown = table.head(_SETS_SHOWN)
    figure = style.new_figure(2.0 + 0.24 * len(shown))
    axes = figure.subplots()
    strength = -np.log10(shown["p"].clip(lower=1e-300))
    bars = axes.barh(
        shown.index, strength, 0.65, color=np.where(shown["q"] < ALPHA, style.INK, _OUTSIDE)
    )
    notes = [f"{s.hits} of {s.set_size} genes, q = {s.q:.2g}" for s in shown.itertuples()]
    axes.bar_label(bars, notes, padding=4, fontsize=8)
    unnamed = shown["description"].str.match(r"(?i)https?://|(na|n/a|null|none|-|\.)?$")
    style.label_rows(axes, list(shown["description"].mask(unnamed, shown["gene_set"])))
    passed = int((table["q"] < ALPHA).sum())
    axes.set(xlim=(0, max(strength.max(), 1) * 1.6), xlabel="-log10 p")
    axes.set_title(f"{passed or 'None'} of {count_of(len(table), 'set')} at q < {ALPHA}")
    keys = [
        style.dot_key(f"q < {ALPHA}", marker="s"),
        style.dot_key("may be chance", _OUTSIDE, "s"),
    ]
    style.add_legend(figure, keys)
    first = table.iloc[0]
    caption = (
        f"The {count_of(first['selected'], 'annotated gene')} with a TSS within "
        f"{case.options.gene_distance:,} bp of an anchor that has {rule}, against the "
        f"{first['background']:,} near any tested anchor. Hypergeometric test, with "
        "Benjamini-Hochberg q-values. It takes genes to be independent, so a cluster of related "
        "genes near one anchor can pass it. The paper's section 2.8."
    )
    return case.plate(
        "enrichment", "Gene sets near large predicted effects", caption, figure, table
    )


def _densities(values: pd.DataFrame) -> pd.DataFrame:
    """A smoothed histogram of each side, on one grid."""
    low, high = values["value"].quantile([0.001, 0.999])
    margin = 0.08 * (high - low) or 1
    edges = np.linspace(low - margin, high + margin, 201)
    table = pd.DataFrame({"value": (edges[:-1] + edges[1:]) / 2})
    for side, rows in (("inside", values["inside"]), ("outside", ~values["inside"])):
        counts, _ = np.histogram(values.loc[rows, "value"], edges)
        table[side] = gaussian_filter1d(counts / rows.sum() / np.diff(edges), 3, mode="constant")
    return table.assign(**values[["encoder", "untrained"]].iloc[0])


def enhancer_values(case: Case) -> Plate:
    _configured(case, "enhancers")
    if not case.base_values:
        raise LeftOut("no encoder gives a vector for each base, as onehot, gpn and hyenadna do.")
    samples = [read_parquet(path) for path in case.base_values]
    tables = [_densities(values) for values in samples if values["inside"].nunique() == 2]
    if not tables:
        raise LeftOut("the windows have no bases on both sides of an enhancer's edge.")
    figure, panels = style.panel_grid(len(tables), 2.4)
    colours = style.encoder_colours(case.findings.settings)
    for axes, table in zip(panels, tables, strict=True):
        encoder = table["encoder"].iloc[0]
        axes.fill_between(table["value"], table["inside"], color=colours[encoder], alpha=0.6, lw=0)
        axes.plot(table["value"], table["outside"], color=style.INK, linewidth=1, linestyle="--")
        title = style.shorten(case.findings.encoder_label(encoder), 30)
        axes.set(title=title, xlabel="embedding value", ylabel="density", ylim=(0, None))
    keys = [
        style.dot_key("in enhancers (filled)", _OUTSIDE, "s"),
        style.dot_key("elsewhere (dashed)", marker="_"),
    ]
    style.add_legend(figure, keys)
    caption = (
        "A sample of the values that each encoder gives to single bases, all channels pooled. "
        "One-hot values are 1 in one channel of four wherever the base is known, so its two "
        "curves cannot differ by base composition. The paper's Figure S2."
    )
    title = "Embedding values inside and outside enhancers"
    return case.plate("enhancer_values", title, caption, figure, pd.concat(tables))
