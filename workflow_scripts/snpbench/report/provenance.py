"""What the results were made from, and what is missing from them."""

import json
import re
from collections import defaultdict
from typing import Any

import pandas as pd

from snpbench import paths
from snpbench.config.settings import Settings
from snpbench.evaluation.results import read_table
from snpbench.evaluation.summary import runs_in
from snpbench.report.findings import Findings, count_of, listing


def config_text(settings: Settings) -> str:
    """The config as JSON, which is also YAML. A report travels, so addresses lose their secrets."""

    def public(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: public(part) for key, part in value.items()}
        if isinstance(value, list):
            return [public(part) for part in value]
        if isinstance(value, str) and re.match("https?://", value, re.IGNORECASE):
            return re.sub(r"\?.*", "?...", re.sub(r"//[^/]*@", "//", value))
        return value

    chosen = settings.model_dump(mode="json", exclude_defaults=True)
    text = json.dumps(public(chosen), indent=2, ensure_ascii=False)
    # Keep a list of plain values on one line.
    return re.sub(r"\[\n[^\[\]{}]*\]", lambda found: re.sub(r"\n *", " ", found[0]), text)


def versions(findings: Findings) -> dict[str, str]:
    """Library versions, from every manifest and one run of each dataset, encoder and model."""
    sample = runs_in(findings.done.drop_duplicates(["tissue", "encoder", "model"]))
    seen = defaultdict(set)
    for record in [*map(findings.store.record, sample), *findings.manifests.values()]:
        for library, version in (record or {}).get("versions", {}).items():
            seen[library].add(str(version))
    return {library: ", ".join(sorted(found)) for library, found in sorted(seen.items())}


def encoders(findings: Findings) -> list[dict[str, Any]]:
    rows = []
    for name in findings.settings.encoders:
        options = findings.settings.encoder(name)
        manifests = {key: m for key, m in findings.manifests.items() if key[2] == name}
        unseen = {key[:2]: m["unseen_variants"] for key, m in manifests.items()}
        identities = {str(m["checkpoint"]) for m in manifests.values() if m["checkpoint"]}
        rows.append(
            {
                "name": name,
                "kind": options.kind,
                "source": options.hub_id or options.checkpoint or "",
                "identity": ", ".join(sorted(identities)),
                "untrained": options.untrained,
                "unseen": sum(unseen.values()),
            }
        )
    return rows


def ledgers(findings: Findings) -> list[dict[str, Any]]:
    """Each dataset's record, with the rows that it dropped."""
    rows = []
    for tissue, record in findings.datasets.items():
        dropped = findings.store.path(paths.DATA, tissue=tissue) / "dropped.tsv"
        reasons = read_table(dropped).to_dict("records") if dropped.exists() else []
        rows.append(record | {"label": findings.tissue_label(tissue), "dropped": reasons})
    return rows


def unscored(findings: Findings) -> list[dict[str, Any]]:
    """The runs that enter no statistic, grouped by status and reason."""
    runs = findings.metrics[findings.metrics["status"] != "ok"]
    return [
        {
            "status": status,
            "reason": reason,
            "runs": len(group),
            "which": _describe(findings, group),
        }
        for (status, reason), group in runs.groupby(["status", "reason"])
    ]


def _describe(findings: Findings, runs: pd.DataFrame) -> str:
    """The keys on which some runs are narrower than the grid."""
    narrowed = [
        f"{key} {listing(values) if len(values) <= 6 else count_of(len(values), 'value')}"
        for key, axis in findings.settings.axes().items()
        if len(values := runs[key].unique()) < len(axis)
    ]
    return "; ".join(narrowed) or "across the grid"
