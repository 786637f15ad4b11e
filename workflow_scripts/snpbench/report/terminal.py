"""The result table and the verdicts as plain text."""

import textwrap

import pandas as pd

from snpbench.report.findings import Findings, count_of, listing
from snpbench.report.verdicts import OUTCOMES, Verdict

_HEADER = ("tissue", "task", "bp", "top cell", "unseen chr.", "baseline", "random", "verdict")
_MOST_PARAGRAPHS = 4


def _line(findings: Findings, verdict: Verdict) -> tuple[str, ...]:
    task, tissue, length = verdict.problem
    got = verdict.numbers
    score, baseline, random = (
        "-" if pd.isna(got.get(key)) else f"{got[key]:z.2f}"
        for key in ("estimate", "baseline", "random_best")
    )
    cell = "-"
    if "estimate" in got:
        cell = f"{findings.encoder_label(got['encoder'])} {got['view']} {got['model']}"
        score = f"{verdict.problem.metric.upper()} {score}"
    name, outcome = findings.tissue_label(tissue), OUTCOMES[verdict.outcome].lower()
    return name, task, f"{length:,}", cell, score, baseline, random, outcome


def _unscored(findings: Findings) -> str:
    counts = findings.metrics["status"].value_counts().drop("ok", errors="ignore")
    if counts.empty:
        return ""
    said = listing(f"{number:,} {status}" for status, number in counts.items())
    return f"Of {count_of(len(findings.metrics), 'run')}: {said}. tables/metrics.tsv says why."


def as_text(findings: Findings, verdicts: list[Verdict]) -> str:
    lines = [_line(findings, verdict) for verdict in verdicts]
    widths = [max(map(len, column)) for column in zip(_HEADER, *lines, strict=True)]
    table = "\n".join(
        "  ".join(map(str.ljust, line, widths)).rstrip() for line in (_HEADER, *lines)
    )
    stamp = findings.stamp(findings.metrics)
    parts = [stamp and f"{stamp}.", table, _unscored(findings)]
    if len(verdicts) <= _MOST_PARAGRAPHS:
        for (name, task, length, *_), verdict in zip(lines, verdicts, strict=True):
            said = f"{name}, {task}, {length} bp: {' '.join(verdict.sentences)}"
            parts.append(textwrap.fill(said, 100, subsequent_indent="  "))
    return "\n\n".join(filter(None, parts)) + "\n"
