"""A Methods paragraph written from the config, and its differences from the paper."""

from snpbench.config.settings import Settings
from snpbench.config.tissues import Filters, Tissue
from snpbench.evaluation.bootstrap import ALPHA, MIN_BLOCKS
from snpbench.report.findings import listing

_CENTRES = {
    "tss": "the gene's transcription start site",
    "cpg": "the CpG",
    "variant": "the variant",
}
_TASKS = {"sign": "the sign of the effect (scored by AUROC)", "slope": "the slope (Pearson's r)"}
_VIEWS = {
    "pair": "both alleles' windows (pair)",
    "ref": "the reference window alone (ref)",
    "diff": "the difference between the alleles around the variant (diff)",
}
_PAPER = {
    "encoders": ("onehot", "dnabert2", "gpn", "hyenadna", "nt", "enformer"),
    "views": ("pair",),
    "models": (
        *("xgboost", "lightgbm", "random_forest", "knn", "svm"),
        *("mlp", "cnn", "rnn", "transformer"),
    ),
    "splits": ("chromosome", "random"),
    "seeds": (17, 510, 1030),
}
_BY_MODEL = {
    "knn": "KNN can choose k below 100; the authors' 100 to 300 often predicted a constant.",
    "svm": "The SVM's gamma is scaled by the rows' mean squared distance, and its sign scores "
    "are calibrated on training rows.",
    "random_forest": "Forests try the square root of the features at each split, for both tasks.",
    "lightgbm": "LightGBM's smallest leaf shrinks on small training sets.",
    "rnn": "The RNN reads its input in patches, not one number a step.",
    "transformer": "The Transformer reads its input in patches, not as one token.",
}


def _filters(filters: Filters) -> str:
    phrases = {
        f"q-value at most {filters.max_qval}, where given": filters.max_qval,
        f"p-value at most {filters.max_pval}": filters.max_pval,
        f"|slope| above {filters.min_abs_slope}": filters.min_abs_slope,
        f"fine-mapping posterior at least {filters.min_pip}": filters.min_pip,
        "the lead variant of each anchor": filters.lead_per_anchor,
        "outside the excluded regions": filters.exclude_regions,
        f"share of N at most {filters.max_n_fraction}": filters.max_n_fraction is not None,
        "signs balanced on each chromosome": filters.balance_signs,
        f"sampled down to {filters.max_rows} rows": filters.max_rows,
    }
    autosomes = filters.chromosomes == Filters().chromosomes
    chromosomes = "chromosomes " + ("1-22" if autosomes else listing(filters.chromosomes))
    return "; ".join([chromosomes, *(text for text, applies in phrases.items() if applies)])


def _dataset(tissue: Tissue) -> str:
    lengths = listing(f"{length:,}" for length in tissue.lengths)
    text = (
        f"({'simulated; ' * tissue.simulated}genome {tissue.genome}; {_filters(tissue.filters)}) "
        f"were read in windows of {lengths} bp centred on {_CENTRES[tissue.anchor]}"
    )
    if len(tissue.lengths) == 1:
        return f"{text}."
    if tissue.length_sets == "matched":
        return f"{text}, with the same rows at every length."
    return f"{text}, each row at the shortest length that holds it."


def _split(settings: Settings, split: str) -> str:
    options = settings.split_options
    return {
        "chromosome_cv": "five-fold cross-validation over whole chromosomes",
        "chromosome": f"testing on chromosomes {listing(options.test_chromosomes)}",
        "grouped": "testing on about 10% of rows, with anchors closer than the window's length "
        f"plus {options.group_margin} bp kept together",
        "random": "testing on a random 10% of rows",
    }[split]


def _encoder(settings: Settings, name: str) -> str:
    options = settings.encoder(name)
    if options.untrained:
        return f"{name} (untrained weights)"
    checkpoint = options.hub_id or options.checkpoint
    return f"{name} ({checkpoint})" if checkpoint else name


