"""The shipped configs, with a local server in place of every download."""

import gzip
import io
import re
import struct
import tarfile
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
import torch
import yaml
from safetensors.torch import load_file

from file_server import serve
from project import ROOT, Project
from snpbench.config.encoder_kinds import KINDS

CHROMOSOMES, SIZE, SITES = range(1, 23), 6000, range(1500, 5000, 700)
TISSUES = ["Esophagus_Mucosa", "Heart_Left_Ventricle", "Nerve_Tibial"]


def shipped(name, url=None):
    text = (ROOT / "config" / f"{name}.yaml").read_text()
    return yaml.safe_load(re.sub(r'"https://[^/]+', f'"{url}', text) if url else text)


def test_the_whole_paper_grid_is_planned_with_no_data_and_no_network(tmp_path):
    project = Project(tmp_path, shipped("paper"))
    rules, runs = project.scheduled()
    assert (rules["fit_classical"], rules["fit_neural"], rules["fit_baseline"]) == (3600, 2880, 360)
    assert (rules["download_file"], rules["extract_member"], rules["fetch_weights"]) == (5, 4, 5)
    assert len(runs) == 6840 and not (tmp_path / "downloads").exists()


def two_bit(sequences):
    """UCSC's .2bit layout, with no N and no masked stretches."""
    index, records = b"", b""
    start = 16 + sum(len(name) + 5 for name in sequences)
    for name, bases in sequences.items():
        index += struct.pack(f"<B{len(name)}sI", len(name), name.encode(), start + len(records))
        packed = np.array(["TCAG".index(base) for base in bases]).reshape(-1, 4) @ [64, 16, 4, 1]
        records += struct.pack("<4I", len(bases), 0, 0, 0) + bytes(packed.tolist())
    return struct.pack("<4I", 0x1A412743, 0, len(sequences), 0) + index + records


def gzipped(lines):
    return gzip.compress("".join("\t".join(map(str, line)) + "\n" for line in lines).encode())


