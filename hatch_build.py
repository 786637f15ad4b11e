"""Puts the workflow inside the wheel, laid out as in a checkout."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The package is in there a second time, alone in its folder: jobs put that folder on their path,
# and site-packages in its place would leak into every conda environment.
BUNDLED = ("Snakefile", "rules", "envs", "config", "slurm", "workflow_scripts")


class BundleWorkflow(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            for name in BUNDLED:
                build_data["force_include"][str(Path(self.root, name))] = f"snpbench/bundled/{name}"
