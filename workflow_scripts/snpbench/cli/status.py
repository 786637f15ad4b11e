"""`snpbench status`: how far the grid has come, and what to do about what failed."""

import shlex
from collections import Counter
from pathlib import Path

import pandas as pd

from snpbench import paths
from snpbench.config.runs import NO_ENCODER, Run
from snpbench.config.settings import Settings
from snpbench.config.sources import sources_in
from snpbench.encoders.pending import passes_to_do
from snpbench.evaluation.collect import outcome_of
from snpbench.fingerprints import Fingerprints
from snpbench.grid import selected_runs
from snpbench.joblogs import JobLog, read_log, unfinished_logs
from snpbench.storage import read_json

STATES = ("done", "skipped", "failed", "running", "pending")
_LISTED = 10


def status(
    settings: Settings, config: Path | None, directory: Path | None, everything: bool
) -> int:
    """Print the state of the working directory. `config` and `directory` go into rerun commands."""
    runs, fingerprints = selected_runs(settings), Fingerprints(settings)
    active = any(Path(".snakemake", "locks").glob("*"))
    found = {run: _state(run, fingerprints.run(run), active) for run in runs}
    limit = None if everything else _LISTED

    _print_grid({run: state for run, (state, _) in found.items()}, settings)
    if active:
        print("\nSnakemake holds this folder. If it was killed, free it: snpbench run --unlock")
    reasons = Counter(why for state, why in found.values() if state == "skipped")
    _print_list("Skipped", [f"{count} x {why}" for why, count in reasons.most_common()], limit)

    flags = ["--configfile", str(config)] if config else []
    flags += ["--directory", str(directory)] if directory else []
    failures = [
        f"{run.name}\n    {why}\n    log:   {run.log}\n"
        f"    rerun: {shlex.join(['snpbench', 'run', run.predictions, *flags])}"
        for run, (state, why) in found.items()
        if state == "failed"
    ]
    _print_list("Failed", failures, limit)
    others = [log for log in unfinished_logs() if _blocks_runs(log, settings, active)]
    to_bring = (source.missing_message() for source in sources_in(settings) if source.missing)
    _print_list("Missing files", list(dict.fromkeys(to_bring)), None)
    _print_list("Other failed steps", [f"{x.message}\n    log:   {x.path}" for x in others], limit)
    _print_list("Forward passes still to do", _passes(settings, runs), None)
    return 0


def _state(run: Run, fingerprint: str, active: bool) -> tuple[str, str]:
    outcome = outcome_of(run, fingerprint)
    if outcome["status"] in ("ok", "skipped"):
        return "done" if outcome["status"] == "ok" else "skipped", outcome["reason"]
    log = read_log(Path(run.log))
    # A finished job with no output lost it to a failure in its group, and only needs repeating.
    if log is None or fingerprint not in log.command or log.state == "finished":
        return "pending", ""
    return "running" if active and log.state == "open" else "failed", log.message


def _blocks_runs(log: JobLog, settings: Settings, active: bool) -> bool:
    """Whether this is the failure of a step, other than a fit, that the config still asks for."""
    match log.path.with_suffix("").parts[1:]:
        case ("runs", *_) | ("download", "missing", _):
            current = False
        case ("embed", tissue, _, encoder, _, shard):
            current = tissue in settings.tissues and encoder in settings.encoders
            current = current and shard.endswith(f"-of-{settings.encoder(encoder).shards}")
        case ("data" | "splits" | "embed" | "profile", tissue, *_):
            current = tissue in settings.tissues
        case _:
            current = True
    return current and not (active and log.state == "open")


def _print_grid(states: dict[Run, str], settings: Settings) -> None:
    totals = Counter(states.values())
    shown = [state for state in STATES if state != "running" or totals[state]]
    print(f"{len(states):,} runs: " + ", ".join(f"{totals[state]:,} {state}" for state in shown))
    labels = {NO_ENCODER: "(baselines)"}
    labels |= {n: f"{n} (untrained)" for n in settings.encoders if settings.encoder(n).untrained}
    frame = pd.DataFrame(list(states)).assign(state=list(states.values()))
    frame["encoder"] = frame["encoder"].replace(labels)
    frame["tissue"] = frame["tissue"].replace(
        {name: f"{name} (simulated)" for name, t in settings.tissues.items() if t.simulated}
    )
    table = pd.crosstab([frame["tissue"], frame["encoder"]], frame["state"], colnames=[""])
    print(table.reindex(columns=shown, fill_value=0).to_string())


def _print_list(title: str, entries: list[str], limit: int | None) -> None:
    if entries:
        print(f"\n{title}")
    for entry in entries[:limit]:
        print(f"  {entry}")
    if limit and len(entries) > limit:
        print(f"  and {len(entries) - limit} more; --all lists them.")


def _passes(settings: Settings, runs: list[Run]) -> list[str]:
    """A line for each encoder that runs a network, from the datasets that exist."""
    lines = []
    for name in settings.encoders:
        options = settings.encoder(name)
        wanted = {(r.tissue, r.length, options.part_of(r.view)) for r in runs if r.encoder == name}
        if options.group == "data" or not wanted:
            continue
        ready = [
            (
                Path(paths.DATA.format(tissue=tissue)),
                Path(paths.GENOME.format(genome=settings.tissues[tissue].genome)),
                length,
                part,
            )
            for tissue, length, part in sorted(wanted)
            if _has_length(tissue, length)
        ]
        waiting = "; more once target `datasets` has run" if len(ready) < len(wanted) else ""
        if ready:
            count = passes_to_do(options, ready, Path(settings.cache_dir).expanduser())
            lines.append(f"{name}: {count:,}{waiting}")
        else:
            lines.append(f"{name}: known once target `datasets` has run")
    return lines


def _has_length(tissue: str, length: int) -> bool:
    record = Path(paths.DATA_RECORD.format(tissue=tissue))
    return record.exists() and length in read_json(record)["lengths"]
