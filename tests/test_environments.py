"""envs/, constraints.txt and pyproject.toml name the same libraries and versions."""

import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from project import ROOT

GROUPS = ["data", "embedding", "enformer", "classical", "neural", "report"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def by_name(lines):
    requirements = (Requirement(line) for line in lines if not line.startswith("#"))
    return {
        canonicalize_name(requirement.name): requirement.specifier
        for requirement in requirements
        if not requirement.marker or requirement.marker.evaluate({"sys_platform": "linux"})
    }


def environment(group):
    *_, from_pip = yaml.safe_load((ROOT / "envs" / f"{group}.yaml").read_text())["dependencies"]
    return by_name(from_pip["pip"])


RANGES = by_name(PROJECT["dependencies"])
PINS = by_name((ROOT / "constraints.txt").read_text().splitlines())


@pytest.mark.parametrize("group", GROUPS)
def test_an_environment_pins_the_projects_libraries_as_make_does(group):
    pinned = environment(group)
    assert pinned.keys() <= RANGES.keys()
    assert pinned == {name: PINS[name] for name in pinned}


def test_every_library_of_the_jobs_is_in_some_environment():
    used = {name for group in GROUPS for name in environment(group)}
    assert RANGES.keys() - used == {"snakemake", "snakemake-executor-plugin-slurm"}


def test_every_dependency_is_pinned_within_its_range():
    for name, allowed in (RANGES | by_name(PROJECT["optional-dependencies"]["dev"])).items():
        (pin,) = PINS[name]
        assert pin.operator == "==" and pin.version in allowed, name
