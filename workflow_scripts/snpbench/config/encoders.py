"""Settings of the encoders."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue, PositiveInt, field_validator

from snpbench.config import encoder_files as files
from snpbench.config.base import Strict
from snpbench.config.encoder_kinds import KINDS, PUBLISHED, Kind, Published
from snpbench.config.python_sources import source_files
from snpbench.config.sources import Source
from snpbench.errors import suggest
from snpbench.paths import DOWNLOADS

BUILT_IN_ENCODERS = tuple(name for name, kind in KINDS.items() if kind.required is None)

_FOR_EVERY_KIND = ("kind", "shards", "conda", "resources")
_HOW_TO_RUN = {"shards", "conda", "resources", "device", "batch_size"}
_RESOURCES = {"mem_mb": 1, "runtime": 1, "threads": 1, "gpu": 0}  # with their least values
_HUB_ID = r"\w[\w.-]*/\w[\w.-]*"


class EncoderOptions(Strict):
    """One entry of `encoder_options`."""

    kind: str | None = None
    """A built-in encoder, `huggingface`, `python` or `precomputed`. A built-in name is its own."""
    checkpoint: str | None = None
    """A folder, or a hub id such as `owner/name`. Default: the kind's published checkpoint."""
    revision: Annotated[str, Field(pattern=r"^\w[\w./-]*$")] | None = None
    """The hub commit, tag or branch. Default: our pin, else `main` as first downloaded."""
    weights: Literal["pretrained", "random"] = "pretrained"
    """`random`: the same architecture, untrained, as a control."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """Seeds `weights: random`."""
    layer: int | None = None
    """Take this layer's output: 0 is the input, -1 the last. Default: the last; NT 500M, 20."""
    piece_length: PositiveInt | Literal["window"] = 500
    """Bases embedded at a time (the central piece is odd), or `window` for all at once."""
    strands: Literal["plus", "both"] = "plus"
    """`both`: the mean with the reverse complement, at twice the cost."""
    precision: Literal["float32", "tf32", "float16", "bfloat16"] = "float32"
    """Arithmetic of the matrix products. The log gives a lower one's error on alt minus ref."""
    device: Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")] = "auto"
    """`auto` takes CUDA or MPS when present; else `cpu`, `mps`, `cuda` or `cuda:N`."""
    batch_size: PositiveInt | None = None
    """Pieces in a batch, halved when memory runs out. Default: by device and piece length."""
    k: Annotated[int, Field(ge=1, le=8)] = 6
    """`kmer`: the length of the words that are counted."""
    input_length: PositiveInt | None = None
    """`enformer`: bases read. Default: 196,608; for a smaller network, twice its output's span."""
    trust_remote_code: bool = False
    """`huggingface`: run the Python files that come with the checkpoint."""
    import_path: str | None = None
    """`python`: the class, as `package.module:Class` or `some/file.py:Class`."""
    arguments: dict[str, JsonValue] = {}
    """`python`: keyword arguments for the class."""
    vectors: Source | None = None
    """`precomputed`: a table of vectors, keyed by variant and anchor."""
    span: PositiveInt | None = None
    """`precomputed`: bases that the vectors were made from. Default: the window's length."""
    shards: PositiveInt = 1
    """Embedding jobs for each tissue and length."""
    conda: str | None = None
    """A conda environment file or name, in place of ours."""
    resources: dict[str, int | str] = {}
    """Of the embedding jobs: `mem_mb`, `runtime` (minutes), `threads`, `gpu`, or any other."""

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str | None) -> str | None:
        if kind is not None and kind not in KINDS:
            raise ValueError(f'unknown kind "{kind}". {suggest(kind, KINDS)}')
        return kind

    @field_validator("resources")
    @classmethod
    def _whole_numbers(cls, resources: dict[str, int | str]) -> dict[str, int | str]:
        """Any other name, such as `slurm_partition`, goes to Snakemake as it is."""
        for name, least in _RESOURCES.items():
            value = resources.get(name, least)
            if not str(value).isdecimal() or int(value) < least:
                raise ValueError(f"{name} is {value}. Give a whole number, {least} or more.")
        return resources

    @field_validator("import_path")
    @classmethod
    def _module_and_class(cls, given: str | None) -> str | None:
        if given is None:
            return None
        path = given if ":" in given else ":".join(given.rsplit(".", 1))
        if given.endswith(".py") or not re.fullmatch(r"(.+\.py|\w+(\.\w+)*):\w+", path):
            raise ValueError(f'"{given}" is not package.module:Class or some/file.py:Class.')
        return path

    @property
    def spec(self) -> Kind:
        """The kind's line in the registry."""
        return KINDS[str(self.kind)]

    @property
    def group(self) -> str:
        """The rule group, and so the environment: data, embedding or enformer."""
        return self.spec.group

    @property
    def untrained(self) -> bool:
        return self.weights == "random"

    @property
    def base_resolution(self) -> bool:
        """Whether the encoder gives a vector for each base."""
        return bool(self.spec.positional)

    @property
    def hub_id(self) -> str | None:
        """The checkpoint's name on the hub. A folder of that name comes first."""
        if self.checkpoint is None:
            return self.spec.published.hub_id if self.spec.published else None
        on_hub = re.fullmatch(_HUB_ID, self.checkpoint) and not Path(self.checkpoint).exists()
        return self.checkpoint if on_hub else None

    @property
    def hub_revision(self) -> str:
        known = PUBLISHED.get(self.hub_id or "")
        return self.revision or (known.revision if known else "main")

    @property
    def published(self) -> Published | None:
        """The checkpoint, if it is one that we pin."""
        known = PUBLISHED.get(self.hub_id or "")
        return known if known and known.revision == self.hub_revision else None

    @property
    def published_size(self) -> bool:
        """Whether these are random weights for the kind's own architecture, with no config file."""
        return self.untrained and bool(self.published) and self.published == self.spec.published

    @property
    def folder(self) -> Path | None:
        """Where the checkpoint's files are, or will be. None if the encoder reads none."""
        if self.published_size and not self.spec.learned_tokens:
            return None
        if self.hub_id:
            names = (name.replace("/", "--") for name in (self.hub_id, self.hub_revision))
            return Path(DOWNLOADS, "weights", *names)
        return Path(self.checkpoint).expanduser() if self.checkpoint else None

    def part_of(self, view: str) -> str:
        """The embedding job that serves a view: window, variant, or all for every view."""
        if self.spec.route in ("tracks", "precomputed"):
            return "all"
        return "variant" if view == "diff" else "window"

    def deciding(self) -> dict[str, Any]:
        """The options that can change a vector. The rest only say how to run."""
        # Without the defaults, so that a release that adds an option reruns nothing.
        chosen = self.model_dump(mode="json", exclude=_HOW_TO_RUN, exclude_defaults=True)
        if self.hub_id:
            chosen |= {"checkpoint": self.hub_id, "revision": self.hub_revision}
        return {**chosen, "code_version": self.spec.version}

    def checkpoint_files(self) -> list[Path]:
        """The checkpoint's files that the encoder reads. One that it needs may be absent."""
        folder = self.folder
        if folder is None:
            return []
        if self.kind == "python":
            return files.every_file(folder)
        found = [] if self.published_size else [folder / "config.json"]
        if self.kind == "huggingface":
            found = sorted({*found, *files.small_files(folder)})
        elif self.spec.tokenizer:
            tokenizer = folder / self.spec.tokenizer
            found += [tokenizer] if self.spec.learned_tokens or tokenizer.is_file() else []
        if not self.untrained:
            usual = self.published.weights_file if self.published else files.WEIGHTS_FILES[0]
            found += files.weights_files(folder) or [folder / usual]
        return found

    def source_files(self) -> list[Path]:
        """The source of a `python` encoder's class, and of the user's modules that it imports."""
        return source_files(self.import_path.rpartition(":")[0]) if self.import_path else []

    def local_files(self) -> list[Path]:
        """The user's files that decide the vectors: a checkpoint's, or a class's source."""
        return [*([] if self.hub_id else self.checkpoint_files()), *self.source_files()]

    def weights_marker(self) -> Path | None:
        """The file that `fetch_weights` writes last, or None if nothing is to be downloaded."""
        if self.hub_id is None or self.folder is None:
            return None
        return self.folder / f"{files.MARKER_PREFIX}{self.kind}-{self.weights}.json"


