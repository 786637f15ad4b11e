"""`snpbench check`: what the workflow will make of a config's data, before anything is queued."""

import json
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from snpbench import paths
from snpbench.config.settings import Settings
from snpbench.config.sources import sources_in
from snpbench.data.dataset import Built, build_dataset
from snpbench.data.files import existing_files, single_file
from snpbench.data.genome import Genome, is_quick_to_prepare, prepare_genome
from snpbench.data.new_variants import write_new_variants
from snpbench.data.rows import KEY, rows_at
from snpbench.data.simulate import write_demo
from snpbench.data.splits import assign
from snpbench.errors import UserError
from snpbench.storage import read_parquet


def check(settings: Settings) -> int:
    """Print what was understood of each tissue. Returns 1 if the workflow would stop."""
    problems = 0
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        settings = _with_simulated_files(settings, scratch / "simulated")
        sections = {
            f"{name} (simulated)" if tissue.simulated else name: _tissue(name, settings, scratch)
            for name, tissue in settings.tissues.items()
        }
        if settings.predict:
            sections["predict"] = _new_variants(settings, scratch)
        if settings.case_study:
            sections["case_study"] = _annotation(settings)
        for title, lines in sections.items():
            print(title, flush=True)
            try:
                for line in lines:
                    line = line.replace(str(scratch / "simulated"), paths.SIMULATED)
                    print(textwrap.indent(line, "  "), flush=True)
            except UserError as error:
                print(textwrap.indent(f"Error: {error}", "  "))
                problems += 1
            print()
    print(
        f"{problems} of {len(sections)} need fixing." if problems else "The data are ready to run."
    )
    return int(problems > 0)


def _with_simulated_files(settings: Settings, folder: Path) -> Settings:
    """The demo's files do not exist before its first run, so they are simulated here."""
    text, prefix = settings.model_dump_json(exclude_unset=True), f'"{paths.SIMULATED}/'
    if prefix not in text:
        return settings
    write_demo(folder)
    return Settings.model_validate_json(text.replace(prefix, json.dumps(f"{folder}/")[:-1]))


def _genome_folder(name: str, settings: Settings, scratch: Path) -> Path:
    """The workflow's own index of a genome if that is current, else a temporary one."""
    source = settings.genomes[name]
    path = single_file(source, f"genomes.{name}")
    for folder in (Path(paths.GENOME.format(genome=name)), scratch / "genomes" / name):
        if Genome.is_prepared(folder, path):
            return folder
    if not is_quick_to_prepare(path):
        print(f"  Indexing {path}, which can take minutes. A .2bit or an indexed FASTA needs none.")
    prepare_genome(source, name, folder)
    return folder


def _tissue(name: str, settings: Settings, scratch: Path) -> Iterator[str]:
    dataset = settings.tissues[name].dataset
    files = existing_files(dataset.table, f"tissues.{name}.table")
    yield f"table    {files[0]}" + (f" and {len(files) - 1} more" if files[1:] else "")
    built = build_dataset(name, dataset, Genome(_genome_folder(dataset.genome, settings, scratch)))
    record = built.record
    yield f"format   {record['format']} ({record['container']})"
    columns = ", ".join(f"{ours}={theirs}" for ours, theirs in record["columns"].items())
    yield textwrap.fill(columns, 96, initial_indent="columns  ", subsequent_indent=" " * 9)
    origin = f"from `anchors` ({record['anchors_format']})" if dataset.anchors else "from the table"
    yield f"anchor   {dataset.anchor}" + ("" if dataset.anchor == "variant" else f", {origin}")
    read, kept = record["rows_read"], record["rows_kept"]
    yield f"rows     {read:,} read, {kept:,} kept, {read - kept:,} dropped"
    yield from built.ledger.lines()
    yield f"swaps    {record['swapped']:,} kept rows had the genome's base as ALT: slopes negated"
    yield ""
    yield from _splits(built, settings)


def _splits(built: Built, settings: Settings) -> Iterator[str]:
    """Rows and class balance on each side of each split, for the first seed."""
    seed, lines, warnings = settings.seeds[0], [], []
    for length in built.record["lengths"]:
        rows = rows_at(built.variants, length, built.record["length_sets"])
        for split in settings.splits:
            roles = assign(rows, length, split, seed, settings.split_options).merge(rows, on=KEY)
            line = {"length": f"{length:,}", "split": split, "all": _balance(rows["slope"])}
            for role in ("train", "validation", "test"):
                folds = [f.loc[f["role"] == role, "slope"] for _, f in roles.groupby("fold")]
                line[role] = _balance(*folds)
                if role != "validation" and not any(map(len, folds)):
                    warnings.append(
                        f"{length:,} bp, {split}: no {role} rows; its runs are skipped."
                    )
                    break
            lines.append(line)
    yield f"Rows, and the share of positive slopes (seed {seed}; a range covers the folds):"
    yield pd.DataFrame(lines).fillna("0").to_string(index=False)
    yield from (f"Warning: {warning}" for warning in warnings)


def _balance(*folds: pd.Series) -> str:
    sizes = sorted({len(slopes) for slopes in folds} or {0})
    if not sizes[-1]:
        return "0"
    size = f"{sizes[0]:,}-{sizes[-1]:,}" if sizes[1:] else f"{sizes[0]:,}"
    return f"{size} ({(pd.concat(folds) > 0).mean():.0%})"


def _new_variants(settings: Settings, scratch: Path) -> Iterator[str]:
    assert settings.predict
    dataset = settings.tissues[settings.predict.tissue].dataset
    genome = _genome_folder(dataset.genome, settings, scratch)
    write_new_variants(settings.predict, dataset, genome, scratch / "predict")
    reasons = read_parquet(scratch / "predict" / "inputs.parquet")["reason"]
    yield f"rows     {len(reasons):,} read, {reasons.isna().sum():,} can be scored"
    yield from (f"{count:>11,}  {reason}" for reason, count in reasons.value_counts().items())


def _annotation(settings: Settings) -> Iterator[str]:
    files = existing_files(sources_in(settings.case_study), "case_study")
    yield f"found    {', '.join(map(str, files)) or 'no annotation is configured'}"
