"""Says in plain words what beats the baselines, and how far to believe it."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from snpbench.config.runs import NO_ENCODER
from snpbench.evaluation.bootstrap import ALPHA, MIN_BLOCKS
from snpbench.evaluation.family import NO_BASELINES, RARE_CLASS
from snpbench.evaluation.metrics import CHANCE
from snpbench.report.findings import (
    ANCHOR_WORDS,
    HELD_OUT_SPLITS,
    Findings,
    Problem,
    count_of,
    fitted,
    listing,
    p_text,
    top,
    where,
)

# From the most informative to the least.
OUTCOMES = {
    "winner": "Beats the baselines",
    "no_winner": "No winner",
    "too_small": "Too small to tell",
    "no_chromosome_split": "Not tested on unseen chromosomes",
    "incomplete": "Not scored",
}
COLUMNS = [
    *("task", "tissue", "length", "split", "verdict", "encoder", "view", "model", "metric"),
    *("estimate", "ci_low", "ci_high", "baseline", "delta", "p_adjusted", "n_cells", "n_blocks"),
    *("random_best", "random_anchor_mean", "anchor_in_training", "locus_share"),
    *("simulated", "untrained", "text"),
]

# A gain of this size would matter, so a test that cannot exclude it has said little.
_USEFUL_GAIN = {"auroc": 0.1, "pcc": 0.2}


@dataclass
class Verdict:
    problem: Problem
    outcome: str = "incomplete"
    headline: str = ""
    details: list[str] = field(default_factory=list)
    locus: str = ""
    """How much of the random split's score the locus alone explains."""
    numbers: dict[str, Any] = field(default_factory=dict)

    @property
    def sentences(self) -> list[str]:
        return [text for text in (self.headline, *self.details, self.locus) if text]

    def row(self) -> dict[str, Any]:
        said = {"verdict": self.outcome, "text": " ".join(self.sentences)}
        return self.numbers | self.problem._asdict() | said


def score_text(cell: pd.Series) -> str:
    score = f"{cell['metric'].upper()} {cell['estimate']:z.2f}"
    if pd.isna(cell["ci_low"]):
        return score
    return f"{score} (95% interval {cell['ci_low']:z.2f} to {cell['ci_high']:z.2f})"


def _bar_text(cell: pd.Series) -> str:
    name = cell["baseline_name"]
    rival = "chance" if name == "chance" else f"the best baseline, {name}"
    return f"{cell['baseline']:z.2f} for {rival}"


def verdict_on(findings: Findings, problem: Problem) -> Verdict:
    verdict = Verdict(problem)
    verdict.numbers["simulated"] = findings.settings.tissues[problem.tissue].simulated
    held_out = [split for split in findings.splits if split in HELD_OUT_SPLITS]
    runs = where(findings.metrics, **problem._asdict())
    runs = runs[runs["split"].isin(held_out)]
    split = findings.first_scored_split(problem)
    if not held_out:
        verdict.outcome = "no_chromosome_split"
        verdict.headline = "No verdict: no split holds out whole chromosomes."
        verdict.details.append("Add chromosome_cv to splits.")
    elif split is None or split not in held_out:
        _unscored(verdict, fitted(runs))
    else:
        _judged(verdict, findings, split)
        # A more trustworthy split takes over once it has run.
        runs = fitted(runs[runs["split"].isin(held_out[: held_out.index(split) + 1])])
        if unfinished := runs["status"].isin(["missing", "stale"]).sum():
            verdict.details.append(
                f"Provisional: this leaves out {count_of(unfinished, 'missing or stale run')}."
            )
        if skipped := len(where(runs, status="skipped")):
            verdict.details.append(f"It says nothing of {count_of(skipped, 'skipped run')}.")
    _explain_random_split(verdict, findings)
    return verdict


def _unscored(verdict: Verdict, runs: pd.DataFrame) -> None:
    if runs.empty:
        verdict.headline = "No verdict: exclude leaves no model to test on unseen chromosomes."
    elif runs["status"].isin(["missing", "stale"]).any():
        verdict.headline = "No verdict yet: the runs on unseen chromosomes are missing or stale."
        verdict.details.append("Run the workflow without only= and existing_only=.")
    else:
        verdict.headline = "No verdict: no model could be scored on unseen chromosomes."
        reasons = where(runs, status="skipped")["reason"].mode()
        reason = reasons.iloc[0].rstrip(".") if len(reasons) else "the test rows are all alike"
        verdict.details.append(f"The commonest reason: {reason}.")
        if "chromosome_cv" not in set(runs["split"]):
            verdict.details.append("Add chromosome_cv to splits: it tests every row.")


