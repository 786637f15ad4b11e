"""Runs one step for a rule: `python -m snpbench.cli.jobs STEP --flag value ...`.

A step is a plain typed function. Its parameters are the flags; settings arrive as JSON.
"""

import argparse
import gc
import inspect
import logging
import pkgutil
import shlex
import sys
import traceback
from collections.abc import Callable
from typing import Any, get_args, get_origin, get_type_hints

from pydantic import BaseModel, TypeAdapter

from snpbench.config.runs import Run
from snpbench.errors import UserError
from snpbench.joblogs import ERROR, FINISHED, STARTED

# Imported by name, so that each step needs only its own environment's libraries.
STEPS = {
    "download": "download:download",
    "extract": "download:extract",
    "missing_file": "download:explain_missing",
    "fetch_weights": "encoders.checkpoints:fetch_weights",
    "simulate": "data.simulate:write_demo",
    "genome": "data.genome:prepare_genome",
    "dataset": "data.dataset:write_dataset",
    "split": "data.splits:write_split",
    "new_variants": "data.new_variants:write_new_variants",
    "embed": "encoders.embed:write_shard",
    "gather": "encoders.store:write_manifest",
    "profile_encoder": "encoders.profile:write_profile",
    "profile_table": "encoders.profile:write_profile_table",
    "base_values": "encoders.base_values:write_base_values",
    "fit": "evaluation.run:write_run",
    "states": "evaluation.states:write_states",
    "predict": "evaluation.predict:write_predictions",
    "copy": "storage:copy",
    "matrix": "evaluation.collect:write_matrix",
    "metrics": "evaluation.collect:write_metrics",
    "summary": "evaluation.summary:write_summary",
    "leakage": "evaluation.leakage:write_leakage",
    "report": "report.page:write_report",
    "case_study": "report.case_study:write_case_study",
}


def _convert(hint: Any, given: str | list[str]) -> Any:
    if hint is Run:
        return Run.parse(str(given))
    is_json = any(
        get_origin(kind) is dict or (inspect.isclass(kind) and issubclass(kind, BaseModel))
        for kind in (hint, *get_args(hint))
    )
    adapter = TypeAdapter(hint)
    if is_json and isinstance(given, str):
        return adapter.validate_json(given)
    return adapter.validate_python(given)


def _arguments(step: Callable[..., None], flags: list[str]) -> dict[str, Any]:
    hints = get_type_hints(step)
    parser = argparse.ArgumentParser(description=step.__doc__, allow_abbrev=False)
    for name, parameter in inspect.signature(step).parameters.items():
        required = parameter.default is parameter.empty
        # A flag with nothing after it is an optional input that the rule left empty.
        nargs = "*" if get_origin(hints[name]) is list else None if required else "?"
        parser.add_argument(f"--{name.replace('_', '-')}", required=required, nargs=nargs)
    given = vars(parser.parse_args(flags))
    return {name: _convert(hints[name], text) for name, text in given.items() if text is not None}


def main(argv: list[str]) -> int:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    log = logging.getLogger("snpbench")
    log.setLevel(logging.INFO)
    log.info("%s%s", STARTED, shlex.join(argv))
    try:
        step = pkgutil.resolve_name(f"snpbench.{STEPS[argv[0]]}")
        step(**_arguments(step, argv[1:]))
    except UserError as error:
        print(f"{ERROR}{error}", file=sys.stderr)
        return 1
    except Exception as error:
        traceback.print_exc()
        print(f"{ERROR}{type(error).__name__}: {error}", file=sys.stderr)
        return 1
    log.info(FINISHED)
    return 0


if __name__ == "__main__":
    code = main(sys.argv[1:])
    gc.freeze()  # collecting the libraries' objects at exit takes a fifth of a short job's time
    sys.exit(code)
