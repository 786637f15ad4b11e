"""The tables that the report is written from, and the words for their keys."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import pandas as pd

from snpbench.config.runs import NO_ENCODER
from snpbench.config.settings import SPLITS_BY_TRUST, Settings
from snpbench.evaluation.metrics import MAIN_METRIC
from snpbench.evaluation.results import Results
from snpbench.storage import digest

HELD_OUT_SPLITS = ("chromosome_cv", "chromosome")
SPLIT_WORDS = {
    "chromosome_cv": "unseen chromosomes",
    "chromosome": "test chromosomes",
    "grouped": "unseen loci",
    "random": "random rows",
}
ANCHOR_WORDS = {"tss": "gene", "cpg": "CpG", "variant": "variant"}
QTL_WORDS = {"tss": "eQTL", "cpg": "meQTL", "variant": "variant-centred QTL"}


class Problem(NamedTuple):
    """What is predicted, from which rows."""

    task: str
    tissue: str
    length: int

    @property
    def metric(self) -> str:
        return MAIN_METRIC[self.task]


def where(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The rows with these values in these columns."""
    for column, value in values.items():
        table = table[table[column] == value]
    return table


def fitted(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that are not baselines."""
    return table[table["encoder"] != NO_ENCODER]


def top(cells: pd.DataFrame) -> pd.Series:
    return cells.loc[cells["estimate"].idxmax()]


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: Any, last: str = "and") -> str:
    *most, final = map(str, names)
    return f"{', '.join(most)} {last} {final}" if most else final


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{3 if p_value < 0.1 else 2}f}"


@dataclass
class Findings:
    settings: Settings
    store: Results

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return self.store.table("metrics")

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self.store.table("summary")

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        return self.store.table("comparisons")

    @cached_property
    def averages(self) -> pd.DataFrame:
        return self.store.table("averages")

    @cached_property
    def leakage(self) -> pd.DataFrame:
        return self.store.table("leakage")

    @cached_property
    def done(self) -> pd.DataFrame:
        return where(self.metrics, status="ok")

    @cached_property
    def datasets(self) -> dict[str, dict[str, Any]]:
        records = {tissue: self.store.dataset(tissue) for tissue in self.settings.tissues}
        return {tissue: record for tissue, record in records.items() if record}

    @cached_property
    def manifests(self) -> dict[tuple[str, int, str, str], dict[str, Any]]:
        """By tissue, length, encoder and view."""
        keys = fitted(self.metrics)[["tissue", "length", "encoder", "view"]].drop_duplicates()
        records = {key: self.store.manifest(*key) for key in keys.itertuples(False, None)}
        return {key: record for key, record in records.items() if record}

    @property
    def splits(self) -> list[str]:
        """The most trustworthy first."""
        return sorted(self.settings.splits, key=SPLITS_BY_TRUST.index)

    @property
    def problems(self) -> list[Problem]:
        return [
            Problem(task, name, length)
            for name, tissue in self.settings.tissues.items()
            for task, length in product(tissue.tasks, sorted(set(tissue.lengths)))
        ]

    def cells(self, problem: Problem, split: str) -> pd.DataFrame:
        return where(self.summary, **problem._asdict(), split=split)

    def first_scored_split(self, problem: Problem) -> str | None:
        return next((s for s in self.splits if len(fitted(self.cells(problem, s)))), None)

    def rows(self, tissue: str, length: int) -> int | None:
        return self.datasets.get(tissue, {}).get("rows_by_length", {}).get(str(length))

    def case_study_fingerprint(self) -> str:
        """Of the config's section, and of the fit on disk that it names."""
        study = self.settings.case_study
        assert study is not None
        record = self.store.record(self.settings.run_of(study)) or {}
        options = study.model_dump(mode="json", exclude_defaults=True)
        return digest([record.get("fingerprint"), options])

    def tissue_label(self, tissue: str) -> str:
        unsaid = self.settings.tissues[tissue].simulated and "simulated" not in tissue.lower()
        return f"{tissue} (simulated)" if unsaid else tissue

    def encoder_label(self, encoder: str) -> str:
        untrained = encoder in self.settings.encoders and self.settings.encoder(encoder).untrained
        return f"{encoder} (untrained)" if untrained else encoder

    def cell_label(self, cell: pd.Series) -> str:
        return f"{self.encoder_label(cell['encoder'])} {cell['view']} with {cell['model']}"

    def stamp(self, table: pd.DataFrame) -> str:
        """The warning that a figure of these rows must carry, or ""."""
        labels = {"simulated": "simulated data", "untrained": "untrained weights"}
        found = [text for name, text in labels.items() if name in table and table[name].any()]
        return f"Includes {listing(found)}" if found else ""

    def _timed(self, encoder: str) -> list[dict[str, Any]]:
        return [m for key, m in self.manifests.items() if key[2] == encoder and m["passes_run"]]

    def cost_is_known(self, cell: pd.Series) -> bool:
        """False for an encoder that the cache served wholly, whose passes were never timed."""
        manifest = self.manifests.get(tuple(cell[["tissue", "length", "encoder", "view"]]))
        return bool(manifest and (not manifest["passes"] or self._timed(cell["encoder"])))

    def embedding_seconds(self, tissue: str, length: int, encoder: str, view: str) -> float:
        """What these vectors take with an empty cache, at the encoder's measured pace."""
        manifest, timed = self.manifests[tissue, length, encoder, view], self._timed(encoder)
        if not timed or not manifest["passes"]:
            return float(manifest["seconds"])
        pace = sum(m["seconds"] for m in timed) / sum(m["passes_run"] for m in timed)
        return float(pace * manifest["passes"])

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """summary.tsv with each cell's other metrics and its cost, averaged over seeds."""
        keys = ["task", "tissue", "length", "encoder", "view", "model", "split"]
        means = self.done.groupby(keys)[["accuracy", "rmse", "fit_seconds"]].mean()
        board = self.summary.join(means, on=keys) if len(self.summary) else self.summary
        seconds = {key: self.embedding_seconds(*key) for key in self.manifests}
        encoded = board[["tissue", "length", "encoder", "view"]].itertuples(False, None)
        board = board.assign(embed_seconds=[seconds.get(key, 0.0) for key in encoded])
        board = board.reindex(columns=list(dict.fromkeys([*board, *means])))
        return board.assign(seconds=board["embed_seconds"] + board["fit_seconds"])
