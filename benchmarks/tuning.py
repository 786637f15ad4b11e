"""Times whole searches, refit included, beside GridSearchCV with the stock estimator.

    python benchmarks/tuning.py --models svm knn --rows 241 1121

Both sides get the default grids, the same folds and the same threads. The data are simulated.
"""

import argparse
import itertools
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from snpbench.config.models import CLASSICAL, ModelOptions, resolve_model
from snpbench.models.base import model_class
from snpbench.models.tuning import inner_folds

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from planted import planted_bases, planted_dense, targets_of
from stock_search import stock_estimator, stock_search

SEED = 17


def timed(work):
    """The result, CPU seconds and wall seconds; the best of up to five, if it is quick."""
    times = []
    while len(times) < 5 and sum(cpu for cpu, _ in times) < 1:
        cpu, wall = time.process_time(), time.perf_counter()
        result = work()
        times.append((time.process_time() - cpu, time.perf_counter() - wall))
    return result, *min(times)


def compare(kind, task, storage, rows, arguments):
    if storage == "onehot":
        features, slopes = planted_bases(rows, arguments.length, noise=arguments.noise)
    else:
        features, slopes = planted_dense(rows, arguments.width, noise=arguments.noise)
    targets, values, threads = targets_of(task, slopes), features.dense(), arguments.threads
    folds = inner_folds(targets, np.arange(rows), task == "sign", 5, SEED)
    regrow = {"regrow_depths": True} if arguments.regrow and kind == "random_forest" else {}
    options = resolve_model(kind, ModelOptions(**regrow))
    model = model_class(options)

    def ours():
        return model(options, task, SEED, threads).search(features, targets, folds)

    def stock():
        estimator = stock_estimator(kind, task, rows, SEED, threads)
        return stock_search(estimator, options.grid, task, values, targets, folds)

    with threadpool_limits(threads):
        fit, our_cpu, our_wall = timed(ours)
        (scores, choices, _), stock_cpu, stock_wall = timed(stock)
    gap = np.abs(np.concatenate(scores) - [each["score"] for each in fit.candidates]).max()
    chosen = {name: fit.parameters[name] for name in options.grid}
    same = all(chosen[n] == options.grid[n][i] for n, i in zip(chosen, choices, strict=True))
    times = [f"{seconds:.3f}" for seconds in (stock_cpu, our_cpu, stock_wall, our_wall)]
    ratio = f"{stock_cpu / our_cpu:.1f}"
    return kind, task, storage, *features.shape, *times, ratio, f"{gap:.0e}", same, chosen


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=CLASSICAL, choices=CLASSICAL)
    parser.add_argument("--tasks", nargs="+", default=["sign", "slope"])
    parser.add_argument("--features", nargs="+", default=["onehot", "dense"])
    parser.add_argument("--rows", nargs="+", type=int, default=[241])
    parser.add_argument("--length", type=int, default=2001, help="bp of the one-hot pair")
    parser.add_argument("--width", type=int, default=1536, help="columns of the dense features")
    parser.add_argument("--noise", type=float, default=2.0, help="in units of the planted signal")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--regrow", action="store_true", help="the forest's regrow_depths")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "X does not have valid feature names")
    header = "model task features rows width stock_cpu our_cpu stock_wall our_wall ratio"
    print(*header.split(), "score_gap", "same_choice", "chosen", sep="\t")
    cases = arguments.models, arguments.tasks, arguments.features, arguments.rows
    for case in itertools.product(*cases):
        print(*compare(*case, arguments), sep="\t", flush=True)


if __name__ == "__main__":
    main()
