"""A working directory in which a test runs the workflow as a user would."""

import copy
import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
import yaml

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(sys.executable).parent
RUN_KEYS = ["task", "tissue", "length", "encoder", "view", "model", "split", "seed"]
BASELINES = ["constant", "anchor_mean", "substitution"]

SMALL_GRIDS = {
    "xgboost": {"grid": {"n_estimators": [5, 10], "max_depth": [2]}, "inner_folds": 2},
    "lightgbm": {
        "grid": {"max_depth": [2], "num_leaves": [2, 4], "n_estimators": [10]},
        "inner_folds": 2,
    },
    "random_forest": {"grid": {"n_estimators": [5, 10], "max_depth": [3]}, "inner_folds": 2},
    "svm": {"grid": {"gamma": [0.1, 1], "C": [1]}},
    "mlp": {"hidden": [16], "max_epochs": 2},
    "cnn": {"filters": [2, 2], "max_epochs": 1},
    "rnn": {"max_steps": 4, "max_epochs": 2},
    "transformer": {"units": 16, "layers": 1, "heads": 2, "max_steps": 4, "max_epochs": 2},
}


class Project:
    def __init__(self, folder, config, checkout=ROOT):
        self.folder, self.checkout = Path(folder), checkout
        self.config = copy.deepcopy(config)
        self.launcher = []
        self.env = {}
        self.folder.mkdir(parents=True, exist_ok=True)

    def command(self, *args):
        (self.folder / "snpbench.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False))
        flags = [] if "--profile" in args else ["--cores", "1", "--scheduler", "greedy"]
        return [BIN / "snakemake", "-s", self.checkout / "Snakefile", *flags, *map(str, args)]

    def execute(self, command, fails=False):
        """The command's output, once it has ended as expected."""
        done = subprocess.run(
            [*self.launcher, *command],
            cwd=self.folder,
            env=os.environ | self.env,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=1500,
        )
        assert bool(done.returncode) == fails, done.stdout[-6000:]
        return done.stdout

    def run(self, *args, fails=False):
        return self.execute(self.command(*args), fails)

    def status(self):
        return self.execute([BIN / "snpbench", "status", "--all"])

    def scheduled(self, *args):
        """What a dry run would do: how many jobs of each rule, and the runs among them."""
        text = self.run("-n", *args)
        rules = Counter(re.findall(r"^\s*(?:local)?rule (\w+):$", text, re.MULTILINE))
        runs = re.findall(r"^\s+output: .*results/runs/(\S+)/run\.json", text, re.MULTILINE)
        return rules, set(runs)

    def table(self, name):
        return pd.read_csv(self.folder / "results" / "tables" / f"{name}.tsv", sep="\t")

    def scores(self):
        """metrics.tsv without the timings."""
        return self.table("metrics").drop(columns="fit_seconds")

    def variants(self, tissue):
        return pd.read_parquet(self.folder / f"results/data/{tissue}/variants.parquet")

    def predictions(self, run):
        return pd.read_parquet(self.folder / f"results/runs/{run}/predictions.parquet")

    def record(self, run):
        return json.loads((self.folder / f"results/runs/{run}/run.json").read_text())


def run_names(table):
    return set(table[RUN_KEYS].astype(str).agg("/".join, axis=1)) if len(table) else set()
