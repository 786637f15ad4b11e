"""The paper's figures, and ours beside them."""

import pandas as pd

from snpbench.config.models import CLASSICAL
from snpbench.report.findings import Findings, where

# Table 1 (abundance, differentiation, CPU seconds a base) and Table 2, by kind of encoder.
PROFILE = {
    "onehot": (4.0, 0.0040, 1.9978e-7),
    "dnabert2": (469.5377, 9.3144, 1.0755e-3),
    "gpn": (512.0, 1.3086, 5.8716e-3),
    "hyenadna": (128.5110, 0.5234, 6.8183e-5),
    "nt": (1277.4451, 4.6028, 1.3727e-2),
    "enformer": (9501.8922, 0.0241, 8.8423e-2),
}
INTERPRETABILITY = {
    "onehot": ("positional",),
    "dnabert2": ("semantic",),
    "gpn": ("positional", "semantic"),
    "hyenadna": ("positional", "semantic"),
    "nt": ("semantic",),
    "enformer": ("functional",),
}
PROFILE_CAVEAT = (
    "The paper's NT figure appears to count padding, its DNABERT-2 figure lower-case bases as "
    "unknown tokens, and its HyenaDNA figure two special tokens, so our abundances are lower "
    "for these three. Times come from different hardware."
)

_ROWS = {
    "Esophagus_Mucosa": {2001: 429, 20001: 519, 200001: 801},
    "Heart_Left_Ventricle": {2001: 241, 20001: 251, 200001: 433},
    "Nerve_Tibial": {2001: 456, 20001: 672, 200001: 1121},
    "CD4": {20001: 3967},
    "Monocytes": {20001: 5018},
}
_EQTL_TISSUES = list(_ROWS)[:3]
# Name, tissues, task, length, metric, and the scores under the chromosome and random splits.
_SCORES = (
    ("eQTL sign", _EQTL_TISSUES, "sign", 2001, "accuracy", (0.50, 0.54)),
    ("eQTL slope", _EQTL_TISSUES, "slope", 200001, "pcc", (-0.01, 0.38)),
    ("CD4 meQTL slope", ["CD4"], "slope", 20001, "pcc", (0.11, 0.66)),
)

ROWS_CAVEAT = (
    "The authors' eQTL slopes come from GTEx's European-ancestry all-pairs files, which are not "
    "free to download; the significant-pairs files give similar, not equal, sets. Their meQTLs "
    "were balanced by sign and sampled down, so equal counts do not mean equal rows, and the "
    "betas appear to be genotype by cell-proportion interaction terms."
)
SCORES_CAVEAT = (
    "One-hot encoding, mean of the classical models. The authors' values are approximate means "
    "over the result files in their repository (Liuzhe30/DNAMutBenchMark), not figures printed "
    "in the paper; for sign, which rows are the random split is inferred from their order. Their "
    "eQTL chromosome test sets hold 19 to about 97 rows, so differences there are mostly noise."
)


def row_counts(findings: Findings) -> pd.DataFrame:
    return pd.DataFrame(
        {"tissue": tissue, "length": length, "ours": findings.rows(tissue, length), "authors": rows}
        for tissue, by_length in _ROWS.items()
        for length, rows in by_length.items()
    ).astype({"ours": "Int64"})


def scores(findings: Findings) -> pd.DataFrame:
    rows = []
    for name, tissues, task, length, metric, values in _SCORES:
        runs = where(findings.done, task=task, length=length)
        runs = runs[runs["tissue"].isin(tissues)]
        for split, theirs in zip(("chromosome", "random"), values, strict=True):
            ours = where(runs, split=split, encoder="onehot", view="pair")
            ours = ours.loc[ours["model"].isin(CLASSICAL), metric].fillna(0)
            lookup = where(runs, split=split, model="anchor_mean")[metric].fillna(0)
            rows.append(
                {"task": name, "length": length, "metric": metric, "split": split}
                | {"ours": ours.mean(), "authors": theirs, "anchor_mean": lookup.mean()}
                | {"runs": len(ours)}
            )
    return pd.DataFrame(rows)
