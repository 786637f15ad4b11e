"""Benchmark DNA encodings on the effects of non-coding SNPs."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

__version__ = "0.1.0"
__all__ = ["load_features"]


def load_features(
    results_dir: str | Path, tissue: str, length: int, encoder: str, view: str
) -> tuple[pd.DataFrame, np.ndarray]:
    """A dataset's rows and their (rows, width) float32 feature matrix, in the same order."""
    # Imported late: the Snakefile loads this package in every job.
    from snpbench.data.rows import load_rows
    from snpbench.encoders.store import load_matrix
    from snpbench.paths import DATA, FEATURES, within

    rows = load_rows(within(results_dir, DATA.format(tissue=tissue)), int(length))
    manifest = FEATURES.format(tissue=tissue, length=length, encoder=encoder, view=view)
    return rows, load_matrix(within(results_dir, manifest), rows).dense()
