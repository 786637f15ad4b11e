"""Where every file lives, relative to the working directory. Braces are wildcards."""

from pathlib import Path

RESULTS = "results"
DOWNLOADS = "downloads"
LOGS = "logs"
# Never written. It lets a dry run plan without a file, while no rule owns a user's own path.
MISSING = f"{DOWNLOADS}/missing/{{key}}"
SIMULATED = f"{RESULTS}/simulated"

GENOME = f"{RESULTS}/genomes/{{genome}}"
GENOME_RECORD = f"{GENOME}/genome.json"
DATA = f"{RESULTS}/data/{{tissue}}"
DATA_RECORD = f"{DATA}/dataset.json"
SPLIT = f"{RESULTS}/splits/{{tissue}}/{{length}}/{{split}}/{{seed}}.parquet"

_SHARD = "features/{tissue}/{length}/{encoder}/{part}/{shard}-of-{shards}.npz"
_FEATURES = "features/{tissue}/{length}/{encoder}/{view}.json"
SHARD = f"{RESULTS}/{_SHARD}"
FEATURES = f"{RESULTS}/{_FEATURES}"

RUN_NAME = "{task}/{tissue}/{length}/{encoder}/{view}/{model}/{split}/{seed}"
RUN = f"{RESULTS}/runs/{RUN_NAME}"
RUN_LOG = f"{LOGS}/runs/{RUN_NAME}.log"

TABLES = f"{RESULTS}/tables"
FIGURES = f"{RESULTS}/figures"
REPORT = f"{RESULTS}/report.html"
VERDICT = f"{RESULTS}/verdict.txt"

ENCODER_PROFILE = f"{RESULTS}/profile/{{tissue}}/{{encoder}}/{{fingerprint}}.json"
PROFILE_TABLE = f"{TABLES}/encoder_profile.tsv"

CASE_STUDY = f"{RESULTS}/case_study"
STATES = f"{RESULTS}/case_study_inputs/states/{RUN_NAME}.parquet"
BASE_VALUES = f"{RESULTS}/case_study_inputs/bases/{{tissue}}/{{length}}/{{encoder}}.parquet"

PREDICT = f"{RESULTS}/predict"
NEW_DATA = f"{PREDICT}/data/{{tissue}}"
NEW_DATA_RECORD = f"{NEW_DATA}/dataset.json"
NEW_SHARD = f"{PREDICT}/{_SHARD}"
NEW_FEATURES = f"{PREDICT}/{_FEATURES}"
SCORED = f"{PREDICT}/runs/{RUN_NAME}.tsv"
PREDICTIONS = f"{PREDICT}/predictions.tsv"


def within(results_dir: str | Path, path: str) -> Path:
    """One of the paths above, under a results folder that may lie anywhere."""
    return Path(results_dir) / Path(path).relative_to(RESULTS)
