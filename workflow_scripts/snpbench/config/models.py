"""Settings of the models, and the registry of their kinds."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, field_validator

from snpbench.config.base import Strict, Task, as_list
from snpbench.config.python_sources import import_root, source_files
from snpbench.errors import suggest


class Kind(NamedTuple):
    """An implementation, and what a config may say about it."""

    target: str  # module:class, under snpbench.models
    group: str
    defaults: dict[str, Any]  # the options that apply, besides the common ones
    also_tunable: tuple[str, ...] = ()


def _steps(first: int, last: int, count: int = 10) -> list[int]:
    return [first + (last - first) * step // (count - 1) for step in range(count)]


def _tuned(target: str, grid: dict[str, list[Any]], *also: str, **defaults: Any) -> Kind:
    return Kind(target, "classical", {"grid": grid, "inner_folds": 5, **defaults}, also)


def _network(target: str, rate: float, max_epochs: int = 1000, **shape: Any) -> Kind:
    loop = {"learning_rate": rate, "max_epochs": max_epochs, "patience": 10, "batch_size": 32}
    return Kind(f"architectures:{target}", "neural", {**loop, "device": "auto", **shape})


_DECADES = [10.0**power for power in range(-4, 4)]
OWN = "sklearn"

KINDS = {
    "constant": Kind("baselines:Constant", "baseline", {}),
    "anchor_mean": Kind("baselines:AnchorMean", "baseline", {}),
    "substitution": Kind("baselines:Substitution", "baseline", {}),
    "xgboost": _tuned(
        "xgb:XGBoost",
        {"n_estimators": _steps(10, 300), "max_depth": _steps(1, 10)},
        *("learning_rate", "min_child_weight", "reg_lambda"),
    ),
    "lightgbm": _tuned(
        "lgbm:LightGBM",
        {"max_depth": _steps(1, 50), "num_leaves": _steps(2, 50, 5)},
        *("n_estimators", "learning_rate", "min_child_samples", "reg_lambda"),
    ),
    "random_forest": _tuned(
        "forest:RandomForest",
        {"n_estimators": _steps(10, 200), "max_depth": _steps(1, 10)},
        *("max_features", "min_samples_leaf"),
        regrow_depths=False,
    ),
    "knn": _tuned("knn:NearestNeighbours", {"k": [3, 10, 30, *_steps(100, 300)]}, max_rows=20_000),
    "svm": _tuned("svm:SVM", {"gamma": _DECADES, "C": _DECADES}, "epsilon", max_rows=20_000),
    "mlp": _network("MLP", 1e-3, hidden=[1024, 512, 128]),
    "cnn": _network("CNN", 1e-3, filters=[16, 32]),
    "rnn": _network("RNN", 1e-2, units=8, max_steps=128),
    "transformer": _network("Transformer", 1e-4, 100, units=128, layers=6, heads=8, max_steps=32),
    OWN: _tuned("own:OwnEstimator", {}, estimator=None, parameters={}),
}
BASELINES, CLASSICAL, NETWORKS = (
    tuple(name for name, kind in KINDS.items() if kind.group == group and name != OWN)
    for group in ("baseline", "classical", "neural")
)

Candidates = Annotated[list[Any], BeforeValidator(as_list), Field(min_length=1)]
Sizes = Annotated[list[PositiveInt], BeforeValidator(as_list), Field(min_length=1)]
_COMMON = ("kind", "max_mem_mb", "threads", "conda")


class ModelOptions(Strict):
    """One entry of `model_options`. An option left out takes its kind's default."""

    kind: str | None = None
    """Which implementation. A built-in name is its own kind; `estimator` implies `sklearn`."""
    max_mem_mb: PositiveInt = 16000
    """A fit estimated to need more is recorded as skipped."""
    threads: PositiveInt = 1
    """Threads of one fit."""
    conda: str | None = None
    """A conda environment file or name, in place of ours."""
    grid: dict[str, Candidates] | None = None
    """Candidates of each tuned parameter; one value fixes it. The others keep their defaults."""
    inner_folds: Annotated[int, Field(ge=2)] | None = None
    """Folds of the cross-validation that tunes a classical model."""
    max_rows: PositiveInt | None = None
    """`svm`, `knn`: a dataset with more rows is recorded as skipped."""
    regrow_depths: bool | None = None
    """`random_forest`: grow a forest for each `max_depth`, rather than cut one forest short."""
    estimator: str | dict[Task, str] | None = None
    """Your own model: the import path of a scikit-learn estimator, or one path for each task."""
    parameters: dict[str, Any] | None = None
    """Your own model: arguments that are not tuned."""
    max_epochs: PositiveInt | None = None
    """Networks: most passes over the training rows."""
    patience: PositiveInt | None = None
    """Networks: stop after this many epochs without a better validation loss."""
    batch_size: PositiveInt | None = None
    """Networks: rows in one step of Adam."""
    learning_rate: PositiveFloat | None = None
    """Networks: Adam's rate."""
    device: Literal["auto", "cpu", "cuda"] | None = None
    """Networks: `auto` takes a GPU when there is one."""
    hidden: Sizes | None = None
    """`mlp`: widths of the hidden layers."""
    filters: Sizes | None = None
    """`cnn`: filters of each convolution."""
    units: PositiveInt | None = None
    """`rnn`, `transformer`: width of the state at each step."""
    max_steps: PositiveInt | None = None
    """`rnn`, `transformer`: the vector is read as at most this many consecutive patches."""
    layers: PositiveInt | None = None
    """`transformer`: encoder layers."""
    heads: PositiveInt | None = None
    """`transformer`: attention heads; must divide `units`."""

    @field_validator("estimator")
    @classmethod
    def _import_paths(cls, given: str | dict[Task, str] | None) -> Any:
        for path in _estimator_paths(given):
            module, name = split_import_path(path)
            if not all(part.isidentifier() for part in (*module.split("."), name)):
                raise ValueError(
                    f'"{path}" is not an import path. Write module.Name, '
                    "as in sklearn.linear_model.Ridge."
                )
        return given

    @property
    def group(self) -> str:
        """The kind of rule: baseline, classical or neural."""
        return KINDS[self.kind or OWN].group

    def deciding(self) -> dict[str, Any]:
        """The options that can change a run's predictions."""
        how_to_run = {"threads", "conda", "device", "max_mem_mb", "max_rows"}
        chosen = self.model_dump(mode="json", exclude=how_to_run, exclude_none=True)
        if self.grid:
            # A digest sorts keys, but the order of tuning matters.
            chosen["grid"] = [list(stage) for stage in chosen["grid"].items()]
        return chosen

    def local_files(self) -> list[Path]:
        """The user's files that decide the fit: the source of their own estimator."""
        modules = (split_import_path(path)[0] for path in _estimator_paths(self.estimator))
        own = (module for module in modules if import_root(module)[0] == Path())
        return sorted({file for module in own for file in source_files(module)})


