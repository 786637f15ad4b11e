"""Writes the config reference from the settings classes: `make docs`."""

import sys
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import yaml
from pydantic.fields import FieldInfo

from snpbench.config.analyses import CaseStudy, Predict, ReportOptions, Statistics
from snpbench.config.base import Strict
from snpbench.config.encoders import EncoderOptions
from snpbench.config.models import ModelOptions
from snpbench.config.settings import Settings
from snpbench.config.sources import Source
from snpbench.config.tissues import Filters, SplitOptions, Tissue

MARKER = "<!-- `make docs` writes the rest from the settings classes. -->"
SECTIONS: dict[str, type[Strict]] = {
    "Top level": Settings,
    "A file": Source,
    "`tissues.NAME`": Tissue,
    "`tissues.NAME.filters`": Filters,
    "`encoder_options.NAME`": EncoderOptions,
    "`model_options.NAME`": ModelOptions,
    "`split_options`": SplitOptions,
    "`statistics`": Statistics,
    "`report`": ReportOptions,
    "`case_study`": CaseStudy,
    "`predict`": Predict,
}


def with_reference(page: str) -> str:
    """The page, with a table for each section in place of whatever follows its marker."""
    lines = [page.partition(MARKER)[0] + MARKER]
    for title, section in SECTIONS.items():
        lines += ["", f"## {title}", "", "| key | default | meaning |", "| --- | --- | --- |"]
        for key, field in section.model_fields.items():
            lines.append(f"| `{key}` | {_default(field)} | {_meaning(field)} |")
    return "\n".join(lines) + "\n"


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default in (None, [], {}) or isinstance(field.default, Strict):
        return ""
    text = yaml.safe_dump([field.default], default_flow_style=True, width=1000).strip()[1:-1]
    return f"`{text.replace(chr(39), '')}`"


def _meaning(field: FieldInfo) -> str:
    text = " ".join((field.description or "").split()).replace("|", r"\|")
    if isinstance(field.default, Strict):
        return f"{text} See below.".strip()
    choices = _choices(field.annotation)
    if any(choice not in text for choice in choices):
        text += " From: " + ", ".join(f"`{choice}`" for choice in choices) + "."
    return text.strip()


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    if get_origin(annotation) is dict:
        return []
    return [choice for part in get_args(annotation) for choice in _choices(part)]


if __name__ == "__main__":
    page = Path(sys.argv[1])
    page.write_text(with_reference(page.read_text(encoding="utf-8")), encoding="utf-8")
