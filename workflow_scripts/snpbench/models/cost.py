"""Memory and time of a fit, from its rows, its width and its model.

The coefficients come from benchmarks/fit_cost.py. They assume the worst case of one-hot
features: a window of its own for each row, with no N.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

from snpbench.config.models import ModelOptions

_START_MB = {"baseline": 200, "classical": 270, "neural": 400}  # Python and its libraries
_SNAKEMAKE_MB = 150
_CUDA_MB = 1500  # host memory of torch's CUDA build
_GPU_SPEED = 10  # times one core's: cautious for wide fits; small ones rely on the fixed allowance
_HEADROOM = 1.25
_CNN_COLUMNS_A_PASS = 2**18
# LightGBM's search for columns to bundle is quadratic, and beyond this costs more than it saves.
MOST_COLUMNS_BUNDLED = 300_000


class Size(NamedTuple):
    rows: int  # of the whole dataset
    fitted: float  # in one fit, inner folds aside
    width: int
    bases: bool


class Cost(NamedTuple):
    """Of one outer fold, beyond the features as stored."""

    bytes: float
    seconds: float


Options = dict[str, Any]


def cnn_rows_a_pass(width: int, batch_size: int) -> int:
    """A convolution's activations are a hundred times its input, so wide rows go a few at once."""
    return max(1, min(batch_size, _CNN_COLUMNS_A_PASS // width))


def _fits(options: Options) -> int:
    """Fits of a search that shares nothing."""
    tuned = sum(len(values) for values in options["grid"].values() if len(values) > 1)
    return options["inner_folds"] * tuned + 1


def _distances(size: Size) -> Cost:
    slabs = 3 * 8 * min(size.rows * size.width, max(2**23, size.rows * 1024))
    if size.bases:
        return Cost(slabs + size.rows * size.width / 4, size.rows**2 * size.width * 1e-11)
    return Cost(slabs, size.rows**2 * size.width * 5e-11)


def _knn(options: Options, size: Size) -> Cost:
    distances = _distances(size)
    return Cost(distances.bytes + 18 * size.fitted**2, distances.seconds + 2e-8 * size.fitted**2)


def _svm(options: Options, size: Size) -> Cost:
    distances = _distances(size)
    solving = _fits(options) * size.fitted**2 * 1e-7
    return Cost(distances.bytes + 36 * size.fitted**2, distances.seconds + solving)


def _forest(options: Options, size: Size) -> Cost:
    trees = max(options["grid"]["n_estimators"])
    forests = _fits(options) if options["regrow_depths"] else options["inner_folds"] + 1
    a_tree = 2e-3 + size.fitted * math.sqrt(size.width) * 1.5e-6 + size.width * 2e-8
    nodes = trees * size.fitted * 450
    return Cost(size.fitted * size.width * 5 + nodes + 2**28 * size.bases, forests * trees * a_tree)


def _boosted_columns(size: Size) -> tuple[float, float]:
    """Columns that are left to a booster, and the bins of each."""
    if not size.bases:
        return size.width, min(256.0, size.fitted)
    is_pair = size.width % 8 == 0  # a window's length is odd
    return min(size.width, size.width / 2 + 2 * size.rows) if is_pair else size.width, 2


def _xgboost(options: Options, size: Size) -> Cost:
    columns, bins = _boosted_columns(size)
    grid, folds, cells = options["grid"], options["inner_folds"], size.fitted * columns
    histograms = min(2 ** max(6, *grid["max_depth"]), max(64, size.fitted / 8), 512)
    memory = cells * (folds + 6) + columns * (bins * (16 * histograms + 100) + 1000)
    a_tree = 3e-4 + cells * 3e-9 + columns * (bins + 10) * 3e-7
    # The depths are tried with the chosen number of trees, here a third of the most.
    trees = folds * max(grid["n_estimators"]) * (1 + len(grid["max_depth"]) / 3)
    return Cost(memory, trees * a_tree + (folds + 1) * cells * 2e-7)


def _lightgbm(options: Options, size: Size) -> Cost:
    columns, bins = _boosted_columns(size)
    grid, folds, cells = options["grid"], options["inner_folds"], size.fitted * columns
    leaves = max(31, *grid["num_leaves"])
    memory = 2**27 + cells * 13 + columns * (leaves * (bins * 16 + 100) + 5000)
    a_tree = 3e-4 + cells * 3e-9 + columns * (bins + 8) * min(leaves, size.fitted / 30) * 8e-9
    trees = _fits(options) / 2 * max(grid.get("n_estimators", [100]))
    bundling = 0.0
    if size.bases and columns <= MOST_COLUMNS_BUNDLED:
        bundling = columns**2 * 1e-8
    elif size.bases:
        a_tree *= 2.5
    return Cost(memory, trees * a_tree + (folds + 1) * (cells * 3e-7 + bundling))


def _unknown(options: Options, size: Size) -> Cost:
    """Room for the expanded features and a few float64 copies."""
    cells = size.fitted * size.width
    return Cost(cells * 32, _fits(options) * (1 + cells * 1e-6))


def _network(options: Options, size: Size, weights: float, held: float, products: float) -> Cost:
    """`held`: activations in memory at once. `products`: multiplications for one row."""
    # Weights, gradients, Adam's two moments and the best weights.
    memory = 4 * (5 * weights + held + 3 * options["batch_size"] * size.width) + 60 * size.width
    an_epoch = size.fitted * (products * 2e-10 + size.width * 1e-8 + 2e-4)
    an_epoch += size.fitted / options["batch_size"] * weights * 5e-9
    epochs = min(options["max_epochs"], 6 * options["patience"])
    return Cost(memory + size.rows * size.width * (0.25 if size.bases else 4), epochs * an_epoch)


def _mlp(options: Options, size: Size) -> Cost:
    weights = sum((a + 1) * b for a, b in pairwise([size.width, *options["hidden"], 1]))
    return _network(options, size, weights, 0, weights)


def _cnn(options: Options, size: Size) -> Cost:
    length, outputs, products = size.width, 0, 0
    for before, after in pairwise([1, *options["filters"]]):
        outputs += after * length
        products += (3 * before + 50) * after * length  # pooling costs more than multiplying
        length = math.ceil(length / 2)
    if size.width > _CNN_COLUMNS_A_PASS:
        products *= 3  # such activations are mapped afresh from the system for each row
    held = 5 * outputs * cnn_rows_a_pass(size.width, options["batch_size"])
    return _network(options, size, options["filters"][-1] * length, held, products)


def _rnn(options: Options, size: Size) -> Cost:
    steps, units = min(options["max_steps"], size.width), options["units"]
    weights = units * (size.width / steps + units + steps)
    held = options["batch_size"] * (2 * size.width + steps * (8 * units + 100))
    return _network(options, size, weights, held, units * size.width + steps * 2e4)


def _transformer(options: Options, size: Size) -> Cost:
    steps, units = min(options["max_steps"], size.width), options["units"]
    encoder = options["layers"] * 12 * units**2
    a_step = options["layers"] * (24 * units + options["heads"] * steps)
    held = options["batch_size"] * (size.width + steps * a_step)
    products = units * size.width + steps * (encoder + options["layers"] * 2 * steps * units)
    return _network(options, size, encoder + units * size.width / steps, held, products)


_COSTS: dict[str, Callable[[Options, Size], Cost]] = {
    "knn": _knn,
    "svm": _svm,
    "random_forest": _forest,
    "xgboost": _xgboost,
    "lightgbm": _lightgbm,
    "mlp": _mlp,
    "cnn": _cnn,
    "rnn": _rnn,
    "transformer": _transformer,
}


def estimate(
    options: ModelOptions, rows: int, width: int, storage: str, split: str
) -> tuple[int, float]:
    """Peak memory in MB, and CPU seconds, of a whole run."""
    if options.group == "baseline" or rows == 0 or width == 0:
        return _START_MB[options.group] + rows // 200, 5.0
    folds = 5 if split == "chromosome_cv" else 1
    size = Size(rows, rows * (0.8 if folds > 1 else 0.9), width, storage == "bases")
    if options.kind in _COSTS:
        cost = _COSTS[options.kind](dict(options), size)
    elif options.group == "neural":  # as if one wide layer read the vector
        cost = _network(dict(options), size, 128 * width, 0, 128 * width)
    else:
        cost = _unknown(dict(options), size)
    stored = rows * width * (0.25 if size.bases else 8)  # all rows, and a fold's copy of them
    return _START_MB[options.group] + round((stored + cost.bytes) / 2**20), folds * cost.seconds


def size_of(manifest: dict[str, Any]) -> tuple[int, int, str]:
    """Rows, width and storage, from the index of a view's features."""
    return manifest["rows"], manifest["width"], manifest["storage"]


def refusal(options: ModelOptions, rows: int, width: int, storage: str, split: str) -> str | None:
    """Why a fit is too large to try, and how to allow it."""
    needed, _ = estimate(options, rows, width, storage, split)
    if options.max_rows is not None and rows > options.max_rows:
        return (
            f"{options.kind} compares every pair of rows, and {rows:,} rows exceed its limit of "
            f"{options.max_rows:,}. Sample the tissue with filters.max_rows, or give the model "
            f"max_rows: {rows} and max_mem_mb: {max(needed, options.max_mem_mb)} in model_options."
        )
    if needed > options.max_mem_mb:
        return (
            f"{options.kind} on {rows:,} rows of {width:,} columns needs about {needed:,} MB, and "
            f"its limit is {options.max_mem_mb:,}. To run it, give the model max_mem_mb: {needed} "
            "or more in model_options."
        )
    return None


def fit_resources(
    options: ModelOptions, rows: int, width: int, storage: str, split: str, on_gpu: bool = False
) -> dict[str, int]:
    """What a rule asks for: `mem_mb`, and `runtime` in minutes."""
    if refusal(options, rows, width, storage, split):
        return {"mem_mb": _START_MB["baseline"] + rows // 200 + 2 * _SNAKEMAKE_MB, "runtime": 5}
    memory, seconds = estimate(options, rows, width, storage, split)
    if options.group == "neural" and options.device != "cpu":
        memory += _CUDA_MB
        if on_gpu:
            seconds /= _GPU_SPEED
    return {
        "mem_mb": round(memory * _HEADROOM) + _SNAKEMAKE_MB,
        "runtime": 5 + math.ceil(2 * seconds / 60),
    }