def _judged(verdict: Verdict, findings: Findings, split: str) -> None:
    cells = fitted(findings.cells(verdict.problem, split))
    tested = cells.dropna(subset="p_adjusted")
    winners = tested[tested["beats_baseline"]]
    best = top(next(table for table in (winners, tested, cells) if len(table)))
    verdict.numbers |= {**best, "n_cells": len(tested)}
    if len(winners):
        _winner(verdict, findings, best, winners)
    elif len(tested):
        _no_winner(verdict, findings, best)
    elif NO_BASELINES in best["note"]:
        verdict.headline = "No verdict yet: the baselines are missing or stale."
        verdict.details.append("Run the workflow with only=encoder=none to add them.")
    else:
        _too_small(verdict, findings, best)


def _winner(verdict: Verdict, findings: Findings, best: pd.Series, winners: pd.DataFrame) -> None:
    tried = verdict.numbers["n_cells"]
    verdict.outcome = "winner"
    verdict.headline = f"{findings.cell_label(best)} beats the baselines on unseen chromosomes."
    details = verdict.details
    details.append(
        f"It reaches {score_text(best)} against {_bar_text(best)}: a gain of "
        f"{best['delta']:.2f} ({p_text(best['p_adjusted'])}, corrected for "
        f"{count_of(tried, 'cell')} tried)."
    )
    board = fitted(where(findings.leaderboard, **verdict.problem._asdict(), split=best["split"]))
    board = board.dropna(subset="p_adjusted")
    close = board[board["may_be_best"]]
    if len(winners) > 1:
        details.append(f"In all, {len(winners)} of the {tried} cells beat the baselines.")
    rivals = [name for name in board["encoder"].unique() if name != best["encoder"]]
    if level := [name for name in rivals if name in set(close["encoder"])]:
        names = listing(map(findings.encoder_label, level), "or")
        details.append(f"It is not clearly better than the best cell of {names}.")
    elif rivals and best["estimate"] == board["estimate"].max():  # may_be_best is about the top
        details.append("It is clearly better than every tested cell of the other encoders.")
    priced = [label for label, cell in close.iterrows() if findings.cost_is_known(cell)]
    if len(choices := where(close.loc[priced], beats_baseline=True)):
        cheapest = choices.loc[choices["seconds"].idxmin()]
        if cheapest["seconds"] < board.loc[best.name, "seconds"] / 2:
            details.append(
                f"{findings.cell_label(cheapest)} is not clearly worse "
                f"({cheapest['estimate']:.2f}) at under half the cost."
            )
    details += _cautions(verdict.problem, findings, best, close)


def _cautions(
    problem: Problem, findings: Findings, best: pd.Series, close: pd.DataFrame
) -> list[str]:
    tissue = findings.settings.tissues[problem.tissue]
    lengths = len(set(tissue.lengths))
    too_good = (
        (problem.task, tissue.anchor, tissue.simulated) == ("sign", "tss", False)
        and findings.settings.encoder(best["encoder"]).group != "enformer"
        and best["ci_low"] > 0.65
    )
    cautions = []
    if best["p_adjusted"] * lengths >= ALPHA:
        cautions.append(
            f"This is one of {lengths} lengths tried, and would not survive correcting for those."
        )
    if best["untrained"]:
        cautions.append("Its weights are untrained, so this says nothing of the pretrained model.")
    if len(where(close, view="ref", beats_baseline=True)):
        cautions.append("The ref view, which never sees the ALT allele, does about as well.")
    if too_good:
        cautions.append(
            "This is far above what sequence alone usually gives for the sign of an eQTL: look "
            "for a leak before trusting it."
        )
    return cautions


