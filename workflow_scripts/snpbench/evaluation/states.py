"""What a model reads and what a network makes of it, reduced for the case study's maps."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from snpbench.config.models import ModelOptions
from snpbench.config.runs import Run
from snpbench.data.rows import KEY, load_rows
from snpbench.encoders.matrix import DenseMatrix, Matrix
from snpbench.errors import Unscorable
from snpbench.evaluation.run import fit_checked, load_labelled, new_model, tested_folds
from snpbench.models.distances import row_blocks, squared_distances
from snpbench.storage import write_parquet

log = logging.getLogger(__name__)

COLUMNS = 50
LANDMARKS = 2000


def principal_components(features: Matrix, landmarks: int = LANDMARKS) -> np.ndarray:
    """(rows, at most 50) scores on the principal axes of evenly spaced landmark rows.

    Works from distances, so that neither a wide matrix nor a tall one is ever expanded whole.
    """
    rows, width = features.shape
    chosen = features.take(np.linspace(0, rows - 1, min(rows, landmarks)).astype(int))
    distances = squared_distances(chosen, chosen)
    offsets = distances.mean(axis=0)

    def products(to_landmarks: np.ndarray) -> np.ndarray:
        shifted = to_landmarks - offsets
        return -0.5 * (shifted - shifted.mean(axis=1, keepdims=True))

    count = len(distances)
    spread, axes = eigh(products(distances), subset_by_index=(max(0, count - COLUMNS), count - 1))
    kept = np.flatnonzero(spread > 1e-9 * max(spread[-1], 0))[::-1][:width]
    if len(kept) == 0:
        return np.zeros((rows, 1))
    axes = axes[:, kept] / np.sqrt(spread[kept])
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(kept))])
    if count == rows:
        return products(distances) @ axes
    return np.vstack([products(squared_distances(b, chosen)) @ axes for b in row_blocks(features)])


def _columns(name: str, features: Matrix) -> pd.DataFrame:
    return pd.DataFrame(principal_components(features).astype(np.float32)).add_prefix(f"{name}_")


def write_states(
    run: Run,
    data: Path,
    split: Path,
    options: ModelOptions,
    features: Path,
    threads: int,
    out: Path,
) -> None:
    """Write the inputs of the first fold's test rows, and a network's last hidden state."""
    try:
        labelled = load_labelled(run, data, features, options)
        roles = next(iter(tested_folds(run, labelled, split).values()))
        test = labelled.inputs.take(np.flatnonzero(roles["role"] == "test"))
        with new_model(run, options, threads) as model:
            parts = [test.rows.reset_index(drop=True), _columns("input", test.features)]
            if options.group == "neural":
                fit_checked(model, labelled.training(roles))
                parts.append(_columns("hidden", DenseMatrix(np.asarray(model.hidden_state(test)))))
        states = pd.concat(parts, axis=1)
    except Unscorable as error:
        log.info("No states: %s", error)
        states = load_rows(data, run.length)[KEY].iloc[:0]
    write_parquet(out, states)
