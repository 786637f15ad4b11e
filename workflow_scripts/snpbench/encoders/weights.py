"""A network's tensors: read from a checkpoint and checked, or drawn from a seed."""

import math
import re
import zlib
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

from snpbench.config.encoder_files import weights_files
from snpbench.errors import UserError

Shapes = dict[str, tuple[int, ...]]
Tensors = dict[str, torch.Tensor]


def linear(name: str, inputs: int, outputs: int, bias: bool = True) -> Shapes:
    return {f"{name}.weight": (outputs, inputs)} | ({f"{name}.bias": (outputs,)} if bias else {})


def norm(name: str, width: int) -> Shapes:
    return {f"{name}.weight": (width,), f"{name}.bias": (width,)}


def read_tensors(folder: Path, shapes: Shapes, prefix: str, extras: str) -> Tensors:
    """The tensors named in `shapes`, which the files hold under `prefix` or bare.

    Heads, which lie outside the prefix, and names that match `extras` are ignored. Any other
    surplus means that the files hold another architecture, whose output we would get wrong.
    """
    stored: Tensors = {}
    for path in weights_files(folder):
        stored |= _read_file(path)
    if any(name.startswith(prefix) for name in stored):
        stored = {
            name.removeprefix(prefix): tensor
            for name, tensor in stored.items()
            if name.startswith(prefix)
        }
    problems = [f"lacks {prefix}{name}" for name in shapes if name not in stored]
    for name, tensor in stored.items():
        if name in shapes and tuple(tensor.shape) != shapes[name]:
            problems.append(
                f"has {prefix}{name} of shape {tuple(tensor.shape)}, not {shapes[name]}"
            )
        elif name not in shapes and not re.search(extras, name):
            problems.append(f"has the unknown tensor {prefix}{name}")
    if problems:
        more = f" (and {len(problems) - 1} more such)" if problems[1:] else ""
        raise UserError(
            f"The checkpoint in {folder} {problems[0]}{more}. Its weights do not fit its "
            "config.json or this kind of encoder: check both, or download it again."
        )
    return {name: stored.pop(name).float().contiguous() for name in shapes}


def _read_file(path: Path) -> Tensors:
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        stored = torch.load(path, map_location="cpu", weights_only=True)
        if not all(isinstance(value, torch.Tensor) for value in stored.values()):
            raise TypeError("it holds more than named tensors")
    except Exception as error:  # each format, and each kind of damage, has its own error
        raise UserError(
            f"{path} cannot be read as tensors alone ({type(error).__name__}). It is cut short, "
            "is a Git LFS pointer, or holds other objects, which we never unpickle. Download it "
            "again."
        ) from error
    return dict(stored)


def random_tensors(shapes: Shapes, seed: int) -> Tensors:
    """Untrained weights that keep a signal's scale from layer to layer. Norms start neutral."""
    return {name: _draw(name, shape, seed) for name, shape in shapes.items()}


def _draw(name: str, shape: tuple[int, ...], seed: int) -> torch.Tensor:
    if len(shape) < 2:
        return torch.ones(shape) if name.endswith(("weight", "running_var")) else torch.zeros(shape)
    # NumPy's generator, seeded by name, gives the same numbers on every device and in any order.
    generator = np.random.default_rng([seed, zlib.crc32(name.encode())])
    values = torch.from_numpy(generator.random(shape, dtype=np.float32))
    gain = 2 if len(shape) > 2 else 1  # a convolution's input has passed a rectifier
    variance = 1 if name.endswith("embeddings.weight") else gain / math.prod(shape[1:])
    return values.sub_(0.5).mul_(math.sqrt(12 * variance))