def tar_of(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


@pytest.fixture
def stand_ins(tmp_path):
    """Simulated files in the real layouts: those to download by name, the rest put in place."""
    rng = np.random.default_rng(0)
    genome = {f"chr{c}": rng.choice(list("ACGT"), SIZE) for c in CHROMOSOMES}
    for bases in genome.values():
        for site in SITES:
            bases[site - 1 : site + 1] = ["C", "G"]

    def snps(distance):
        for c in CHROMOSOMES:
            for number, site in enumerate(SITES):
                ref = genome[f"chr{c}"][site + distance - 1]
                slope = round((-1) ** number * rng.uniform(0.3, 2), 4)
                yield c, site, site + distance, ref, "A" if ref != "A" else "T", slope

    tables = {}
    caviar = [["TISSUE", "GENE", "eQTL", "CHROM", "POS", "Probability"]]
    for tissue in TISSUES:
        lines = [["variant_id", "gene_id", "tss_distance", "maf", "pval_nominal", "slope"]]
        for distance, posterior in ((40, 0.95), (90, 0.2)):
            for c, site, pos, ref, alt, slope in snps(distance):
                gene = f"ENSG{c:05}{site:06}.1"
                lines.append([f"chr{c}_{pos}_{ref}_{alt}_b38", gene, distance, 0.2, 1e-9, slope])
                caviar.append([tissue, gene, f"{c}_{pos}", c, pos, posterior])
        folder = f"GTEx_Analysis_v8_eQTL/{tissue}.v8"
        tables[f"{folder}.signif_variant_gene_pairs.txt.gz"] = gzipped(lines)
        with_qval = [[*lines[0], "qval"], *([*line, 0.01] for line in lines[1:111])]
        tables[f"{folder}.egenes.txt.gz"] = gzipped(with_qval)

    brought = tmp_path / "resources"
    brought.mkdir()
    for cells in ("CD4T", "Mono"):
        files = dict.fromkeys(CHROMOSOMES, "SNP CpG beta se p-value n_studies effects\n")
        for c, site, pos, ref, alt, slope in snps(60):
            files[c] += f"{c}:{pos}_{ref}_{alt} cg{c:02}{site:06} {slope} 0.1 1e-20 3 +++??\n"
        for c, text in files.items():
            (brought / f"gwama_cis_random_{cells}_chr{c}_n2.out").write_text(text)
    probes = [f"cg{c:02}{s:06},{c},{s},chr{c},{s + 77}\n" for c in CHROMOSOMES for s in SITES]
    (brought / "infinium-methylationepic-v-1-0-b5-manifest-file.csv").write_text(
        "Illumina, Inc.,,,\n[Assay],,,,\nIlmnID,CHR,MAPINFO,CHR_hg38,Start_hg38\n"
        + "".join(probes)
        + "[Controls],,,,\n21630339,STAINING,Red,DNP,\n"
    )
    names = 'gene_id "G{0}"; transcript_id "NM_{0}"; gene_name "G{0}";'
    genes = [
        [f"chr{c}", "refGene", "transcript", 1000, 2000, ".", "+", ".", names.format(c)]
        for c in CHROMOSOMES
    ]
    finemapped = "GTEx_v8_finemapping_CAVIAR/CAVIAR_Results_v8_GTEx_LD_HighConfidentVariants.gz"
    return {
        "hg38.2bit": two_bit(genome),
        "hg19.2bit": two_bit(genome),
        "hg19.refGene.gtf.gz": gzipped(genes),
        "GTEx_Analysis_v8_eQTL.tar": tar_of(tables),
        "GTEx_v8_finemapping_CAVIAR.tar": tar_of({finemapped: gzipped(caviar)}),
    }


def publish(server, name, stand_ins):
    """Serve each file of a shipped config at its own path, and cut its first transfer."""
    for url in re.findall(r'"(https://\S+)"', (ROOT / "config" / f"{name}.yaml").read_text()):
        path = urlsplit(url).path
        server.files[path], server.cuts[path] = stand_ins[path.rpartition("/")[2]], 1


def publish_checkpoint(server, published, folder):
    """Serve a tiny checkpoint as the hub serves the real one, in the same file format."""
    files = {file.name: file.read_bytes() for file in folder.iterdir()}
    if published.weights_file.endswith(".bin"):
        buffer = io.BytesIO()
        torch.save(load_file(folder / "model.safetensors"), buffer)
        files[published.weights_file] = buffer.getvalue()
    for name, content in files.items():
        server.files[f"/{published.hub_id}/resolve/{published.revision}/{name}"] = content


def test_the_paper_config_runs_from_download_to_report(tmp_path, stand_ins, tiny):
    with serve({}) as server:
        publish(server, "paper", stand_ins)
        archives = list(server.files)
        project = Project(tmp_path, shipped("paper", server.url))
        for name, options in tiny.items():
            publish_checkpoint(server, KINDS[name].published, Path(options["checkpoint"]))
        project.env = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path / "hf")}
        project.run("download")
    for path in archives:
        starts = [start for asked, start in server.requests if asked == path]
        assert starts == [0, len(server.files[path]) // 2]

    # The server is gone from here on. Each slice of the grid adds to the same tables.
    project.config["encoder_options"] = {}  # one shard each
    project.run("datasets")
    assert [len(project.variants(tissue)) for tissue in TISSUES] == [110] * 3
    assert [len(project.variants(cells)) for cells in ("CD4", "Monocytes")] == [88] * 2
    eqtls = "task=sign tissue=Nerve_Tibial length=2001 split=chromosome"
    project.run("metrics", "--config", f"only={eqtls} model=svm,constant seed=17")
    project.config["model_options"]["transformer"] = {"max_epochs": 2}
    study = "tissue=Monocytes encoder=enformer,none split=random"
    project.run("--config", f"only={study} model=transformer,anchor_mean seed=17")

    counts = project.table("metrics")["status"].value_counts().to_dict()
    assert counts == {"missing": 6831, "ok": 9}
    assert len(project.table("matrix")) == 6840
    assert list((tmp_path / "results/case_study").glob("*.png"))
    assert "3,967" in (tmp_path / "results/report.html").read_text()


def test_the_quickstart_needs_nothing_but_its_downloads(tmp_path, stand_ins):
    with serve({}) as server:
        publish(server, "gtex_quickstart", stand_ins)
        project = Project(tmp_path, shipped("gtex_quickstart", server.url))
        project.run("metrics", "--config", "only=task=sign encoder=kmer view=diff model=svm")
    assert project.table("metrics").query("status == 'ok'")["n_test"].tolist() == [110, 11]
