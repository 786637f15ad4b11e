import pytest

from project import SMALL_GRIDS


@pytest.fixture(scope="session")
def real(shared):
    """Builds a config of real QTL sets: `real("cd4", models=[...])`."""
    data = shared / "data"
    genomes = {
        "hg38": str(data / "genome/hg38.sparse.fa.gz"),
        "hg19": str(data / "genome/hg19.sparse.fa.gz"),
        "packed": str(data / "genome/dsqtl.packed.fa.gz"),
    }
    sets = {
        "pooled": ("qtl/eqtl_gtex_pooled.hg38.tsv.gz", "hg38", "tss", ["sign", "slope"], [2001]),
        "cd4": ("qtl/meqtl_cd4.hg19.tsv.gz", "hg19", "cpg", ["slope"], [20001]),
        "dsqtl": ("qtl/dsqtl_lcl.packed.tsv.gz", "packed", "variant", ["sign"], [99]),
    }
    for name in ("Esophagus_Mucosa", "Heart_Left_Ventricle", "Nerve_Tibial"):
        table = f"gtex_v8/{name}.v8.egenes.txt.gz"
        sets[name] = (table, "hg38", "tss", ["sign", "slope"], [2001, 20001, 200001])

    def config(*names, **changes):
        keys = ("table", "genome", "anchor", "tasks", "lengths")
        return {
            "genomes": genomes,
            "tissues": {
                name: dict(zip(keys, (str(data / sets[name][0]), *sets[name][1:]), strict=True))
                for name in names
            },
            "encoders": ["kmer"],
            "views": ["diff"],
            "models": ["knn"],
            "splits": ["random"],
            "seeds": [17],
            "model_options": SMALL_GRIDS,
            **changes,
        }

    return config


@pytest.fixture(scope="session")
def tiny(shared):
    """encoder_options for the five pretrained encoders, on tiny untrained checkpoints."""
    folders = {name: name for name in ("dnabert2", "gpn", "hyenadna", "enformer")} | {"nt": "nt_v1"}
    return {
        name: {"checkpoint": str(shared / "checkpoints/tiny" / folder)}
        for name, folder in folders.items()
    }
