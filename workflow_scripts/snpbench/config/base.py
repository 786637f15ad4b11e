"""The vocabulary and the strict base class of all settings."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from snpbench.errors import suggest

Task = Literal["sign", "slope"]
View = Literal["pair", "ref", "diff"]
SplitName = Literal["chromosome", "random", "grouped", "chromosome_cv"]

NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.+-]*"


class Strict(BaseModel):
    """Immutable settings that refuse an unknown key and suggest the nearest."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        protected_namespaces=(),
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {} if given is None else given
        fields = cls.model_fields
        for key in given:
            if key not in fields:
                raise ValueError(f'unknown key "{key}". {suggest(str(key), fields)}')
        # A section whose lines are all commented out reads as null.
        return {
            k: v for k, v in given.items() if v is not None or fields[k].default not in ({}, [])
        }

    def as_json(self) -> str:
        """As a rule hands these settings to a job."""
        return self.model_dump_json(exclude_defaults=True)


def _safe_name(name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name) or len(name) > 100:
        raise ValueError(
            f'"{name}" cannot be a folder name. Use up to 100 letters, digits and _ . + -, '
            "starting with a letter or digit."
        )
    return name


def _odd(length: int) -> int:
    if length < 1 or length % 2 == 0:
        raise ValueError(
            f"a window is centred on its anchor, so its length is odd and positive. "
            f"Use {abs(length) | 1}, not {length}."
        )
    return length


def as_list(given: Any) -> Any:
    """Let a single value stand for a list of one."""
    return given if isinstance(given, list | tuple) else [given]


Name = Annotated[str, AfterValidator(_safe_name)]
Length = Annotated[int, AfterValidator(_odd)]