def split_import_path(path: str) -> tuple[str, str]:
    """The module and the name in `module.Name` or `module:Name`."""
    module, _, name = path.replace(":", ".").rpartition(".")
    return module, name


def _estimator_paths(estimator: str | dict[Task, str] | None) -> list[str]:
    if isinstance(estimator, dict):
        return list(estimator.values())
    return [] if estimator is None else [estimator]


def resolve_model(name: str, given: ModelOptions | None) -> ModelOptions:
    """A model's options with its kind and that kind's defaults filled in."""
    options = given or ModelOptions()
    where = f"model_options.{name}"
    kind = _kind_of(name, options, where)
    defaults = KINDS[kind].defaults
    stated = {key: value for key, value in options if value is not None}
    for key in stated:
        if key not in (*_COMMON, *defaults):
            hint = suggest(key, [*defaults, *_COMMON])
            if key in (*defaults.get("grid", ()), *KINDS[kind].also_tunable):
                hint = f"Write grid: {{{key}: {stated[key]}}}."
            raise ValueError(f'{where}: "{key}" does not apply to {kind}. {hint}')
    filled = {**defaults, **stated, "kind": kind}
    if kind == OWN and not options.estimator:
        raise ValueError(f"{where}: give estimator, such as sklearn.linear_model.Ridge.")
    if kind != OWN and options.grid is not None:
        filled["grid"] = _whole_grid(KINDS[kind], options.grid, f"{where}.grid")
    if "heads" in filled and filled["units"] % filled["heads"]:
        raise ValueError(
            f"{where}: heads ({filled['heads']}) must divide units ({filled['units']})."
        )
    return ModelOptions(**filled)


def _kind_of(name: str, options: ModelOptions, where: str) -> str:
    if name in KINDS and name != OWN:
        if options.kind not in (None, name):
            raise ValueError(f"{where}: {name} is built in. Give your {options.kind} another name.")
        return name
    kind = options.kind or (OWN if options.estimator else None)
    if kind is None:
        raise ValueError(f"{where}: give kind or estimator. {suggest(name, CLASSICAL + NETWORKS)}")
    if kind not in (kinds := (*CLASSICAL, *NETWORKS, OWN)):
        raise ValueError(f'{where}: unknown kind "{kind}". {suggest(kind, kinds)}')
    return kind


def _whole_grid(kind: Kind, given: dict[str, list[Any]], where: str) -> dict[str, list[Any]]:
    grid = dict(kind.defaults["grid"])
    known = [*grid, *kind.also_tunable]
    for parameter, values in given.items():
        if parameter == "n_neighbors" and "k" in known:
            parameter = "k"
        if parameter not in known:
            raise ValueError(
                f'{where}: unknown parameter "{parameter}". {suggest(parameter, known)}'
            )
        grid[parameter] = list(dict.fromkeys(_candidate(parameter, v, where) for v in values))
    return grid


_LEAST_COUNT = {
    "n_estimators": 1,
    "max_depth": 1,
    "num_leaves": 2,
    "k": 1,
    "min_child_samples": 1,
    "min_samples_leaf": 1,
}
_MAY_BE_ZERO = ("epsilon", "min_child_weight", "reg_lambda")


def _candidate(parameter: str, value: Any, where: str) -> int | float | str:
    try:
        number = float(str(value))  # YAML reads 1e-3 as text
    except ValueError:
        number = math.nan
    if parameter in _LEAST_COUNT:
        if number.is_integer() and number >= _LEAST_COUNT[parameter]:
            return int(number)
        wanted = f"a whole number, {_LEAST_COUNT[parameter]} or more"
    elif parameter == "max_features":
        if value in ("sqrt", "log2") or 0 < number <= 1:
            return value if math.isnan(number) else number
        wanted = "sqrt, log2, or a share of the columns up to 1"
    else:
        if 0 < number < math.inf or (number == 0 and parameter in _MAY_BE_ZERO):
            return number
        wanted = "a positive number"
    raise ValueError(f"{where}.{parameter}: {value!r} must be {wanted}.")
