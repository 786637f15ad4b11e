"""Loading a model for a job, watching its progress, and noticing when memory runs out."""

import logging
import sys
import time
from datetime import timedelta
from typing import Any

import numpy as np

from snpbench.encoders.job import Job, load_encoder

log = logging.getLogger(__name__)

_REPORT_SECONDS = 30


def load_for(job: Job) -> Any:
    encoder = load_encoder(job.options)
    if torch := sys.modules.get("torch"):  # a user's class may do without it
        torch.set_num_threads(job.threads)
    log.info("loaded on %s, with %d threads", getattr(encoder, "device", "cpu"), job.threads)
    return encoder


def is_out_of_memory(error: BaseException) -> bool:
    signs = ("out of memory", "can't allocate memory", "alloc_failed")
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError) and any(sign in str(error).lower() for sign in signs)
    )


def relative_error(rough: np.ndarray, exact: np.ndarray) -> float:
    """The error's root mean square, over that of the exact values."""
    return float(np.linalg.norm(rough - exact) / max(float(np.linalg.norm(exact)), 1e-30))


def note_precision(job: Job, error: float, facts: dict[str, Any]) -> None:
    facts["precision_error"] = error
    log.warning(
        "precision %s changes alt minus ref by %.2g%% of its size, against float32 on this "
        "job's first variants",
        job.options.precision,
        100 * error,
    )


class Progress:
    """Logs the rate and the time left: after the first passes, now and then, and at the end."""

    def __init__(self, total: int) -> None:
        self.total, self.done = total, 0
        self._started = self._due = time.perf_counter()

    def start(self) -> None:
        """Leave the model's loading out of the rate."""
        self._started = time.perf_counter()

    def add(self, passes: int) -> None:
        self.done += passes
        self.total = max(self.total, self.done)  # damaged records were not foreseen
        now = time.perf_counter()
        if now >= self._due or self.done == self.total:
            self._due = now + _REPORT_SECONDS
            rate = self.done / max(now - self._started, 1e-9)
            left = timedelta(seconds=round((self.total - self.done) / rate))
            log.info("%d of %d passes, %.3g a second, %s left", self.done, self.total, rate, left)