def _no_winner(verdict: Verdict, findings: Findings, best: pd.Series) -> None:
    verdict.outcome = "no_winner"
    verdict.headline = "Nothing beats the baselines on unseen chromosomes."
    tried = verdict.numbers["n_cells"]
    which = f"The highest of {tried} cells" if tried > 1 else "The one cell tried"
    verdict.details.append(
        f"{which}, {findings.cell_label(best)}, reaches {score_text(best)} against "
        f"{_bar_text(best)} (corrected {p_text(best['p_adjusted'])})."
    )
    if best["delta_high"] > _USEFUL_GAIN[best["metric"]]:
        verdict.details.append(
            f"With {count_of(best['n_blocks'], 'block')} of anchors, a real gain of up to "
            f"{best['delta_high']:.2f} cannot be ruled out. To narrow that, "
            f"{_remedy(findings, best)}."
        )


def _too_small(verdict: Verdict, findings: Findings, best: pd.Series) -> None:
    verdict.outcome = "too_small"
    verdict.headline = "The test set is too small to tell."
    if RARE_CLASS in best["note"]:
        cause = f"Among its {count_of(best['n_test'], 'row')}, {RARE_CLASS}."
    else:
        size = findings.settings.statistics.block_size
        cause = (
            f"It has {count_of(best['n_test'], 'row')} in {count_of(best['n_blocks'], 'block')} "
            f"of {size:,} bp, and a verdict needs {MIN_BLOCKS} blocks."
        )
    verdict.details += [cause, f"To get one, {_remedy(findings, best)}."]


def _remedy(findings: Findings, cell: pd.Series) -> str:
    if "chromosome_cv" not in findings.splits:
        return "add chromosome_cv to splits, which tests every row"
    if cell["split"] != "chromosome_cv":
        return "get scores under chromosome_cv, which tests every row"
    if len(findings.settings.tissues[cell["tissue"]].lengths) > 1:
        return "loosen the filters, or configure only the longest length, which pools the rows"
    return "add QTLs at more loci, by looser filters or a longer window"


def _explain_random_split(verdict: Verdict, findings: Findings) -> None:
    _, tissue, length = problem = verdict.problem
    cells = findings.cells(problem, "random")
    lookups = where(cells, model="anchor_mean")
    leaks = where(findings.leakage, tissue=tissue, length=length, split="random")
    leaks = where(leaks, encoder=NO_ENCODER)
    if lookups.empty or leaks.empty or fitted(cells).empty:
        return
    best, lookup, shared = top(fitted(cells)), top(lookups), leaks["anchor_in_training"].iloc[0]
    anchor = ANCHOR_WORDS[findings.settings.tissues[tissue].anchor]
    chance, metric = CHANCE[problem.metric], problem.metric.upper()
    verdict.numbers |= {"random_best": best["estimate"], "anchor_in_training": shared}
    verdict.numbers["random_anchor_mean"] = lookup["estimate"]
    opening = f"On the random split the best cell scores {metric} {best['estimate']:z.2f}"
    evidence = (
        f"{shared:.0%} of test rows share their {anchor} with a training row, and that "
        f"{anchor}'s training mean, with no DNA at all, scores {lookup['estimate']:z.2f}"
    )
    if best["estimate"] <= chance:
        verdict.locus = f"{opening}, which is no better than chance."
    elif shared == 0:
        verdict.numbers["locus_share"] = 0.0
        overlap = leaks["window_in_training"].iloc[0]
        caveat = f", though {overlap:.0%} overlap a training window" if overlap >= 0.01 else ""
        verdict.locus = (
            f"{opening}. No test row shares its {anchor} with a training row{caveat}, so looking "
            "up the locus explains none of that."
        )
    elif lookup["ci_low"] > chance:
        gain = lookup["estimate"] - chance
        share = verdict.numbers["locus_share"] = gain / max(best["estimate"] - chance, gain)
        amount = "all" if share > 0.995 else f"{share:.0%}"
        # Only a test on unseen chromosomes can tell the locus from what else was learnt.
        verb = "explain" if verdict.outcome == "no_winner" else "could explain"
        verdict.locus = f"{opening}, and shared {anchor}s {verb} {amount} of that: {evidence}."
    else:
        unsure = pd.isna(lookup["ci_low"])
        doubt = "on too few blocks to judge" if unsure else "which may be chance"
        verdict.locus = f"{opening}. There {evidence}, {doubt}."
