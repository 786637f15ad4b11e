rule new_variants:
    input:
        tables=plan.new_variant_files,
        genome=plan.genome,
    output:
        variants=f"{paths.NEW_DATA}/variants.parquet",
        inputs=f"{paths.NEW_DATA}/inputs.parquet",
        record=paths.NEW_DATA_RECORD,
    log:
        "logs/predict/data/{tissue}.log",
    conda:
        "../envs/data.yaml"
    resources:
        **fixed(mem_mb=4000, runtime=60),
    params:
        settings=plan.new_variant_settings,
        dataset=plan.dataset_settings,
        fingerprint=plan.new_variant_fingerprint,
        genome=subpath(input.genome, parent=True),
        out=subpath(output.record, parent=True),
    shell:
        "snpbench_step new_variants --settings {params.settings:q} --dataset {params.dataset:q}"
        " --genome {params.genome:q} --out {params.out:q} 2> {log:q}"


use rule embed as embed_new with:
    input:
        dataset=paths.NEW_DATA_RECORD,
        genome=plan.genome,
        encoder=plan.encoder_files,
    output:
        paths.NEW_SHARD,
    log:
        "logs/predict/embed/{tissue}/{length}/{encoder}/{part}/{shard}-of-{shards}.log",


use rule gather as gather_new with:
    input:
        plan.new_shards,
    output:
        paths.NEW_FEATURES,
    log:
        "logs/predict/embed/{tissue}/{length}/{encoder}/{view}.log",


rule score_new_variants:
    """Refits a cell on all labelled rows."""
    input:
        dataset=paths.DATA_RECORD,
        features=plan.features,
        record=f"{paths.RUN}/run.json",
        new_dataset=paths.NEW_DATA_RECORD,
        new_features=paths.NEW_FEATURES,
    output:
        paths.SCORED,
    log:
        f"logs/predict/runs/{paths.RUN_NAME}.log",
    conda:
        plan.model_env
    threads: needs.fit_threads
    resources:
        **needs.fit(),
    params:
        run=paths.RUN_NAME,
        options=plan.model_options,
        split_options=plan.split_options,
        fingerprint=plan.run_fingerprint,
        data=subpath(input.dataset, parent=True),
        new_data=subpath(input.new_dataset, parent=True),
    shell:
        "snpbench_step predict --run {params.run} --data {params.data:q}"
        " --features {input.features:q} --new-data {params.new_data:q}"
        " --new-features {input.new_features:q} --options {params.options:q}"
        " --split-options {params.split_options:q} --record {input.record:q}"
        " --threads {threads} --out {output:q} 2> {log:q}"


rule predictions_table:
    """The configured cell's scores, at a path that does not depend on the cell."""
    input:
        targets.scored,
    output:
        paths.PREDICTIONS,
    log:
        "logs/predict/table.log",
    localrule: True
    conda:
        "../envs/data.yaml"
    shell:
        "snpbench_step copy --source {input:q} --out {output:q} 2> {log:q}"
