"""Settings of the encoders."""

from pathlib import Path
from typing import Any

from pydantic import PositiveInt

from snpbench.config.base import Strict

BUILT_IN_ENCODERS = ("onehot", "kmer", "dnabert2", "gpn", "hyenadna", "nt", "enformer")


class EncoderOptions(Strict):
    """One entry of `encoder_options`."""

    kind: str | None = None
    """Which implementation. A built-in name is its own kind."""
    shards: PositiveInt = 1
    """Embedding jobs for each tissue and length."""
    conda: str | None = None
    """A conda environment file or name, in place of ours."""
    resources: dict[str, int | str] = {}
    """Snakemake resources of the embedding jobs: `mem_mb`, `runtime`, `threads`, `gpu`."""

    @property
    def group(self) -> str:
        """The rule group, and so the environment: data, embedding or enformer."""
        if self.kind in ("onehot", "kmer", "precomputed"):
            return "data"
        return "enformer" if self.kind == "enformer" else "embedding"

    def part_of(self, view: str) -> str:
        """The embedding job that serves a view: window, variant, or all for every view."""
        if self.kind in ("enformer", "precomputed"):
            return "all"
        return "variant" if view == "diff" else "window"

    def deciding(self) -> dict[str, Any]:
        """The options that can change a vector. The rest only say how to run."""
        return self.model_dump(mode="json", exclude={"shards", "conda", "resources"})

    def local_files(self) -> list[Path]:
        """The user's files that decide the vectors: a checkpoint's, or a class's source."""
        return []

    def weights_marker(self) -> Path | None:
        """The file that `fetch_weights` writes last, or None if nothing is to be downloaded."""
        return None


def resolve_encoder(name: str, given: EncoderOptions | None) -> EncoderOptions:
    """An encoder's options with its kind and that kind's defaults filled in."""
    options = given or EncoderOptions()
    return options.model_copy(update={"kind": options.kind or name})
