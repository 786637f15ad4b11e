"""One invocation of Snakemake: its config, how its jobs start, and its last words."""

import os
import shlex
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from snakemake.logging import logger
from snakemake.settings.types import DeploymentMethod
from snakemake.utils import update_config

from snpbench import paths
from snpbench.bundle import ROOT
from snpbench.config.load import find_config, read_config, validate
from snpbench.config.settings import Settings
from snpbench.config.sources import sources_in
from snpbench.errors import UserError
from snpbench.fingerprints import Fingerprints
from snpbench.grid import all_runs, selected_runs
from snpbench.joblogs import unfinished_logs
from snpbench.storage import read_json

_ERRORS_SHOWN = 5


class Invocation:
    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._workflow = workflow
        self._started = time.time()
        try:
            self.settings = self._read_settings(config)
            selected_runs(self.settings)
        except UserError as error:
            # Any exception would be shown with a traceback.
            sys.exit(f"Error: {error}")
        if workflow.is_main_process:
            messages = (s.missing_message() for s in sources_in(self.settings) if s.missing)
            for message in dict.fromkeys(messages):
                logger.warning(message)
            self._warn_if_history_is_lost()

    def _warn_if_history_is_lost(self) -> None:
        if any(Path(".snakemake", "metadata").glob("*")):
            return
        fingerprints = Fingerprints(self.settings)
        made = (run for run in all_runs(self.settings) if Path(run.record).exists())
        if any(read_json(Path(run.record))["fingerprint"] != fingerprints.run(run) for run in made):
            logger.warning(
                "Some runs are stale, and without its .snakemake/metadata folder Snakemake cannot "
                "tell. Restore that folder, or add `--forcerun dataset` to make the runs again."
            )

    def _read_settings(self, config: Mapping[str, Any]) -> Settings:
        files = self._workflow.config_settings.configfiles
        for file in files:
            read_config(file)  # for the repeated keys that Snakemake let through
        if files or {"genomes", "tissues"} <= config.keys():
            return validate(config, ", ".join(file.name for file in files) or "config")
        file = find_config()
        given = read_config(file)
        update_config(given, config)
        return validate(given, file.name)

    def shell_prefix(self) -> str:
        """Defines `snpbench_step`. Paths go here, where a move does not look like an edit."""
        with_conda = DeploymentMethod.CONDA in self._workflow.deployment_settings.deployment_method
        python = "python" if with_conda else shlex.quote(sys.executable)
        folders = [str(ROOT / "workflow_scripts"), os.environ.get("PYTHONPATH")]
        search_path = shlex.quote(os.pathsep.join(filter(None, folders)))
        step = f'PYTHONPATH={search_path} {python} -m snpbench.cli.jobs "$@"'
        prefix = f"set -euo pipefail; snpbench_step() {{ {step}; }}; "
        return prefix.replace("{", "{{").replace("}", "}}")

    def forget_planned_params(self) -> None:
        """Have Snakemake record the params that a job ran with, not those seen when planning.

        They differ for a fit whose features are remade first, and come out too large for it.
        """
        with suppress(AttributeError):  # a private cache, which a later Snakemake may lack
            self._workflow.persistence._params.cache_clear()

    def announce_results(self) -> None:
        verdict = Path(paths.VERDICT)
        if verdict.exists() and verdict.stat().st_mtime >= self._started:
            print(f"\n{verdict.read_text(encoding='utf-8').rstrip()}\n")
            print(f"Report: {Path(paths.REPORT).resolve()}", flush=True)

    def explain_failures(self) -> None:
        """End with the causes, which would otherwise lie only in the logs."""
        by_message = {log.message: log for log in unfinished_logs(since=self._started)}
        for log in list(by_message.values())[:_ERRORS_SHOWN]:
            print(f"\nError: {log.message}\n(log: {log.path})", file=sys.stderr)
        if len(by_message) > _ERRORS_SHOWN:
            print("\n`snpbench status` lists every failure.", file=sys.stderr)
