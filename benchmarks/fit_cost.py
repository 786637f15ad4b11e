"""Measures the peak memory and the time of one fit, beside the estimates that rules ask for.

    python benchmarks/fit_cost.py --models svm knn --rows 1121 --length 200001
    python benchmarks/fit_cost.py --models mlp --rows 5580 --width 64 --options '{"max_epochs": 2}'

Each model runs in a process of its own, on simulated rows split as `random` splits them.
"""

import argparse
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from snpbench.config.models import CLASSICAL, NETWORKS, ModelOptions, resolve_model
from snpbench.config.runs import Run
from snpbench.evaluation.run import Labelled, new_model, peak_memory_mb
from snpbench.models.base import Inputs
from snpbench.models.cost import estimate

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from planted import planted_bases, planted_dense, targets_of

HEADER = "model task rows width cpu_s wall_s estimate_s peak_mb estimate_mb gpu_mb epochs chosen"


def measure(kind, arguments):
    rows, task = arguments.rows, arguments.task
    if arguments.length:
        features, slopes = planted_bases(rows, arguments.length, noise=2)
    else:
        features, slopes = planted_dense(rows, arguments.width, noise=2)
    options = resolve_model(kind, ModelOptions.model_validate_json(arguments.options))
    labelled = Labelled(Inputs(pd.DataFrame(index=range(rows)), features), targets_of(task, slopes))
    role = np.resize(["test", "validation", *["train"] * 8], rows)
    roles = pd.DataFrame({"role": role, "group": range(rows)})
    run = Run(task, "simulated", 1, "planted", "pair", kind, "random", 17)
    with new_model(run, options, arguments.threads) as model:
        cpu, wall = time.process_time(), time.perf_counter()
        fit = model.fit(labelled.training(roles))
        model.predict(labelled.inputs.take(np.flatnonzero(role == "test")))
        cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    storage = "bases" if arguments.length else "dense"
    memory, seconds = estimate(options, *features.shape, storage, run.split)
    on_gpu = fit.parameters.get("device") == "cuda"
    gpu = sys.modules["torch"].cuda.max_memory_allocated() // 2**20 if on_gpu else ""
    times = (f"{value:.1f}" for value in (cpu, wall, seconds))
    sizes = peak_memory_mb(), memory, gpu
    return kind, task, *features.shape, *times, *sizes, len(fit.learning_curve), fit.parameters


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", required=True, choices=CLASSICAL + NETWORKS)
    parser.add_argument("--task", default="slope", choices=["sign", "slope"])
    parser.add_argument("--rows", type=int, required=True)
    features = parser.add_mutually_exclusive_group(required=True)
    features.add_argument("--length", type=int, help="bp of a one-hot pair")
    features.add_argument("--width", type=int, help="columns of dense features")
    parser.add_argument("--options", default="{}", help="model options, as JSON")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    print(*HEADER.split(), sep="\t", flush=True)
    for kind in arguments.models:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            print(*fresh.submit(measure, kind, arguments).result(), sep="\t", flush=True)


if __name__ == "__main__":
    main()
