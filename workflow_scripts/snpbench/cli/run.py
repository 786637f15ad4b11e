"""`snpbench run`: Snakemake, on the bundled workflow."""

import json
import os
import sys
from pathlib import Path

from snpbench.bundle import ROOT
from snpbench.config.load import read_config
from snpbench.storage import digest, write_text

_CONFIG_FLAGS = ("--configfile", "--configfiles")
_ANY_OF_THESE_SETS_CORES = ("--cores", "--jobs", "--profile", "--executor", "-c", "-j", "-e")


def run(flags: list[str]) -> int:
    """Become Snakemake, so that it gets the user's signals and gives the exit code."""
    ours = ["--snakefile", str(ROOT / "Snakefile"), "--rerun-incomplete"]
    given = any(flag.startswith(_ANY_OF_THESE_SETS_CORES) for flag in flags)
    if not given and "SNAKEMAKE_PROFILE" not in os.environ:
        ours = ["--cores", "all", *ours]
    command = [sys.executable, "-m", "snakemake", *ours, *_with_readable_configs(flags)]
    os.execv(sys.executable, command)


def _with_readable_configs(flags: list[str]) -> list[str]:
    readable, last_flag = [], ""
    for word in flags:
        flag, equals, value = word.partition("=")
        if equals and flag in _CONFIG_FLAGS:
            word, last_flag = f"{flag}={_readable(Path(value))}", ""
        elif word.startswith("-"):
            last_flag = word
        elif last_flag in _CONFIG_FLAGS:
            word = str(_readable(Path(word)))
        readable.append(word)
    return readable


def _readable(file: Path) -> Path:
    """Snakemake reads only UTF-8, and says little about a file that it cannot parse."""
    given = read_config(file)
    if file.read_bytes().isascii() and b"\0" not in file.read_bytes():
        return file
    copy = Path(".snakemake", "snpbench", digest(str(file.resolve())), file.name)
    write_text(copy, json.dumps(given, default=str))
    return copy
