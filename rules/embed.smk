rule embed:
    """One shard of a tissue's anchors. The `window` part serves both `pair` and `ref`."""
    input:
        dataset=paths.DATA_RECORD,
        genome=plan.genome,
        encoder=plan.encoder_files,
    output:
        paths.SHARD,
    log:
        "logs/embed/{tissue}/{length}/{encoder}/{part}/{shard}-of-{shards}.log",
    conda:
        plan.encoder_env
    threads: needs.embed_threads
    resources:
        **needs.embed(),
    params:
        options=plan.encoder_options,
        fingerprint=plan.features_fingerprint,
        cache=plan.cache_dir,
        data=subpath(input.dataset, parent=True),
        genome=subpath(input.genome, parent=True),
    shell:
        "snpbench_step embed --data {params.data:q} --genome {params.genome:q}"
        " --length {wildcards.length} --options {params.options:q} --part {wildcards.part}"
        " --shard {wildcards.shard} --shards {wildcards.shards} --cache-dir {params.cache:q}"
        " --threads {threads} --out {output:q} 2> {log:q}"


rule gather:
    """A small index of one view's shards, with the size that the fits' resources rest on."""
    input:
        plan.shards,
    output:
        paths.FEATURES,
    log:
        "logs/embed/{tissue}/{length}/{encoder}/{view}.log",
    localrule: True
    conda:
        "../envs/data.yaml"
    shell:
        "snpbench_step gather --shards {input:q} --view {wildcards.view} --out {output:q}"
        " 2> {log:q}"


rule profile_encoder:
    """Named by its fingerprint, so that a table of a narrowed run can hold no stale profile."""
    input:
        dataset=paths.DATA_RECORD,
        genome=plan.genome,
        encoder=plan.encoder_files,
    output:
        paths.ENCODER_PROFILE,
    log:
        "logs/profile/{tissue}/{encoder}/{fingerprint}.log",
    conda:
        plan.encoder_env
    resources:
        **needs.profile(),
    params:
        options=plan.encoder_options,
        data=subpath(input.dataset, parent=True),
        genome=subpath(input.genome, parent=True),
    shell:
        "snpbench_step profile_encoder --name {wildcards.encoder} --options {params.options:q}"
        " --data {params.data:q} --genome {params.genome:q} --threads {threads}"
        " --out {output:q} 2> {log:q}"


rule profile_table:
    input:
        targets.profiles,
    output:
        paths.PROFILE_TABLE,
    log:
        "logs/tables/encoder_profile.log",
    localrule: True
    conda:
        "../envs/data.yaml"
    params:
        others=targets.other_profiles,
        state=targets.other_profiles_state,
    shell:
        "snpbench_step profile_table --profiles {input:q} {params.others:q} --out {output:q}"
        " 2> {log:q}"
