"""The eight keys that name a run."""

from typing import NamedTuple

from snpbench.paths import RUN, RUN_LOG, RUN_NAME

NO_ENCODER = "none"


class Run(NamedTuple):
    """One fit. Baselines have encoder and view `none`."""

    task: str
    tissue: str
    length: int
    encoder: str
    view: str
    model: str
    split: str
    seed: int

    @classmethod
    def parse(cls, name: str) -> "Run":
        """The run called `task/tissue/length/encoder/view/model/split/seed`."""
        task, tissue, length, encoder, view, model, split, seed = name.split("/")
        return cls(task, tissue, int(length), encoder, view, model, split, int(seed))

    @property
    def name(self) -> str:
        return self.fill(RUN_NAME)

    @property
    def folder(self) -> str:
        return self.fill(RUN)

    @property
    def predictions(self) -> str:
        return f"{self.folder}/predictions.parquet"

    @property
    def record(self) -> str:
        return f"{self.folder}/run.json"

    @property
    def log(self) -> str:
        return self.fill(RUN_LOG)

    def matches(self, selection: dict[str, list[str]]) -> bool:
        """Whether each key that `selection` names has one of its values."""
        return all(str(getattr(self, key)) in values for key, values in selection.items())

    def fill(self, pattern: str) -> str:
        """One of the patterns in `snpbench.paths`, for this run."""
        return pattern.format_map(self._asdict())


RUN_KEYS = Run._fields
CELL_KEYS = RUN_KEYS[:-1]