def _models(settings: Settings) -> list[str]:
    by_folds: dict[int | None, list[str]] = {}
    for name in settings.models:
        if (options := settings.model(name)).group != "baseline":
            by_folds.setdefault(options.inner_folds, []).append(name)
    return [
        f"We fitted {listing(names)}, "
        + (
            f"tuning one parameter after another by {folds}-fold cross-validation without the "
            "test rows."
            if folds
            else "with Adam and early stopping on validation rows."
        )
        for folds, names in by_folds.items()
    ]


def paragraph(settings: Settings, version: str) -> str:
    by_design: dict[str, list[str]] = {}
    for name, tissue in settings.tissues.items():
        by_design.setdefault(_dataset(tissue), []).append(name)
    tasks = [text for task, text in _TASKS.items() if task in settings.axes()["task"]]
    statistics = settings.statistics
    sentences = [
        *(f"SNPs from {listing(names)} {design}" for design, names in by_design.items()),
        f"With snpbench {version}, we predicted {listing(tasks)}.",
        f"Windows were encoded by {listing(_encoder(settings, n) for n in settings.encoders)}, "
        f"and models saw {listing((_VIEWS[view] for view in settings.views), 'or')}.",
        *_models(settings),
        "The config's exclude section left some combinations out." * bool(settings.exclude),
        f"Rows were held out by {'; by '.join(_split(settings, s) for s in settings.splits)}.",
        f"Scores are means over seeds {listing(settings.seeds)}."
        if len(settings.seeds) > 1
        else f"The seed was {settings.seeds[0]}.",
        "Three baselines ran on the same rows: a constant, the training mean of the same anchor, "
        "and the training mean of the same base change.",
        f"Intervals (95%) and tests come from a studentised wild bootstrap over "
        f"{statistics.block_size:,} bp blocks of anchors ({statistics.resamples:,} resamples).",
        f"Under cross-validation, variances were multiplied by {statistics.cv_variance_factor:g} "
        "because folds share training rows." * ("chromosome_cv" in settings.splits),
        "A cell beat the baselines if it exceeded chance and each baseline at one-sided "
        f"p < {ALPHA}, max-T corrected over the cells of its task, tissue, length and split, with "
        f"at least {MIN_BLOCKS} blocks among the test rows.",
    ]
    return " ".join(filter(None, sentences))


def differences(settings: Settings) -> list[str]:
    """How this config departs from the paper."""
    found = [
        "Baselines, intervals, corrected tests and the leakage table are additions, and verdicts "
        "rest on held-out chromosomes alone."
    ]
    for axis, theirs in _PAPER.items():
        ours = getattr(settings, axis)
        changes = {
            "adds": [value for value in ours if value not in theirs],
            "leaves out": [value for value in theirs if value not in ours],
        }
        if said := [f"{verb} {listing(values)}" for verb, values in changes.items() if values]:
            found.append(f"{axis.capitalize()}: this config {'; it '.join(said)}.")
    if any(tissue.length_sets == "matched" for tissue in settings.tissues.values()):
        found.append("With length_sets: matched, all lengths share their rows.")
    models = {name: settings.model(name) for name in settings.models}
    if any(m.group == "classical" for m in models.values()) and settings.splits != ["random"]:
        found.append("Tuning folds keep linked anchors together, except under the random split.")
    undone = {
        "knn": lambda m: min(m.grid["k"]) >= 100,
        "transformer": lambda m: m.max_steps == 1,
        "random_forest": lambda m: "max_features" in m.grid,
        "lightgbm": lambda m: "min_child_samples" in m.grid,
    }
    kinds = [m.kind for m in models.values() if not undone.get(str(m.kind), lambda _: False)(m)]
    found += [text for kind, text in _BY_MODEL.items() if kind in kinds]
    running = {"max_mem_mb", "max_rows", "threads", "conda", "device"}
    changed = [
        name
        for name, options in settings.model_options.items()
        if name in models and options.model_dump(exclude_defaults=True, exclude=running)
    ]
    changed += [
        name
        for name in settings.encoders
        if settings.encoder(name).deciding().keys()
        - {"kind", "code_version", "checkpoint", "revision"}
        or settings.encoder(name).checkpoint
    ]
    if changed:
        found.append(f"The config changes the default options of {listing(changed)}.")
    return found
