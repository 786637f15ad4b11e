"""Where every file lives, relative to the working directory. Braces are wildcards."""

from pathlib import Path

RESULTS = "results"
DOWNLOADS = "downloads"
SIMULATED = f"{RESULTS}/simulated"

GENOME = f"{RESULTS}/genomes/{{genome}}"
DATA = f"{RESULTS}/data/{{tissue}}"
SPLIT = f"{RESULTS}/splits/{{tissue}}/{{length}}/{{split}}/{{seed}}.parquet"

_ENCODED = f"{RESULTS}/features/{{tissue}}/{{length}}/{{encoder}}"
SHARD = f"{_ENCODED}/{{part}}/{{shard}}-of-{{shards}}.npz"
FEATURES = f"{_ENCODED}/{{view}}.json"

RUN_NAME = "{task}/{tissue}/{length}/{encoder}/{view}/{model}/{split}/{seed}"
RUN = f"{RESULTS}/runs/{RUN_NAME}"
RUN_LOG = f"logs/runs/{RUN_NAME}.log"

TABLES = f"{RESULTS}/tables"
FIGURES = f"{RESULTS}/figures"
REPORT = f"{RESULTS}/report.html"
PROFILE = f"{RESULTS}/profile"
CASE_STUDY = f"{RESULTS}/case_study"
PREDICT = f"{RESULTS}/predict"


def within(results_dir: str | Path, path: str) -> Path:
    """One of the paths above, under a results folder that may lie anywhere."""
    return Path(results_dir) / Path(path).relative_to(RESULTS)
