"""What all figures share: colours, type, the dot-and-interval row, and their files."""

import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from snpbench.config.settings import Settings
from snpbench.storage import atomic, write_tsv

INK, MUTED, SHADE = "#22303c", "#66727d", "#e6e9ec"
WIDTH = 9.0
DPI = 150

# Okabe and Ito's colour-blind-safe palette, then Paul Tol's muted one.
_BUILT_IN_COLOURS = {
    "onehot": "#E69F00",
    "kmer": "#0072B2",
    "dnabert2": "#56B4E9",
    "gpn": "#009E73",
    "hyenadna": "#D55E00",
    "nt": "#CC79A7",
    "enformer": "#332288",
}
_SPARE_COLOURS = ("#882255", "#999933", "#44AA99", "#117733", "#AA4499", "#CC6677", "#DDCC77")

_RC: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,  # a name may hold $
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.09,
    "pdf.fonttype": 42,
}

BASELINE_KEY = Patch(facecolor=SHADE, edgecolor=MUTED, linewidth=0.6, label="up to the baseline")
INTERVAL_KEY = Line2D([], [], color=INK, marker="o", markersize=4, label="95% interval")


@contextmanager
def house_style() -> Iterator[None]:
    """Our look, whatever the user's matplotlibrc says."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_RC)
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def encoder_colours(settings: Settings) -> dict[str, str]:
    """A built-in encoder has the same colour in every report."""
    idle = [colour for name, colour in _BUILT_IN_COLOURS.items() if name not in settings.encoders]
    spare = cycle([*_SPARE_COLOURS, *idle])
    return {name: _BUILT_IN_COLOURS.get(name) or next(spare) for name in settings.encoders}


@dataclass
class Plate:
    """A figure with its words and its numbers."""

    name: str
    title: str
    caption: str
    figure: Figure
    numbers: pd.DataFrame
    stamp: str = ""

    def save(self, folder: Path) -> dict[str, str]:
        """Write NAME.png, .pdf and .tsv, and return the words."""
        width = int(self.figure.get_figwidth() * 10)
        heading = "\n".join(textwrap.fill(text, width) for text in (self.title, self.stamp) if text)
        self.figure.suptitle(heading, x=0.01, ha="left", fontsize=11)
        with atomic(folder / f"{self.name}.png") as scratch:
            self.figure.savefig(scratch, dpi=DPI)
        # The layout is settled, and finding it is most of the cost.
        self.figure.set_layout_engine("none")
        with atomic(folder / f"{self.name}.pdf") as scratch:
            self.figure.savefig(scratch, metadata={"CreationDate": None})
        write_tsv(folder / f"{self.name}.tsv", self.numbers)
        return {"name": self.name, "title": self.title, "caption": self.caption}


def new_figure(height: float, width: float = WIDTH) -> Figure:
    """Sizes are in inches."""
    return Figure(figsize=(width, height), layout="constrained")


def panel_grid(count: int, panel_height: float) -> tuple[Figure, list[Axes]]:
    columns = 2 if count == 4 else min(count, 3)
    rows = -(-count // columns)
    figure = new_figure(1.2 + rows * panel_height, WIDTH if columns < 3 else WIDTH + 2.5)
    return figure, [figure.add_subplot(rows, columns, number + 1) for number in range(count)]


def pages(items: Sequence[Any], size: int, name: str) -> Iterator[tuple[str, Sequence[Any]]]:
    """Split a long figure into NAME, NAME_2, ..."""
    for number, start in enumerate(range(0, len(items), size), 1):
        yield (name if number == 1 else f"{name}_{number}"), items[start : start + size]


def shorten(text: str, limit: int = 40) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - limit // 2 :]}"


def add_legend(figure: Figure, handles: Iterable[Any]) -> None:
    keys = list(handles)
    longest = max(len(key.get_label()) for key in keys)
    fitting = max(1, int(figure.get_figwidth() / (0.6 + 0.07 * longest)))
    rows = -(-len(keys) // fitting)
    figure.set_figheight(figure.get_figheight() + 0.2 * (rows - 1))
    figure.legend(handles=keys, loc="outside lower center", ncols=-(-len(keys) // rows))


def dot_key(label: str, colour: str = INK, marker: str = "o", hollow: bool = False) -> Line2D:
    face = "white" if hollow else colour
    return Line2D([], [], color=colour, marker=marker, mfc=face, ls="", label=shorten(label))


def plain_log_x(axes: Axes) -> None:
    axes.set_xscale("log")
    low, high = np.log10(axes.get_xlim())
    steps = (1.0,) if high - low > 2.2 else (1.0, 3.0) if high - low > 1.2 else (1.0, 2.0, 5.0)
    axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=5 if len(steps) == 1 else 12))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axes.xaxis.set_minor_locator(NullLocator())


def draw_intervals(
    axes: Axes, rows: pd.DataFrame, y: Any, colours: Any = INK, filled: Any = True, size: int = 26
) -> None:
    """A dot at each row's `estimate`, on a line from `ci_low` to `ci_high`."""
    if rows.empty:
        return
    colours = np.broadcast_to(np.asarray(colours), len(rows))
    axes.hlines(y, rows["ci_low"], rows["ci_high"], colors=list(colours), linewidth=1.3, zorder=3)
    faces = np.where(filled, colours, "white")
    axes.scatter(rows["estimate"], y, size, facecolors=faces, edgecolors=colours, zorder=4)


def shade_baselines(axes: Axes, baselines: Any, y: Any, height: float = 0.8) -> None:
    """Grey each row up to its baseline."""
    baselines, y = np.asarray(baselines, float), np.asarray(y, float)
    known = ~np.isnan(baselines)
    baselines, y = baselines[known], y[known]
    axes.vlines(baselines, y - height / 2, y + height / 2, colors=MUTED, linewidth=1, zorder=2)
    # A collection added by hand leaves the limits alone, so the shade runs off the left edge.
    boxes = [
        [
            (-9, row - height / 2),
            (end, row - height / 2),
            (end, row + height / 2),
            (-9, row + height / 2),
        ]
        for end, row in zip(baselines, y, strict=True)
    ]
    shade = PolyCollection(boxes, facecolors=SHADE, zorder=1)
    axes.add_collection(shade, autolim=False)


def size_bars(axes: Axes, rows: pd.Series, y: Any) -> None:
    axes.bar_label(axes.barh(y, rows, 0.6, color=MUTED), fmt="{:,.0f}", padding=2, fontsize=8)
    axes.set(xlim=(0, rows.max() * 1.4), xticks=[], title="Rows in a dataset")
    axes.spines["bottom"].set_visible(False)


def hide_y_axis(axes: Axes) -> None:
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def label_rows(axes: Axes, labels: Sequence[str], headings: Iterable[int] = ()) -> None:
    """Name rows 0, 1, ... from the top down."""
    axes.set_yticks(range(len(labels)), [shorten(label, 48) for label in labels])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    hide_y_axis(axes)
    for row in headings:
        axes.get_yticklabels()[row].set_fontweight("bold")
