"""Hashes of all that decides a result: settings, code versions and the user's files.

They are the rules' `params`, so a change reruns exactly what depends on it, and the tables can
tell a stale run from a current one without running anything.
"""

from functools import cache
from pathlib import Path

from snpbench.config.base import Strict
from snpbench.config.runs import NO_ENCODER, Run
from snpbench.config.settings import Settings
from snpbench.config.sources import Source, sources_in
from snpbench.models.cost import refusal, size_of
from snpbench.paths import FEATURES, SIMULATED
from snpbench.storage import digest, read_json, sha256_of, write_text
from snpbench.versions import STAGE_VERSIONS

_REMEMBERED = Path(".snakemake", "snpbench", "sha256")
_WORTH_REMEMBERING = 4_000_000  # bytes


def is_simulated(path: Path) -> bool:
    return path.is_relative_to(SIMULATED)


def content_hash(path: Path) -> str | None:
    """A file's SHA-256, or None if it is absent. A large file is read once until it changes."""
    if is_simulated(path):
        return digest(STAGE_VERSIONS["simulate"])
    if not path.is_file():
        return None
    stat = path.stat()
    if stat.st_size < _WORTH_REMEMBERING:
        return sha256_of(path)
    note = _REMEMBERED / digest([str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns])
    if not note.exists():
        write_text(note, sha256_of(path))
    return note.read_text()


def _contents(settings: object) -> list[str | None]:
    # A download is known by its address, so that its hash is the same before and after it.
    local = (source for source in sources_in(settings) if source.path)
    return [content_hash(file) for source in local for file in source.files()]


def of_section(settings: Strict) -> str:
    """The hash of some settings and of the files that they name."""
    # Without the defaults, so that a release that adds an option makes nothing stale.
    return digest([settings.model_dump(mode="json", exclude_defaults=True), _contents(settings)])


class Fingerprints:
    """One config's hashes, stage by stage. Each includes those of the stages before it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.genome = cache(self._genome)
        self.dataset = cache(self._dataset)
        self.split = cache(self._split)
        self.encoder = cache(self._encoder)
        self.model = cache(self._model)
        self._options = cache(settings.model)

    def run(self, run: Run) -> str:
        encoder = None if run.encoder == NO_ENCODER else self.encoder(run.encoder)
        upstream = [self.split(run.tissue, run.split), encoder, self.model(run.model)]
        return digest([run.name, *upstream, self._refused(run)])

    def features(self, tissue: str, encoder: str) -> str:
        return digest([self.dataset(tissue), self.encoder(encoder)])

    def _refused(self, run: Run) -> bool:
        """In place of the size limits, so that raising one reruns only the fits that it lets in."""
        features = Path(run.fill(FEATURES))
        if not features.exists():
            return False
        return bool(refusal(self._options(run.model), *size_of(read_json(features)), run.split))

    def _genome(self, name: str) -> str:
        source: Source = self._settings.genomes[name]
        return digest([STAGE_VERSIONS["genome"], of_section(source)])

    def _dataset(self, tissue: str) -> str:
        dataset = self._settings.tissues[tissue].dataset
        return digest([STAGE_VERSIONS["dataset"], of_section(dataset), self.genome(dataset.genome)])

    def _split(self, tissue: str, split: str) -> str:
        options = self._settings.split_options.only_for(split)
        return digest([STAGE_VERSIONS["split"], of_section(options), self.dataset(tissue)])

    def _encoder(self, name: str) -> str:
        options = self._settings.encoder(name)
        files = [*map(content_hash, options.local_files()), *_contents(options)]
        return digest([STAGE_VERSIONS["embed"], options.deciding(), files])

    def _model(self, name: str) -> str:
        options = self._options(name)
        files = [*map(content_hash, options.local_files())]
        return digest([STAGE_VERSIONS["fit"], options.deciding(), files])
