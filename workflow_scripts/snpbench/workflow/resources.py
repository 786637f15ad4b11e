"""What each job asks a cluster for, and which jobs share an allocation."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from snpbench.config.encoders import EncoderOptions
from snpbench.config.models import OWN, ModelOptions
from snpbench.config.runs import NO_ENCODER
from snpbench.encoders.cost import embed_resources, threads_of
from snpbench.models.cost import fit_resources, size_of
from snpbench.storage import read_json
from snpbench.workflow.plan import Plan

Resource = Callable[..., int | str | None]

SMALL_FITS = "small_fits"
# One-hot windows longer than this, and Enformer's vectors, make a classical fit slow.
_LONGEST_SMALL_ONEHOT = 2001


def grow(first: int, attempt: int) -> int:
    """Double a request with each retry."""
    return first * 2 ** (attempt - 1)


def fixed(mem_mb: int, runtime: int) -> dict[str, Resource]:
    """Memory and minutes for a first attempt, for a job whose needs vary little."""
    return {
        "mem_mb": lambda wildcards, attempt: grow(mem_mb, attempt),
        "runtime": lambda wildcards, attempt: grow(runtime, attempt),
    }


def _estimated(estimate: Callable[[Any, Any], dict[str, int]]) -> dict[str, Resource]:
    def mem_mb(wildcards: Any, input: Any, attempt: int) -> int:
        return grow(estimate(wildcards, input)["mem_mb"], attempt)

    def runtime(wildcards: Any, input: Any, attempt: int) -> int:
        return grow(estimate(wildcards, input)["runtime"], attempt)

    return {"mem_mb": mem_mb, "runtime": runtime}


class Needs:
    def __init__(self, plan: Plan, workflow: Any) -> None:
        self._plan = plan
        self._workflow = workflow

    def embed_threads(self, wildcards: Any) -> int:
        return threads_of(self._plan.encoder(wildcards.encoder))

    def embed(self) -> dict[str, Resource]:
        """Estimates from the dataset's size, a GPU, and whatever else an encoder's options name."""
        plan = self._plan

        def estimate(wildcards: Any, input: Any) -> dict[str, int]:
            dataset, length = read_json(Path(input.dataset)), wildcards.length
            sizes = (dataset[key].get(length, 0) for key in ("rows_by_length", "anchors_by_length"))
            options, part = plan.encoder(wildcards.encoder), wildcards.get("part", "variant")
            return embed_resources(options, int(length), part, *sizes) | _stated(options)

        def gpus(wildcards: Any) -> int:
            options = plan.encoder(wildcards.encoder)
            return int(options.resources.get("gpu", _on_gpu(options)))

        ours = _estimated(estimate) | self._placement(gpus)
        named = {key for name in plan.encoders() for key in plan.encoder(name).resources}
        for key in named - {"mem_mb", "runtime", "threads", "gpu"}:
            ours[key] = self._chosen(key, ours.get(key))
        return ours

    def profile(self) -> dict[str, Resource]:
        """The profile reports CPU seconds, so it asks for no GPU."""

        def estimate(wildcards: Any, input: Any) -> dict[str, int]:
            options = self._plan.encoder(wildcards.encoder)
            return (
                embed_resources(options, 501, "window", 1, 1) | {"runtime": 120} | _stated(options)
            )

        return _estimated(estimate)

    def fit_threads(self, wildcards: Any) -> int:
        return self._plan.model(wildcards.model).threads

    def fit(self) -> dict[str, Resource]:
        """Estimates from the feature matrix's size, and a GPU for a network."""

        def estimate(wildcards: Any, input: Any) -> dict[str, int]:
            if wildcards.encoder == NO_ENCODER:
                rows = read_json(Path(input.dataset))["rows_by_length"].get(wildcards.length, 0)
                size = (rows, 0, "dense")
            else:
                size = size_of(read_json(Path(input.features[0])))
            options, on_gpu = self._plan.model(wildcards.model), self._plan.settings.use_gpu
            return fit_resources(options, *size, wildcards.split, on_gpu)

        def gpus(wildcards: Any) -> int:
            return int(_on_gpu(self._plan.model(wildcards.model)))

        return _estimated(estimate) | self._placement(gpus) | {"group_slots": lambda wildcards: 1}

    def fit_group(self, wildcards: Any) -> str | None:
        """Small fits share an allocation, but only with fits that wait for the same encoder."""
        if self._plan.model(wildcards.model).kind == OWN:
            return None
        if wildcards.encoder != NO_ENCODER:
            kind = self._plan.encoder(wildcards.encoder).kind
            long_onehot = kind == "onehot" and int(wildcards.length) > _LONGEST_SMALL_ONEHOT
            if kind == "enformer" or (long_onehot and wildcards.view != "diff"):
                return None
        name = f"{SMALL_FITS}-{wildcards.tissue}-{wildcards.encoder}"
        groups = self._workflow.group_settings
        if name not in groups.group_components:
            size = groups.group_components.get(SMALL_FITS, 1)
            groups.group_components = {**groups.group_components, name: size}
        return name

    def _placement(self, gpus: Callable[[Any], int]) -> dict[str, Resource]:
        def gpu(wildcards: Any) -> int | None:
            return (self._plan.settings.use_gpu and gpus(wildcards)) or None

        def partition(wildcards: Any, input: Any, attempt: int) -> int | str | None:
            own = gpu(wildcards) and self._default("gpu_partition", wildcards, input, attempt)
            return own or self._default("slurm_partition", wildcards, input, attempt)

        return {"gpu": gpu, "slurm_partition": partition}

    def _chosen(self, key: str, ours: Resource | None) -> Resource:
        def resource(wildcards: Any, input: Any, attempt: int) -> int | str | None:
            chosen = self._plan.encoder(wildcards.encoder).resources
            if key in chosen:
                return chosen[key]
            if ours:
                return ours(wildcards, input, attempt)
            return self._default(key, wildcards, input, attempt)

        return resource

    def _default(self, key: str, wildcards: Any, input: Any, attempt: int) -> int | str | None:
        """A value from the profile's `default-resources`."""
        defaults = self._workflow.resource_settings.default_resources or {}
        if key not in set(defaults):
            return None
        context = {"input": input, "attempt": attempt, "threads": 1, "rulename": ""}
        return (
            defaults[key].evaluate(wildcards, async_run=self._workflow.async_run, **context).value
        )


def _on_gpu(options: EncoderOptions | ModelOptions) -> bool:
    return options.group in ("embedding", "enformer", "neural") and options.device != "cpu"


def _stated(options: EncoderOptions) -> dict[str, int]:
    return {
        key: int(options.resources[key])
        for key in ("mem_mb", "runtime")
        if key in options.resources
    }
