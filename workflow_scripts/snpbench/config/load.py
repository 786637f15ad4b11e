"""Reading a config file, and saying plainly what is wrong with it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from snpbench.bundle import ROOT
from snpbench.config.settings import Settings
from snpbench.errors import UserError, suggest
from snpbench.text import encoding_of

OWN_CONFIG = Path("snpbench.yaml")
_LOOKS_LIKE_A_SPACE = (
    ("\t", " Indent with spaces, not tabs."),
    ("\N{NO-BREAK SPACE}", " It holds no-break spaces, as pasted text can: retype them."),
)


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which plain YAML would keep the last in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    problem = f'"{key.value}" is given twice. Keep one'
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def find_config() -> Path:
    """The config to use when none is given: the working directory's own, else the demo."""
    return OWN_CONFIG if OWN_CONFIG.exists() else ROOT / "config" / "demo.yaml"


def read_config(path: Path) -> dict[str, Any]:
    """The keys and values of a YAML or JSON file, unchecked."""
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: cannot read the config: {error.strerror}.") from None
    text = raw.decode(encoding_of(raw), "replace")
    try:
        given = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hints = "".join(hint for character, hint in _LOOKS_LIKE_A_SPACE if character in text)
        raise UserError(f"{path}{line}: not valid YAML: {error.problem}.{hints}") from None
    except yaml.YAMLError:
        given = None
    if not isinstance(given, dict):
        raise UserError(f"{path} holds no `key: value` lines. `snpbench init` writes an example.")
    return given


def validate(given: Mapping[str, Any], origin: str) -> Settings:
    """Checked settings. `origin` names the config in an error."""
    try:
        return Settings.model_validate(dict(given))
    except ValidationError as error:
        problems = dict.fromkeys(_describe(details) for details in error.errors())
        raise UserError("\n".join(f"{origin}: {problem}" for problem in problems)) from None


def _describe(error: ErrorDetails) -> str:
    where = ".".join(part for part in error["loc"] if isinstance(part, str) and "[" not in part)
    given, context = error["input"], error.get("ctx", {})
    if error["type"] == "missing":
        return f"{where} is required."
    if error["type"] == "value_error":
        problem = str(context["error"])
    elif error["type"] == "literal_error":
        choices = re.findall("'(.*?)'", context["expected"])
        problem = f'unknown value "{given}". {suggest(str(given), choices)}'
    else:
        problem = f"{error['msg'].replace('Input', 'the value')}, not {given!r}."
    return f"{where}: {problem}" if where else problem
