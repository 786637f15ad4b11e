"""Fetching a checkpoint from the hub, and naming one by its content."""

import json
import logging
import os
from pathlib import Path, PurePosixPath
from typing import Any

from snpbench.config.encoder_files import SMALL_SUFFIXES, WEIGHTS_FILES, weights_files
from snpbench.config.encoders import EncoderOptions
from snpbench.errors import UserError
from snpbench.storage import digest, sha256_of, write_json

log = logging.getLogger(__name__)


def is_present(options: EncoderOptions) -> bool:
    """Whether every file that the encoder reads is on disk."""
    if options.kind == "python" and options.hub_id:
        return options.folder is not None and bool(weights_files(options.folder))
    return all(path.is_file() for path in options.checkpoint_files())


def identity_of(options: EncoderOptions) -> str | None:
    """A hash of the checkpoint's files and the class's source, wherever they lie."""
    if missing := [path for path in options.checkpoint_files() if not path.is_file()]:
        fix = "Run the download target" if options.hub_id else "Restore it"
        raise UserError(f"The checkpoint lacks {missing[0]}. {fix}.")
    files = [*options.checkpoint_files(), *options.source_files()]
    content = digest([(path.name, sha256_of(path)) for path in files])
    if options.untrained:
        return f"untrained:{options.seed}:{content}"
    return content if files else None


def read_config(options: EncoderOptions, published_sizes: dict[str, Any]) -> dict[str, Any]:
    """The checkpoint's values for these keys. Those that it leaves out are as published."""
    if options.published_size or options.folder is None:
        return dict(published_sizes)
    path = options.folder / "config.json"
    try:
        given = dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise UserError(f"{path} cannot be read ({error}). Download it again.") from error
    if next(iter(published_sizes)) not in given:
        raise UserError(
            f"{path} is no {options.kind} config: it lacks {next(iter(published_sizes))}. "
            "Check kind and checkpoint."
        )
    return {key: given.get(key, usual) for key, usual in published_sizes.items()}


def fetch_weights(options: EncoderOptions) -> None:
    """Download a checkpoint, so that compute jobs need no network. Files put there are kept."""
    marker = options.weights_marker()
    if marker is None:
        return
    commit = None if is_present(options) else _download(options, marker.parent)
    if not is_present(options):
        raise UserError(
            f"{options.hub_id} at {options.hub_revision} lacks one of: {_wanted(options)}. "
            "Check kind and checkpoint."
        )
    sums = {
        str(path.relative_to(marker.parent)): sha256_of(path) for path in options.checkpoint_files()
    }
    if (known := options.published) and not options.untrained:
        log.info("%s is licensed %s", known.hub_id, known.licence)
        if known.sha256 and sums.get(known.weights_file, known.sha256) != known.sha256:
            log.warning("%s differs from the published file's recorded SHA-256", known.weights_file)
    origin = {"hub_id": options.hub_id, "revision": options.hub_revision, "commit": commit}
    write_json(marker, {**origin, "sha256": sums})


def _published_files(options: EncoderOptions) -> list[str] | None:
    """By name where we know them, since a repository also holds other frameworks' copies."""
    if options.published is None or options.spec.published is None:
        return None
    names = [options.spec.tokenizer] if options.spec.tokenizer else []
    names += [] if options.published_size else ["config.json"]
    return names + ([] if options.untrained else [options.published.weights_file])


def _choose(options: EncoderOptions, listed: list[str]) -> list[str]:
    """In an order that ends on a needed file, so that an interrupted download never looks whole."""
    top = [name for name in listed if name == PurePosixPath(name).name and "\\" not in name]
    small = [name for name in top if name.endswith(SMALL_SUFFIXES) and ".index." not in name]
    if options.spec.published:
        small = [name for name in small if name in ("config.json", options.spec.tokenizer)]
    small.sort(key="config.json".__eq__)
    for whole in () if options.untrained else WEIGHTS_FILES:
        stem, suffix = whole.split(".")
        if whole in top:
            return [*small, whole]
        if (index := f"{whole}.index.json") in top:
            parts = [name for name in top if name.startswith(f"{stem}-") and name.endswith(suffix)]
            return [*small, *parts, index]
    return small


def _wanted(options: EncoderOptions) -> str:
    weights = "" if options.untrained else f", and {' or '.join(WEIGHTS_FILES)}"
    return ", ".join(_published_files(options) or [f"config.json, the tokenizer's files{weights}"])


def _download(options: EncoderOptions, folder: Path) -> str:
    """Returns the commit that the files came from."""
    from huggingface_hub import HfApi

    hub = HfApi(endpoint=os.environ.get("HF_ENDPOINT"))
    hub_id, commit, names = str(options.hub_id), options.hub_revision, _published_files(options)
    try:
        if names is None:
            listing = hub.model_info(hub_id, revision=commit, timeout=30)
            commit = listing.sha or commit
            names = _choose(options, [file.rfilename for file in listing.siblings or []])
        for name in names:
            if not (options.published and (folder / name).is_file()):
                log.info("fetching %s of %s at %s", name, hub_id, commit)
                hub.hf_hub_download(hub_id, name, revision=commit, local_dir=folder)
    except Exception as error:  # the hub's client raises its HTTP library's errors and its own
        cause = str(error.__cause__ or error).strip().partition("\n")[0][:200]
        no_folder = f"There is no folder {hub_id}, so it was taken for a hub id. "
        raise UserError(
            f"Could not download {hub_id} ({cause}).\n{'' if options.published else no_folder}"
            f"On a machine that reaches the hub, download {_wanted(options)} from "
            f"https://huggingface.co/{hub_id}/tree/{options.hub_revision}\n"
            f"Put them in {folder.absolute()}/ and run again."
        ) from error
    return commit
