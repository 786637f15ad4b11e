# These run where Snakemake runs: compute nodes often have no network.


rule download_file:
    output:
        f"{paths.DOWNLOADS}/{{key}}/{{name,[^/]+}}",
    log:
        "logs/download/{key}/{name}.log",
    localrule: True
    conda:
        "../envs/data.yaml"
    params:
        url=downloads.url,
        sha256=downloads.sha256,
    shell:
        "snpbench_step download --url {params.url:q} --sha256 {params.sha256:q} --out {output:q}"
        " 2>&1 | tee {log:q}"


rule extract_member:
    input:
        downloads.archive,
    output:
        f"{paths.DOWNLOADS}/{{key}}/{{member,[0-9a-f]+}}/{{name,[^/]+}}",
    log:
        "logs/download/{key}/{member}/{name}.log",
    localrule: True
    conda:
        "../envs/data.yaml"
    params:
        member=downloads.member,
    shell:
        "snpbench_step extract --archive {input:q} --member {params.member:q} --out {output:q}"
        " 2> {log:q}"


rule fetch_weights:
    output:
        f"{paths.DOWNLOADS}/weights/{{marker}}.json",
    log:
        "logs/download/weights/{marker}.log",
    localrule: True
    conda:
        "../envs/data.yaml"
    params:
        options=downloads.encoder,
    shell:
        "snpbench_step fetch_weights --options {params.options:q} 2>&1 | tee {log:q}"


rule missing_file:
    """Always fails, saying which file the user must bring."""
    output:
        paths.MISSING,
    log:
        "logs/download/missing/{key}.log",
    retries: 0
    localrule: True
    conda:
        "../envs/data.yaml"
    params:
        message=downloads.missing,
    shell:
        "snpbench_step missing_file --message={params.message:q} 2> {log:q}"
