"""Each rule's inputs and params, as functions of its wildcards.

Snakemake tracks a param unless its function takes `output`. Options that hold both what decides a
result and how to compute it are passed that way, and a fingerprint is tracked in their place.
"""

from functools import cache
from pathlib import Path
from typing import Any

from snpbench import paths
from snpbench.bundle import ROOT
from snpbench.config.analyses import Cell
from snpbench.config.encoders import BUILT_IN_ENCODERS
from snpbench.config.models import BASELINES, CLASSICAL, NETWORKS
from snpbench.config.runs import NO_ENCODER, RUN_KEYS, Run
from snpbench.config.settings import Settings
from snpbench.errors import UserError
from snpbench.fingerprints import Fingerprints, of_section
from snpbench.storage import digest
from snpbench.versions import STAGE_VERSIONS
from snpbench.workflow.files import encoder_inputs, inputs_of


def run_of(wildcards: Any) -> Run:
    return Run.parse("/".join(wildcards[key] for key in RUN_KEYS))


class Plan:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.fingerprints = Fingerprints(settings)
        self.encoder = cache(settings.encoder)
        self.model = cache(settings.model)

    # Names that a path may hold

    def encoders(self) -> list[str]:
        return list({*BUILT_IN_ENCODERS, *self.settings.encoder_options})

    def models(self, group: str) -> list[str]:
        names = {*BASELINES, *CLASSICAL, *NETWORKS, *self.settings.model_options}
        return [name for name in names if self.model(name).group == group]

    # Data

    def genome_files(self, wildcards: Any) -> list[str]:
        return inputs_of(self.settings.genomes[wildcards.genome])

    def genome_source(self, wildcards: Any) -> str:
        return self.settings.genomes[wildcards.genome].as_json()

    def genome_fingerprint(self, wildcards: Any) -> str:
        return self.fingerprints.genome(wildcards.genome)

    def genome(self, wildcards: Any) -> str:
        return paths.GENOME_RECORD.format(genome=self.settings.tissues[wildcards.tissue].genome)

    def tables(self, wildcards: Any) -> list[str]:
        return inputs_of(self.settings.tissues[wildcards.tissue])

    def dataset_settings(self, wildcards: Any) -> str:
        return self.settings.tissues[wildcards.tissue].dataset.as_json()

    def dataset_fingerprint(self, wildcards: Any) -> str:
        return self.fingerprints.dataset(wildcards.tissue)

    def split_options(self, wildcards: Any) -> str:
        return self.settings.split_options.only_for(wildcards.split).as_json()

    def split_fingerprint(self, wildcards: Any) -> str:
        return self.fingerprints.split(wildcards.tissue, wildcards.split)

    # Encoders

    def encoder_files(self, wildcards: Any) -> list[str]:
        return encoder_inputs(self.encoder(wildcards.encoder))

    def encoder_options(self, wildcards: Any, output: Any) -> str:
        return self.encoder(wildcards.encoder).as_json()

    def features_fingerprint(self, wildcards: Any) -> str:
        return self.fingerprints.features(wildcards.tissue, wildcards.encoder)

    def cache_dir(self, wildcards: Any, output: Any) -> str:
        return str(Path(self.settings.cache_dir).expanduser())

    def shards(self, wildcards: Any, pattern: str = paths.SHARD) -> list[str]:
        options = self.encoder(wildcards.encoder)
        keys = {key: getattr(wildcards, key) for key in ("tissue", "length", "encoder")}
        keys |= {"part": options.part_of(wildcards.view), "shards": options.shards}
        return [pattern.format(**keys, shard=shard) for shard in range(options.shards)]

    def new_shards(self, wildcards: Any) -> list[str]:
        return self.shards(wildcards, paths.NEW_SHARD)

    def encoder_env(self, wildcards: Any) -> str:
        options = self.encoder(wildcards.encoder)
        return self._env(options.group, options.conda)

    # Fits

    def features(self, wildcards: Any) -> list[str]:
        return [] if wildcards.encoder == NO_ENCODER else [paths.FEATURES.format_map(wildcards)]

    def model_options(self, wildcards: Any, output: Any) -> str:
        return self.model(wildcards.model).as_json()

    def run_fingerprint(self, wildcards: Any) -> str:
        return self.fingerprints.run(run_of(wildcards))

    def model_env(self, wildcards: Any) -> str:
        options = self.model(wildcards.model)
        return self._env("neural" if options.group == "neural" else "classical", options.conda)

    # The case study and new variants

    def section(self, name: str) -> Cell:
        cell: Cell | None = getattr(self.settings, name)
        if cell is None:
            raise UserError(f"Target {name} needs a `{name}:` section in the config.")
        return cell

    def new_variant_files(self, wildcards: Any) -> list[str]:
        return inputs_of(self.settings.predict) + self.tables(wildcards)

    def new_variant_settings(self, wildcards: Any, output: Any) -> str:
        return self.section("predict").as_json()

    def new_variant_fingerprint(self, wildcards: Any) -> str:
        # Not the model's keys: another model scores the same vectors.
        cell = self.section("predict").model_copy(update=dict.fromkeys(("model", "split", "seed")))
        return digest([of_section(cell), self.dataset_fingerprint(wildcards)])

    def enhancers(self, wildcards: Any) -> list[str]:
        study = self.settings.case_study
        return inputs_of(study and study.enhancers)

    def enhancer_options(self, wildcards: Any) -> list[str]:
        study = self.settings.case_study
        assert study and study.enhancers
        return ["--regions", study.enhancers.as_json(), "--states", *study.enhancer_states]

    # Tables

    def whole_config(self, wildcards: Any) -> str:
        """The config less the keys that only steer one invocation."""
        steering = {"only", "existing_only", "use_gpu", "cache_dir"}
        return self.settings.model_dump_json(exclude_defaults=True, exclude=steering)

    def report_fingerprint(self, wildcards: Any) -> str:
        study = self.settings.case_study
        return digest([STAGE_VERSIONS["report"], study and of_section(study)])

    def _env(self, group: str, own: str | None) -> str:
        if own is None:
            return str(ROOT / "envs" / f"{group}.yaml")
        path = Path(own).expanduser()
        return str(path.resolve()) if path.exists() else own
