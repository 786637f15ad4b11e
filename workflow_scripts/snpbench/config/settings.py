"""The whole config, and the checks that span its sections."""

import re
from collections.abc import Iterable
from itertools import chain
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from snpbench.config.analyses import CaseStudy, Cell, Predict, ReportOptions, Statistics
from snpbench.config.base import Name, SplitName, Strict, View, as_list
from snpbench.config.encoders import BUILT_IN_ENCODERS, EncoderOptions, resolve_encoder
from snpbench.config.models import BASELINES, CLASSICAL, NETWORKS, ModelOptions, resolve_model
from snpbench.config.runs import NO_ENCODER, RUN_KEYS, Run
from snpbench.config.sources import Source
from snpbench.config.tissues import SplitOptions, Tissue
from snpbench.errors import suggest

T = TypeVar("T")
SPLITS_BY_TRUST = ("chromosome_cv", "chromosome", "grouped", "random")


def _distinct(values: list[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


Axis = Annotated[list[T], BeforeValidator(as_list), AfterValidator(_distinct), Field(min_length=1)]
Selection = dict[str, Axis[str]]


class Settings(Strict):
    """A whole config."""

    genomes: dict[Name, Source]
    """Reference genomes by name: FASTA (plain, gzip or bgzip) or .2bit."""
    tissues: Annotated[dict[Name, Tissue], Field(min_length=1)]
    """Sets of QTLs by name."""
    encoders: Axis[Name] = ["onehot", "kmer"]
    """Built-in encoders, or names defined under `encoder_options`."""
    views: Axis[View] = ["pair"]
    """What a model sees of the two alleles."""
    models: Axis[Name] = list(CLASSICAL)
    """Built-in models, or names defined under `model_options`. Baselines always run."""
    splits: Axis[SplitName] = ["chromosome_cv", "random"]
    """How rows are held out."""
    seeds: Axis[Annotated[int, Field(ge=0, lt=2**31)]] = [17, 510, 1030]
    """Each run is repeated with each seed."""
    exclude: list[Selection] = []
    """Combinations left out of the grid, such as `{encoder: onehot, model: [mlp, cnn]}`."""
    encoder_options: dict[Name, EncoderOptions] = {}
    """Options by encoder name."""
    model_options: dict[Name, ModelOptions] = {}
    """Options by model name."""
    split_options: SplitOptions = SplitOptions()
    statistics: Statistics = Statistics()
    report: ReportOptions = ReportOptions()
    encoder_profile: bool = False
    """Whether the default target and the report include the encoder profile."""
    case_study: CaseStudy | None = None
    """The run that target `case_study` looks into."""
    predict: Predict | None = None
    """New variants for target `predict` to score."""
    use_gpu: bool = True
    """Whether embedding and network jobs ask a cluster for a GPU."""
    cache_dir: str = "cache"
    """Where embedded pieces are kept. Safe to delete, and to share between projects."""
    only: str | None = None
    """Narrows this invocation, as in `encoder=nt,gpn seed=17`. Other results stay."""
    existing_only: bool = False
    """Fit nothing: build the tables and the report from the runs that exist."""

    def encoder(self, name: str) -> EncoderOptions:
        return resolve_encoder(name, self.encoder_options.get(name))

    def model(self, name: str) -> ModelOptions:
        return resolve_model(name, self.model_options.get(name))

    def run_of(self, cell: Cell) -> Run:
        """The run that a `case_study` or `predict` section names."""
        split = cell.split or min(self.splits, key=SPLITS_BY_TRUST.index)
        seed = self.seeds[0] if cell.seed is None else cell.seed
        keys = (cell.task, cell.tissue, cell.length, cell.encoder, cell.view, cell.model)
        return Run(*keys, split, seed)

    @property
    def selection(self) -> dict[str, list[str]]:
        """`only`, as the values allowed for each key that it names."""
        tidy = re.sub(r"\s*([=,])\s*", r"\1", self.only or "")
        selection: dict[str, list[str]] = {}
        for term in tidy.split():
            if not re.fullmatch(r"\w+=[^=,]+(,[^=,]+)*", term):
                raise ValueError(
                    f'only: cannot read "{term}". Write it as only="encoder=nt,gpn model=svm".'
                )
            key, values = term.split("=")
            selection.setdefault(key, []).extend(values.split(","))
        return selection

    def axes(self) -> dict[str, list[str]]:
        """Every value that each of a run's keys takes, as text."""
        tissues = self.tissues.values()
        values: list[Iterable[object]] = [
            (task for tissue in tissues for task in tissue.tasks),
            self.tissues,
            (length for tissue in tissues for length in tissue.lengths),
            [*self.encoders, NO_ENCODER],
            [*self.views, NO_ENCODER],
            [*self.models, *BASELINES],
            self.splits,
            self.seeds,
        ]
        return {
            key: _distinct([str(value) for value in axis])
            for key, axis in zip(RUN_KEYS, values, strict=True)
        }

    def _check_selection(self, where: str, selection: Selection) -> None:
        """Refuse a key or a value that no run of the grid has."""
        axes = self.axes()
        for key, values in selection.items():
            _require(where, "key", key, axes)
            for value in values:
                _require(where, key, value, axes[key])

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        for name, tissue in self.tissues.items():
            _require(f"tissues.{name}.genome", "genome", tissue.genome, self.genomes)
        _check_names("encoder", self.encoders, self.encoder_options, BUILT_IN_ENCODERS)
        _check_names("model", self.models, self.model_options, BASELINES + CLASSICAL + NETWORKS)
        for name in self.encoders:
            self.encoder(name)
        for name in self.models:
            self.model(name)
        for selection in self.exclude:
            if not selection:
                raise ValueError("exclude: an empty entry would exclude every run. Remove it.")
            self._check_selection("exclude", selection)
            named = (selection.get(key, []) for key in ("encoder", "view", "model"))
            if {NO_ENCODER, *BASELINES}.intersection(chain(*named)):
                raise ValueError("exclude: every verdict needs the baselines. Leave them in.")
        self._check_selection("only", self.selection)
        return self

    @model_validator(mode="after")
    def _cells_are_in_the_grid(self) -> Self:
        for where, cell in (("case_study", self.case_study), ("predict", self.predict)):
            if cell is None:
                continue
            run = self.run_of(cell)
            self._check_selection(where, {k: [str(v)] for k, v in run._asdict().items()})
            tissue = self.tissues[run.tissue]
            _require(where, f"{run.tissue} task", run.task, tissue.tasks)
            _require(where, f"{run.tissue} length", str(run.length), map(str, tissue.lengths))
            if run.encoder == NO_ENCODER or self.model(run.model).group == "baseline":
                raise ValueError(f"{where}: a baseline sees no DNA. Name an encoder and a model.")
            if any(run.matches(selection) for selection in self.exclude):
                raise ValueError(f"{where}: {run.name} is under exclude. Name another cell.")
        return self


def _require(where: str, noun: str, name: str, known: Iterable[str]) -> None:
    known = list(known)
    if name not in known:
        raise ValueError(f'{where}: unknown {noun} "{name}". {suggest(name, known)}')


def _check_names(
    noun: str, listed: list[str], options: dict[str, Any], built_in: tuple[str, ...]
) -> None:
    if NO_ENCODER in options:
        raise ValueError(f'{noun}_options: "{NO_ENCODER}" marks the baselines. Use another name.')
    for name in listed:
        _require(f"{noun}s", noun, name, [*built_in, *options])
    for name, given in options.items():
        if name not in listed and given.kind is None:
            _require(f"{noun}_options", noun, name, [*built_in, *listed])
