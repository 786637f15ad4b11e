"""`snpbench init`: a config and a Slurm profile to edit."""

from pathlib import Path

from snpbench.bundle import ROOT
from snpbench.config.load import OWN_CONFIG
from snpbench.storage import copy


def init(example: str) -> int:
    """Write the files that are not there yet."""
    profile = Path("slurm", "config.yaml")
    wanted = {OWN_CONFIG: ROOT / "config" / f"{example}.yaml", profile: ROOT / profile}
    for target, source in wanted.items():
        if target.exists():
            print(f"Kept {target}, which already exists.")
        else:
            copy(source, target)
            print(f"Wrote {target}.")
    print(f"Edit {OWN_CONFIG}, then: snpbench check, and snpbench run.")
    return 0
