"""Writes report.html, the figures and the verdicts."""

import base64
import hashlib
import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from snpbench import __version__, paths
from snpbench.config.settings import Settings
from snpbench.evaluation.bootstrap import ALPHA
from snpbench.evaluation.results import Results
from snpbench.report import methods, provenance, published, style
from snpbench.report.cell_figures import cost_plates, overview_plates
from snpbench.report.data_figures import MEASURES, data_plates, profile_plates, profile_table
from snpbench.report.findings import (
    Findings,
    count_of,
    fitted,
    where,
)
from snpbench.report.score_figures import score_plates
from snpbench.report.terminal import as_text
from snpbench.report.verdicts import COLUMNS, OUTCOMES, Verdict, verdict_on
from snpbench.storage import read_json, write_text, write_tsv

_TEMPLATES = Path(__file__).parent / "templates"


def write_report(settings: Settings, results: Path) -> None:
    """One offline page, every figure as files, and the verdicts as a table and as text."""
    findings = Findings(settings, Results(results))
    store = findings.store
    verdicts = [verdict_on(findings, problem) for problem in findings.problems]
    table = pd.DataFrame([verdict.row() for verdict in verdicts], columns=COLUMNS)
    write_tsv(store.table_path("verdicts"), table.astype({"n_cells": "Int64", "n_blocks": "Int64"}))
    write_text(store.path(paths.VERDICT), as_text(findings, verdicts))

    folder = store.path(paths.FIGURES)
    folder.mkdir(parents=True, exist_ok=True)
    makers = {
        "overview": overview_plates,
        "cost": cost_plates,
        "scores": score_plates,
        "profile": profile_plates,
        "data": data_plates,
    }
    with style.house_style():
        figures = {
            section: [_embedded(plate.save(folder), folder) for plate in make(findings)]
            for section, make in makers.items()
        }
    write_text(store.path(paths.REPORT), _render(findings, verdicts, figures))


def _embedded(words: dict[str, str], folder: Path) -> dict[str, Any]:
    png = (folder / f"{words['name']}.png").read_bytes()
    width, height = (int.from_bytes(png[start : start + 4]) for start in (16, 20))
    picture = {"png": base64.b64encode(png).decode(), "width": width, "height": height}
    return words | picture | {"folder": folder.name}


def _case_study(findings: Findings) -> dict[str, Any] | None:
    """The case study on disk, if it is of the present fit and the config's present section."""
    settings, folder = findings.settings, findings.store.path(paths.CASE_STUDY)
    if settings.case_study is None or not (folder / "case_study.json").exists():
        return None
    record = read_json(folder / "case_study.json")
    run = settings.run_of(settings.case_study)
    current = where(findings.metrics, **run._asdict())["status"].isin(["ok", "skipped"]).any()
    if not current or record.get("fingerprint") != findings.case_study_fingerprint():
        return None
    return record | {"figures": [_embedded(words, folder) for words in record["figures"]]}


def _cards(verdicts: list[Verdict]) -> list[dict[str, Any]]:
    """A card for each task and tissue, led by its most informative length."""
    groups = defaultdict(list)
    for verdict in verdicts:
        groups[verdict.problem[:2]].append(verdict)

    def rank(verdict: Verdict) -> tuple[int, float]:
        evidence = verdict.numbers.get("delta" if verdict.outcome == "winner" else "n_blocks", 0)
        return list(OUTCOMES).index(verdict.outcome), -evidence

    cards = [
        {"task": task, "tissue": tissue, "lead": min(group, key=rank), "verdicts": group}
        for (task, tissue), group in groups.items()
    ]
    return sorted(cards, key=lambda card: rank(card["lead"])[0])


def _answer(findings: Findings, verdicts: list[Verdict]) -> str:
    """The page's first sentence."""
    if len(verdicts) == 1:
        return verdicts[0].headline
    counts = Counter(verdict.outcome for verdict in verdicts)
    tested = counts["winner"] + counts["no_winner"]
    if not tested:
        return "These results cannot say which encoding is best. Each card says what to change."
    if not counts["winner"]:
        return "No encoding beats the baselines on unseen chromosomes."
    winners = [verdict.numbers for verdict in verdicts if verdict.outcome == "winner"]
    encoders = {findings.encoder_label(winner["encoder"]) for winner in winners}
    who = encoders.pop() if len(encoders) == 1 else "An encoding"
    survives = min(winner["p_adjusted"] for winner in winners) * tested < ALPHA
    doubt = "" if survives else ", but no win would survive correcting for that many tests"
    return (
        f"{who} beats the baselines on unseen chromosomes in {counts['winner']} of "
        f"{count_of(tested, 'test')}{doubt}."
    )


def _grids(findings: Findings) -> dict[str, Any]:
    """The rows of the tables that the browser sorts and filters."""
    board = findings.leaderboard
    board = board.assign(
        tissue=board["tissue"].map(findings.tissue_label),
        encoder=board["encoder"].map(findings.encoder_label),
    )
    comparisons = findings.comparisons.copy()
    leakage = findings.leakage.copy()
    for table in (comparisons, leakage):
        table["tissue"] = table["tissue"].map(findings.tissue_label)
    leakage["encoder"] = leakage["encoder"].map(findings.encoder_label)
    for side in "ab":
        named = comparisons[side].map(findings.encoder_label)
        comparisons[side] = named.where(comparisons["factor"] == "encoder", comparisons[side])
    scored = [split for split in findings.splits if len(fitted(where(board, split=split)))]
    colours = style.encoder_colours(findings.settings)
    tables = {"leaderboard": board, "comparisons": comparisons, "leakage": leakage}
    return {
        "split": scored[0] if scored else "",
        "colours": {findings.encoder_label(name): colour for name, colour in colours.items()},
        "tables": {
            name: json.loads(table.to_json(orient="split", index=False, double_precision=5))
            for name, table in tables.items()
        },
    }


def _number(value: Any, spec: str = "z.2f") -> str:
    return "\N{EN DASH}" if pd.isna(value) else format(value, spec)


def _render(findings: Findings, verdicts: list[Verdict], figures: dict[str, Any]) -> str:
    settings = findings.settings
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": _number, "count_of": count_of}
    script = "".join((_TEMPLATES / name).read_text("utf-8") for name in ("grid.js", "tables.js"))
    beside_paper = settings.report.compare_with_paper
    return environment.get_template("page.html").render(
        title=settings.report.title,
        version=__version__,
        css=(_TEMPLATES / "page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        findings=findings,
        answer=_answer(findings, verdicts),
        cards=_cards(verdicts),
        counts=Counter(verdict.outcome for verdict in verdicts),
        outcomes=OUTCOMES,
        statuses=Counter(findings.metrics["status"]),
        simulated=[name for name, tissue in settings.tissues.items() if tissue.simulated],
        measures=MEASURES,
        figures=figures,
        grids=_grids(findings),
        profile=profile_table(findings).to_dict("records"),
        case_study=_case_study(findings),
        published=published if beside_paper else None,
        ledgers=provenance.ledgers(findings),
        unscored=provenance.unscored(findings),
        encoders=provenance.encoders(findings),
        versions=provenance.versions(findings),
        config=provenance.config_text(settings),
        methods=methods.paragraph(settings, __version__),
        differences=methods.differences(settings),
    )
