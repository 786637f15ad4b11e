"""Filtering a SIMULATED all-pairs table, against pyarrow merely reading it.

    python benchmarks/read_all_pairs.py [--rows 13000000] [--threads 1] [--folder DIR]

Each measurement is a fresh process. Imports are outside the clock and inside the peak memory.
"""

import argparse
import gzip
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from snpbench.config.sources import Source
from snpbench.config.tissues import Dataset
from snpbench.data.dataset import write_dataset
from snpbench.data.genome import prepare_genome

GENOME_LENGTH = 40_000_000
SNP_SPACING = 300
CIS_WINDOW = 1_000_000
FILES = ("pairs.txt", "pairs.txt.gz", "pairs.parquet")
FILTERS = {
    "max_pval": {"filters": {"max_pval": 1e-5}},
    "finemapping": {"filters": {"min_pip": 0.9}, "finemapping": "caviar.txt"},
}


def simulate(folder: Path, rows: int) -> None:
    """One chromosome in GTEx's all-pairs layout, with a few true QTLs near each gene."""
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=GENOME_LENGTH, dtype=np.uint8)
    bases = np.frombuffer(b"ACGT", dtype="S1")
    (folder / "genome.fa").write_bytes(b">chr1\n" + bases[codes].tobytes() + b"\n")
    prepare_genome(Source(path=str(folder / "genome.fa")), "simulated", folder / "genome")

    pos = np.arange(1, GENOME_LENGTH, SNP_SPACING)
    alleles = (bases[(codes[pos - 1] + step) % 4].astype(str) for step in (0, 1))
    ids = pc.binary_join_element_wise("chr1", pos.astype(str), *alleles, "b38", "_")
    per_gene = 2 * CIS_WINDOW // SNP_SPACING
    genes, caviar = [], ["TISSUE\tGENE\teQTL\tCHROM\tPOS\tProbability\n"]
    for number, first in enumerate(
        np.sort(rng.integers(len(pos) - per_gene, size=rows // per_gene))
    ):
        gene, near = f"ENSG{number:011}.1", pos[first : first + per_gene]
        pval, maf = rng.random(per_gene), rng.uniform(0.01, 0.5, per_gene)
        causal = per_gene // 2 + rng.choice(np.arange(-300, 300), 2, replace=False)
        pval[causal] = 1e-9
        caviar += [f"bench\t{gene}\t1_{at}\t1\t{at}\t0.95\n" for at in near[causal]]
        columns = {
            "gene_id": pa.repeat(gene, per_gene),
            "variant_id": ids[first : first + per_gene],
            "tss_distance": near - near[per_gene // 2],
            "ma_samples": (maf * 900).astype(int),
            "ma_count": (maf * 1000).astype(int),
            "maf": maf.round(6),
            "pval_nominal": pval.round(9),
            "slope": rng.normal(0, 0.1, per_gene).round(7),
            "slope_se": rng.uniform(0.02, 0.2, per_gene).round(7),
        }
        genes.append(pa.table(columns))
    table = pa.concat_tables(genes)
    (folder / "caviar.txt").write_text("".join(caviar))
    pyarrow.parquet.write_table(table, folder / "pairs.parquet")
    options = pyarrow.csv.WriteOptions(delimiter="\t", quoting_style="none")
    pyarrow.csv.write_csv(table, folder / "pairs.txt", options)
    with (
        (folder / "pairs.txt").open("rb") as plain,
        gzip.open(folder / FILES[1], "wb", 1) as packed,
    ):
        shutil.copyfileobj(plain, packed)


def measure(file: str, task: str, threads: int) -> None:
    """Run one task in the current folder, and print its cost as JSON."""
    pa.set_cpu_count(threads)
    wall, cpu = time.perf_counter(), time.process_time()
    if task != "pyarrow":
        settings = Dataset(table=file, genome="simulated", lengths=[200001], **FILTERS[task])
        write_dataset("bench", settings, Path("genome"), Path("out"))
        rows = json.loads(Path("out/dataset.json").read_text())["rows_kept"]
    elif file.endswith(".parquet"):
        rows = len(pyarrow.parquet.read_table(file))
    else:
        rows = len(
            pyarrow.csv.read_csv(file, parse_options=pyarrow.csv.ParseOptions(delimiter="\t"))
        )
    cost = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu, "rows": rows}
    # Not ru_maxrss, which a child inherits from its parent.
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    print(json.dumps(cost | {"mb": int(peak[1]) / 1024}))


def compare(folder: Path, file: str, threads: int) -> None:
    costs = {}
    for task in ("pyarrow", *FILTERS):
        command = [sys.executable, Path(__file__).resolve(), "--threads", str(threads)]
        output = subprocess.check_output([*command, "--measure", file, task], cwd=folder)
        cost = costs[task] = json.loads(output)
        wall, cpu = (cost[clock] / costs["pyarrow"][clock] for clock in ("wall", "cpu"))
        print(
            f"{file:14} {task:12} {cost['rows']:>11,} rows  {cost['mb']:5.0f} MB  "
            f"wall {cost['wall']:5.1f} s ({wall:.2f}x)  CPU {cost['cpu']:5.1f} s ({cpu:.2f}x)",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=13_000_000)
    parser.add_argument("--threads", type=int, default=1, help="for pyarrow, on both sides")
    parser.add_argument("--folder", type=Path, help="keep the simulated tables here, for reuse")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.measure:
        measure(*args.measure, args.threads)
        return
    with tempfile.TemporaryDirectory() as scratch:
        for rows in (args.rows // 10, args.rows):
            folder = (args.folder or Path(scratch)).resolve() / str(rows)
            if not (folder / FILES[1]).exists():
                folder.mkdir(parents=True, exist_ok=True)
                simulate(folder, rows)
            print(f"Simulated table of about {rows:,} rows, {args.threads} thread(s)")
            for file in FILES:
                compare(folder, file, args.threads)


if __name__ == "__main__":
    main()
