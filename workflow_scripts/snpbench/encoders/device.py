"""Where torch computes, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch

from snpbench.errors import UserError


def pick_device(wanted: str) -> torch.device:
    present = ["cpu"]
    if torch.backends.mps.is_available():
        present.insert(0, "mps")
    if torch.cuda.is_available():
        present = ["cuda", *(f"cuda:{n}" for n in range(torch.cuda.device_count())), *present]
    if wanted != "auto" and wanted not in present:
        raise UserError(
            f"device is {wanted}, and torch {torch.__version__} finds only {', '.join(present)} "
            "here. Set device: auto, or run where there is one."
        )
    return torch.device(present[0] if wanted == "auto" else wanted)


@contextmanager
def arithmetic(device: torch.device, precision: str) -> Iterator[None]:
    """Inference in one precision. Weights and the residual stream stay float32 in all of them."""
    # Left alone, cuDNN convolves float32 in TF32, whose error can exceed a SNP's effect.
    switches: tuple[Any, ...] = (torch.backends.cuda.matmul, torch.backends.cudnn)
    before = [switch.allow_tf32 for switch in switches]
    half = precision in ("float16", "bfloat16")
    autocast = torch.autocast(device.type, getattr(torch, precision)) if half else nullcontext()
    try:
        for switch in switches:
            switch.allow_tf32 = precision == "tf32"
        with torch.inference_mode(), autocast:
            yield
    finally:
        for switch, allowed in zip(switches, before, strict=True):
            switch.allow_tf32 = allowed
