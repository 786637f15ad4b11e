"""The files behind each named target, narrowed by `only` and `existing_only`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from snpbench import paths
from snpbench.config.runs import NO_ENCODER, Run
from snpbench.errors import UserError
from snpbench.grid import all_runs, selected_runs
from snpbench.storage import digest
from snpbench.versions import STAGE_VERSIONS
from snpbench.workflow.files import encoder_inputs, inputs_of, is_fetched
from snpbench.workflow.plan import Plan


def _distinct(files: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(files))


def _stamps(files: Iterable[str]) -> list[tuple[str, int]]:
    """Stands in params for files that are read but are no inputs, lest they be remade."""
    return [(file, Path(file).stat().st_mtime_ns) for file in files if Path(file).exists()]


class Targets:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._settings = settings = plan.settings
        self._selected = selected_runs(settings)
        self._wanted = [] if settings.existing_only else self._selected
        self._encoded = [run for run in self._selected if run.encoder != NO_ENCODER]
        self._profiled_tissue = next(iter(settings.tissues))
        self._encoders = _distinct(run.encoder for run in self._encoded)

    def all(self, wildcards: Any) -> list[str]:
        extra = [paths.PREDICTIONS] if self._wants("predict") else []
        return [paths.REPORT, f"{paths.TABLES}/matrix.tsv", *extra]

    def download(self, wildcards: Any) -> list[str]:
        settings = self._settings
        tissues = [settings.tissues[name] for name in _distinct(r.tissue for r in self._selected)]
        genomes = [settings.genomes[tissue.genome] for tissue in tissues]
        sections = [getattr(settings, n) for n in ("case_study", "predict") if self._wants(n)]
        files = inputs_of([*tissues, *genomes, *sections])
        for name in self._encoders:
            files += encoder_inputs(self._plan.encoder(name))
        return _distinct(filter(is_fetched, files))

    def datasets(self, wildcards: Any) -> list[str]:
        return _distinct(run.fill(paths.DATA_RECORD) for run in self._selected)

    def features(self, wildcards: Any) -> list[str]:
        views = {
            run.fill(paths.FEATURES): SimpleNamespace(**run._asdict()) for run in self._encoded
        }
        # The shards too: Snakemake would not miss one behind an index that exists.
        return [*views, *_distinct(f for keys in views.values() for f in self._plan.shards(keys))]

    def runs(self, wildcards: Any) -> list[str]:
        return [file for run in self._wanted for file in (run.record, run.predictions)]

    def grid_state(self, wildcards: Any) -> str:
        """Changes when a run goes stale, or when one that is no input changes on disk."""
        runs, wanted = all_runs(self._settings), set(self._wanted)
        others = (f for run in runs if run not in wanted for f in (run.record, run.predictions))
        fingerprints = [self._plan.fingerprints.run(run) for run in runs]
        return digest([STAGE_VERSIONS["tables"], fingerprints, _stamps(others)])

    def profiles(self, wildcards: Any) -> list[str]:
        wanted = any(run.tissue == self._profiled_tissue for run in self._wanted)
        return self._profiles_of(self._encoders) if wanted else []

    def other_profiles(self, wildcards: Any) -> list[str]:
        every = self._profiles_of(self._settings.encoders)
        return [f for f in every if f not in self.profiles(wildcards) and Path(f).exists()]

    def other_profiles_state(self, wildcards: Any) -> str:
        return digest(_stamps(self.other_profiles(wildcards)))

    def report_extras(self, wildcards: Any) -> list[str]:
        wanted = {
            paths.PROFILE_TABLE: self._settings.encoder_profile,
            paths.CASE_STUDY: self._wants("case_study"),
        }
        return [file for file, is_wanted in wanted.items() if is_wanted]

    def other_extras_state(self, wildcards: Any) -> str:
        inputs = self.report_extras(wildcards)
        return digest(
            _stamps(file for file in (paths.PROFILE_TABLE, paths.CASE_STUDY) if file not in inputs)
        )

    def study_inputs(self, wildcards: Any) -> dict[str, Any]:
        run, study = self._run_of("case_study"), self._settings.case_study
        shown = self._settings.encoders if study and study.enhancers else []
        encoders = [name for name in shown if self._plan.encoder(name).base_resolution]
        values = {name: run._replace(encoder=name).fill(paths.BASE_VALUES) for name in encoders}
        return {
            "record": run.record,
            "states": run.fill(paths.STATES),
            "base_values": [
                file
                for name, file in values.items()
                if name in self._encoders or Path(file).exists()
            ],
            "annotation": inputs_of(study),
        }

    def scored(self, wildcards: Any) -> str:
        return self._run_of("predict").fill(paths.SCORED)

    def _run_of(self, section: str) -> Run:
        try:
            return self._settings.run_of(self._plan.section(section))
        except UserError as error:
            sys.exit(f"Error: {error}")

    def _wants(self, section: str) -> bool:
        return bool(getattr(self._settings, section)) and self._run_of(section) in self._wanted

    def _profiles_of(self, encoders: list[str]) -> list[str]:
        tissue, fingerprint = self._profiled_tissue, self._plan.fingerprints.features
        runnable = (name for name in encoders if self._plan.encoder(name).kind != "precomputed")
        return [
            paths.ENCODER_PROFILE.format(
                tissue=tissue, encoder=name, fingerprint=fingerprint(tissue, name)
            )
            for name in runnable
        ]
