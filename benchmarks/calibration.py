"""Measures how often the statistics name a false winner, and how often intervals hold the truth.

Usage: python benchmarks/calibration.py [SETS]
"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from null_predictions import Design, error_rates

DESIGNS = {
    "20 blocks, near equal": (Design(20, 0.2), {}),
    "20 blocks, very unequal": (Design(20, 1.3), {}),
    "20 blocks, very unequal, 54 cells": (Design(20, 1.3, cells=54), {}),
    "100 blocks, very unequal": (Design(100, 1.3), {}),
    "8 blocks, unequal (no verdict)": (Design(8, 1.0), {}),
    "20 blocks, very unequal, true r 0.6": (Design(20, 1.3, correlation=0.6), {}),
    "100 blocks, unequal, true r 0.3": (Design(100, 1.0, correlation=0.3), {}),
    "cross-validated, 20 blocks": (Design(20, 1.3, True), {}),
    "cross-validated, 100 blocks": (Design(100, 0.7, True), {}),
    "the same, cv_variance_factor: 1": (Design(100, 0.7, True), {"cv_variance_factor": 1}),
}


def main(sets: int) -> None:
    print("| design | AUROC: winner | coverage | PCC: winner | coverage |")
    for name, (design, options) in DESIGNS.items():
        rates = [r for m in ("auroc", "pcc") for r in error_rates(design, m, sets, **options)]
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
