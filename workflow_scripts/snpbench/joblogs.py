"""What a job's log says about how it ended."""

from pathlib import Path
from typing import Literal, NamedTuple

from snpbench.paths import LOGS

STARTED = "Started: "
FINISHED = "Finished."
ERROR = "Error: "


class JobLog(NamedTuple):
    """`open`: the job is still running, or was killed before it could say so."""

    path: Path
    command: str
    state: Literal["finished", "failed", "open"]
    message: str


def read_log(path: Path) -> JobLog | None:
    """None if there is no such log."""
    try:
        text = path.read_text(encoding="utf-8", errors="replace")
    except FileNotFoundError:
        return None
    command = text.partition(STARTED)[2].partition("\n")[0]
    if text.rstrip().endswith(FINISHED):
        return JobLog(path, command, "finished", "")
    _, found, message = text.rpartition(f"\n{ERROR}")
    if found:
        return JobLog(path, command, "failed", message.strip())
    return JobLog(path, command, "open", "killed, perhaps for memory or time")


def unfinished_logs(since: float = 0) -> list[JobLog]:
    """The logs, written after a moment in epoch seconds, of jobs that did not finish."""
    recent = (path for path in Path(LOGS).rglob("*.log") if path.stat().st_mtime >= since)
    return [log for path in sorted(recent) if (log := read_log(path)) and log.state != "finished"]
