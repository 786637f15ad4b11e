"""Finds a checkpoint's files, without loading any."""

import json
from pathlib import Path

WEIGHTS_FILES = ("model.safetensors", "pytorch_model.bin")  # in order of preference
SMALL_SUFFIXES = (".json", ".txt", ".model", ".py")  # configs, tokenizers and remote code
MARKER_PREFIX = "fetched-"


def weights_files(folder: Path) -> list[Path]:
    """A checkpoint's tensors: one file, or all that an index lists. Empty if it has none."""
    for name in WEIGHTS_FILES:
        if (folder / name).is_file():
            return [folder / name]
        if (index := folder / f"{name}.index.json").is_file():
            try:
                parts = set(json.loads(index.read_bytes())["weight_map"].values())
            except (ValueError, KeyError):
                continue
            return [folder / part for part in sorted(parts)]
    return []


def small_files(folder: Path) -> list[Path]:
    """All that transformers may read from a folder beside the tensors."""
    return [
        path
        for path in every_file(folder)
        if path.parent == folder and path.suffix in SMALL_SUFFIXES
    ]


def every_file(folder: Path) -> list[Path]:
    """The files in and below a folder, less hidden ones and our own download markers."""
    skipped = (".", "__pycache__", MARKER_PREFIX)
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(p.startswith(skipped) for p in path.relative_to(folder).parts)
    )
