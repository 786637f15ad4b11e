rule study_states:
    """A run's inputs and, for a network, its last hidden state, from a repeat of its fit."""
    input:
        dataset=paths.DATA_RECORD,
        split=paths.SPLIT,
        features=plan.features,
    output:
        paths.STATES,
    log:
        f"logs/case_study/states/{paths.RUN_NAME}.log",
    conda:
        plan.model_env
    threads: needs.fit_threads
    resources:
        **needs.fit(),
    params:
        run=paths.RUN_NAME,
        options=plan.model_options,
        fingerprint=plan.run_fingerprint,
        data=subpath(input.dataset, parent=True),
    shell:
        "snpbench_step states --run {params.run} --data {params.data:q} --split {input.split:q}"
        " --features {input.features:q} --options {params.options:q} --threads {threads}"
        " --out {output:q} 2> {log:q}"


rule study_base_values:
    """An encoder's values for single bases, inside and outside enhancers."""
    input:
        dataset=paths.DATA_RECORD,
        genome=plan.genome,
        encoder=plan.encoder_files,
        enhancers=plan.enhancers,
    output:
        paths.BASE_VALUES,
    log:
        "logs/case_study/bases/{tissue}/{length}/{encoder}.log",
    conda:
        plan.encoder_env
    threads: needs.embed_threads
    resources:
        **needs.embed(),
    params:
        options=plan.encoder_options,
        enhancers=plan.enhancer_options,
        fingerprint=plan.features_fingerprint,
        data=subpath(input.dataset, parent=True),
        genome=subpath(input.genome, parent=True),
    shell:
        "snpbench_step base_values --name {wildcards.encoder} --options {params.options:q}"
        " --data {params.data:q} --genome {params.genome:q} --length {wildcards.length}"
        " {params.enhancers:q} --threads {threads} --out {output:q} 2> {log:q}"


rule study_figures:
    input:
        unpack(targets.study_inputs),
        summary=rules.summary_tables.output,
    output:
        report(directory(paths.CASE_STUDY), patterns=["{name}.png"], category="Case study"),
    log:
        "logs/case_study/figures.log",
    conda:
        "../envs/report.yaml"
    resources:
        **fixed(mem_mb=4000, runtime=30),
    params:
        settings=plan.whole_config,
        fingerprint=plan.report_fingerprint,
        results=subpath(output[0], parent=True),
    shell:
        "snpbench_step case_study --settings {params.settings:q} --results {params.results:q}"
        " --states {input.states:q} --base-values {input.base_values:q} 2> {log:q}"
