rule simulate:
    """The demo's genome, QTLs and annotation."""
    output:
        multiext(
            f"{paths.SIMULATED}/",
            "genome.fa.gz",
            "motif.tsv",
            "linked.tsv",
            "genes.bed",
            "states.bed",
            "gene_sets.gmt",
            "new_variants.vcf",
        ),
    log:
        "logs/simulate.log",
    conda:
        "../envs/data.yaml"
    resources:
        **fixed(mem_mb=2000, runtime=10),
    params:
        version=STAGE_VERSIONS["simulate"],
        out=subpath(output[0], parent=True),
    shell:
        "snpbench_step simulate --out {params.out:q} 2> {log:q}"


rule genome:
    input:
        plan.genome_files,
    output:
        paths.GENOME_RECORD,
    log:
        "logs/genomes/{genome}.log",
    conda:
        "../envs/data.yaml"
    resources:
        **fixed(mem_mb=2000, runtime=60),
    params:
        source=plan.genome_source,
        fingerprint=plan.genome_fingerprint,
        out=subpath(output[0], parent=True),
    shell:
        "snpbench_step genome --source {params.source:q} --name {wildcards.genome}"
        " --out {params.out:q} 2> {log:q}"


rule dataset:
    input:
        tables=plan.tables,
        genome=plan.genome,
    output:
        variants=f"{paths.DATA}/variants.parquet",
        dropped=f"{paths.DATA}/dropped.tsv",
        record=paths.DATA_RECORD,
    log:
        "logs/data/{tissue}.log",
    conda:
        "../envs/data.yaml"
    resources:
        **fixed(mem_mb=4000, runtime=60),
    params:
        settings=plan.dataset_settings,
        fingerprint=plan.dataset_fingerprint,
        genome=subpath(input.genome, parent=True),
        out=subpath(output.record, parent=True),
    shell:
        "snpbench_step dataset --tissue {wildcards.tissue} --settings {params.settings:q}"
        " --genome {params.genome:q} --out {params.out:q} 2> {log:q}"


rule split:
    input:
        dataset=paths.DATA_RECORD,
    output:
        paths.SPLIT,
    log:
        "logs/splits/{tissue}/{length}/{split}/{seed}.log",
    conda:
        "../envs/data.yaml"
    resources:
        **fixed(mem_mb=1500, runtime=10),
    params:
        options=plan.split_options,
        fingerprint=plan.split_fingerprint,
        data=subpath(input.dataset, parent=True),
    shell:
        "snpbench_step split --data {params.data:q} --length {wildcards.length}"
        " --split {wildcards.split} --seed {wildcards.seed} --options {params.options:q}"
        " --out {output:q} 2> {log:q}"
