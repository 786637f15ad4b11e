"""Files that a config names: on disk, or to be downloaded."""

import glob
import re
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, model_validator

from snpbench.config.base import Strict, as_list
from snpbench.paths import DOWNLOADS, SIMULATED
from snpbench.storage import digest


class Source(Strict):
    """A file. A plain string stands for `path`."""

    path: str | None = None
    """A path or a glob, relative to the working directory."""
    url: str | None = None
    """An http(s) address, downloaded once."""
    member: str | None = None
    """The file to take from the tar or zip archive at `url`."""
    sha256: Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")] | None = None
    """Checksum of the file at `url`."""
    obtain: str | None = Field(default=None, exclude=True)  # so that rewording it reruns nothing
    """Where to get the file at `path`; shown when it is missing."""

    @model_validator(mode="before")
    @classmethod
    def _from_string(cls, given: Any) -> Any:
        if isinstance(given, str | Path):
            return {"url" if re.match("https?://", str(given)) else "path": str(given)}
        return given

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.path is None) == (self.url is None):
            raise ValueError("give either path or url.")
        if self.url is None and (self.member or self.sha256):
            raise ValueError("member and sha256 describe a download: use them with url.")
        if self.url and urlsplit(self.url).scheme not in ("http", "https"):
            raise ValueError("url must start with http:// or https://. For a local file use path.")
        return self

    @property
    def download_key(self) -> str:
        """Names the download's folder; all members of an archive share it."""
        return digest(self.url)[:12]

    @property
    def download(self) -> Path:
        """Where the file at `url` is kept."""
        return Path(DOWNLOADS, self.download_key, _file_name(urlsplit(self.url or "").path))

    def files(self) -> list[Path]:
        """The local files to read. A glob that matches nothing stands for itself."""
        if self.path is not None:
            path = Path(self.path).expanduser()
            matches = [] if path.exists() else sorted(glob.glob(str(path)))  # noqa: PTH207
            return [Path(match) for match in matches] or [path]
        if self.member:
            return [self.download.parent / digest(self.member)[:8] / _file_name(self.member)]
        return [self.download]

    @property
    def missing(self) -> bool:
        """Whether this is a file that the user must bring, and has not."""
        files = self.files() if self.path else []
        return any(not file.is_file() and not file.is_relative_to(SIMULATED) for file in files)

    def missing_message(self) -> str:
        if self.obtain:
            return f"{self.path} is missing. Get it from {self.obtain}, and put it at that path."
        return (
            f"{self.path}: no such file. Paths in a config are relative to the working "
            f"directory, which is {Path.cwd()}."
        )


def _file_name(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.+-]", "_", PurePosixPath(path).name).lstrip(".") or "file"


Sources = Annotated[list[Source], BeforeValidator(as_list), Field(min_length=1)]


def files_of(sources: list[Source] | Source | None) -> list[Path]:
    """The local files of one source, of several, or of none."""
    return [file for source in as_list(sources or []) for file in source.files()]


def sources_in(settings: object) -> list[Source]:
    """Every source anywhere inside some settings."""
    if isinstance(settings, Source):
        return [settings]
    if isinstance(settings, Strict):
        settings = dict(settings)
    if isinstance(settings, dict):
        settings = list(settings.values())
    if isinstance(settings, list):
        return [source for part in settings for source in sources_in(part)]
    return []
