"""A user's class, named by `import_path`.

Its one method, `embed(sequences)`, takes upper-case ACGTN strings of equal length and returns for
each an array or tensor: (tokens, width) without special tokens, or (width,) if already pooled.
"""

import inspect
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from snpbench.config.encoders import EncoderOptions
from snpbench.config.python_sources import import_root
from snpbench.encoders.dna import clean
from snpbench.encoders.pieces import to_numpy
from snpbench.errors import UserError, suggest


class OwnClass:
    def __init__(self, options: EncoderOptions) -> None:
        self.name = str(options.import_path)
        kind = _import_class(self.name)
        signature = inspect.signature(kind)
        self.device = "cpu"
        if "device" in signature.parameters:
            from snpbench.encoders.device import pick_device

            self.device = str(pick_device(options.device))
        # An option that the user set must reach the class; the device goes only where it is wanted.
        given = {"checkpoint": options.folder and str(options.folder), "layer": options.layer}
        arguments = {key: value for key, value in given.items() if value is not None}
        if "device" in signature.parameters or options.device not in ("auto", "cpu"):
            arguments["device"] = self.device
        try:
            signature.bind(**arguments | options.arguments)
        except TypeError as error:
            raise UserError(
                f"{self.name}{signature} cannot take its options: {error}. Change arguments, "
                "checkpoint, layer or device in the config, or the class's __init__."
            ) from error
        self.instance = kind(**arguments | options.arguments)
        self._width: int | None = None

    def embed(self, sequences: list[str]) -> list[np.ndarray]:
        cleaned = [clean(sequence) for sequence in sequences]
        if torch := sys.modules.get("torch"):
            with torch.no_grad():
                given = self.instance.embed(cleaned)
        else:
            given = self.instance.embed(cleaned)
        embedded = [] if given is None else [to_numpy(values) for values in given]
        if len(embedded) != len(sequences):
            raise UserError(
                f"{self.name}.embed gave {len(embedded)} results for {len(sequences)} sequences. "
                "Return one for each, in order."
            )
        for values in embedded:
            self._width = self._width or (values.shape[-1] if values.ndim else None)
            if values.ndim not in (1, 2) or not values.size or values.shape[-1] != self._width:
                raise UserError(
                    f"{self.name}.embed gave an array of shape {values.shape}. Return (tokens, "
                    "width) or (width,) for each sequence, with one width whatever the length."
                )
        return embedded


def _import_class(import_path: str) -> Any:
    module_path, _, class_name = import_path.rpartition(":")
    root, name = import_root(module_path)
    if root is None:
        raise UserError(f'Found no module "{module_path}" here or in {sys.prefix}. Install it.')
    if str(root.absolute()) not in sys.path:
        sys.path.insert(0, str(root.absolute()))
    # Bytecode goes by size and whole seconds, so it could outlive a quick edit that we hash.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        module = import_module(name)
    except ModuleNotFoundError as error:
        raise UserError(
            f"{module_path} needs {error.name}, which this job's environment lacks. Install it, "
            "or name an environment with the conda option."
        ) from error
    finally:
        sys.dont_write_bytecode = before
    if not Path(module.__file__ or "/").resolve().is_relative_to(root.resolve()):
        raise UserError(f'"{name}" is also the name of {module.__file__}. Rename your module.')
    classes = dict(inspect.getmembers(module, inspect.isclass))
    if class_name not in classes:
        raise UserError(
            f'{module_path} has no class "{class_name}". {suggest(class_name, classes)}'
        )
    if not callable(getattr(classes[class_name], "embed", None)):
        raise UserError(f"{import_path} has no method embed(self, sequences). Add it.")
    return classes[class_name]
