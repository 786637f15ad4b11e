"""The config's files as rule inputs: on disk, to be downloaded, or still to be brought."""

from pathlib import Path
from typing import Any

from snpbench.config.encoders import EncoderOptions
from snpbench.config.settings import Settings
from snpbench.config.sources import Source, sources_in
from snpbench.paths import DOWNLOADS, MISSING
from snpbench.storage import digest


def inputs_of(settings: object) -> list[str]:
    """What a job needs in order to read the files that some settings name."""
    return [
        str(file)
        for source in sources_in(settings)
        for file in ([MISSING.format(key=_key(source))] if source.missing else source.files())
    ]


def encoder_inputs(options: EncoderOptions) -> list[str]:
    """An encoder's weights, source code or vectors."""
    files = [*options.local_files(), options.weights_marker()]
    return [str(file) for file in files if file] + inputs_of(options)


def is_fetched(file: str) -> bool:
    return Path(file).is_relative_to(DOWNLOADS)


def _key(source: Source) -> str:
    return digest(source.path)[:12]


class Downloads:
    """Finds the source behind a download rule's wildcards."""

    def __init__(self, settings: Settings) -> None:
        sources = sources_in(settings)
        remote = [source for source in sources if source.url]
        self._missing = {_key(source): source for source in sources if source.path}
        # One that gives a checksum comes last, and so speaks for all members of its archive.
        self._by_key = {s.download_key: s for s in sorted(remote, key=lambda s: bool(s.sha256))}
        self._members = {s.files()[0].parent.name: s.member for s in remote if s.member}
        encoders = (settings.encoder(n) for n in {*settings.encoders, *settings.encoder_options})
        self._weights = {str(options.weights_marker()): options for options in encoders}

    def url(self, wildcards: Any) -> str | None:
        return self._by_key[wildcards.key].url

    def sha256(self, wildcards: Any) -> str:
        return self._by_key[wildcards.key].sha256 or ""

    def archive(self, wildcards: Any) -> str:
        return str(self._by_key[wildcards.key].download)

    def member(self, wildcards: Any) -> str:
        return self._members[wildcards.member]

    def missing(self, wildcards: Any) -> str:
        return self._missing[wildcards.key].missing_message()

    def encoder(self, wildcards: Any, output: Any) -> str:
        return self._weights[output[0]].as_json()
