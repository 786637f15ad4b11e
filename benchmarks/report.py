"""Times the statistics and the report on made-up results of the paper's size: 6,480 runs.

Usage: python benchmarks/report.py FOLDER
The usual way, scikit-learn's AUROC on each redrawn set of blocks, is timed on one run beside ours.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from snpbench.config.load import read_config, validate
from snpbench.evaluation.bootstrap import Bootstrap
from snpbench.evaluation.jackknife import jackknife
from snpbench.evaluation.leakage import write_leakage
from snpbench.evaluation.summary import write_summary
from snpbench.report.page import write_report

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))
from made_up_results import write_runs  # noqa: E402

# Anchors a length and SNPs an anchor, for about the paper's row counts.
SIZES = {
    "Esophagus_Mucosa": (290, 2),
    "Heart_Left_Ventricle": (155, 2),
    "Nerve_Tibial": (375, 2),
    "CD4": (992, 4),
    "Monocytes": (1254, 4),
}
RESAMPLES = 2000


def timed(name: str, work: Callable[[], object]) -> float:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{name:32}{cpu:8.3f} CPU s{wall:8.3f} s wall", flush=True)
    return cpu


def one_interval(rows: int = 5018, blocks: int = 1254) -> None:
    rng = np.random.default_rng(0)
    block, truth, scores = rng.integers(0, blocks, rows), rng.random(rows) < 0.5, rng.random(rows)

    def usual() -> object:
        draws = rng.multinomial(blocks, np.full(blocks, 1 / blocks), RESAMPLES)
        values = [roc_auc_score(truth, scores, sample_weight=draw[block]) for draw in draws]
        return np.quantile(values, [0.025, 0.975])

    def ours() -> object:
        estimate = jackknife("auroc", truth, scores, np.zeros(rows), block, blocks)
        return Bootstrap(RESAMPLES).score_intervals([estimate], "auroc")

    ratio = timed("one interval, the usual way", usual) / timed("one interval, ours", ours)
    print(f"{ratio:.0f} times faster")


def main(folder: Path) -> None:
    config = read_config(ROOT / "config" / "paper.yaml")
    for tissue in config["tissues"].values():
        tissue["simulated"] = True
    settings = validate(config, "paper.yaml")
    one_interval()
    if not (folder / "tables" / "metrics.tsv").exists():
        write_runs(
            folder,
            settings,
            lambda run: 0.3 * (run.split == "random") + 0.25 * (run.encoder == "enformer"),
            size=SIZES,
        )
    for step in (write_summary, write_leakage, write_report):
        timed(step.__name__, lambda step=step: step(settings, folder))
    print(f"report.html: {(folder / 'report.html').stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
