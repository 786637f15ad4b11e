rule fit_neural:
    input:
        dataset=paths.DATA_RECORD,
        split=paths.SPLIT,
        features=plan.features,
    output:
        predictions=f"{paths.RUN}/predictions.parquet",
        record=f"{paths.RUN}/run.json",
    log:
        paths.RUN_LOG,
    wildcard_constraints:
        model=one_of(plan.models("neural")),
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
        out=subpath(output.record, parent=True),
    shell:
        "snpbench_step fit --run {params.run} --data {params.data:q} --split {input.split:q}"
        " --features {input.features:q} --options {params.options:q}"
        " --fingerprint {params.fingerprint} --threads {threads} --out {params.out:q} 2> {log:q}"


use rule fit_neural as fit_classical with:
    wildcard_constraints:
        model=one_of(plan.models("classical")),
    group:
        needs.fit_group


use rule fit_neural as fit_baseline with:
    wildcard_constraints:
        encoder="none",
        view="none",
        model=one_of(plan.models("baseline")),
    group:
        needs.fit_group