def resolve_encoder(name: str, given: EncoderOptions | None) -> EncoderOptions:
    """An encoder's options with its kind filled in, checked against that kind."""
    options = given or EncoderOptions()
    if options.kind is None and name not in KINDS:
        raise ValueError(f"encoder_options.{name}: say what kind it is. {suggest('', KINDS)}")
    options = options.model_copy(update={"kind": options.kind or name})
    if problem := _misfit(options) or _absent(options):
        raise ValueError(f"encoder_options.{name}: {problem}")
    return options


def _misfit(options: EncoderOptions) -> str | None:
    spec = options.spec
    allowed = (*spec.options, *_FOR_EVERY_KIND)
    for key in options.model_dump(exclude_defaults=True):
        if key not in allowed:
            return f"{key} does not apply to kind {options.kind}, which takes {', '.join(allowed)}."
    if spec.required and getattr(options, spec.required) is None:
        return f"kind {options.kind} needs {spec.required}."
    if options.seed and not options.untrained:
        return "seed only seeds random weights. Remove it, or set weights: random."
    if options.revision and not options.hub_id:
        return "revision applies to a hub id, and checkpoint is none. Remove it."
    return None


def _absent(options: EncoderOptions) -> str | None:
    if options.folder and not options.hub_id:
        if not options.folder.is_dir():
            return f'checkpoint "{options.checkpoint}" is no folder, and no hub id (owner/name).'
        if missing := [path.name for path in options.checkpoint_files() if not path.is_file()]:
            return f"the checkpoint in {options.folder} lacks {', '.join(missing)}."
    # A class may be installed only in its own environment.
    if options.import_path and not options.conda and not options.source_files():
        return (
            f'found no source for "{options.import_path}". Put the module in the working '
            "directory, install it, or give the file's path, as in some/file.py:Class."
        )
    return None
