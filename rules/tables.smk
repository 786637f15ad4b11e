rule matrix_table:
    output:
        f"{paths.TABLES}/matrix.tsv",
    log:
        "logs/tables/matrix.log",
    localrule: True
    conda:
        "../envs/report.yaml"
    params:
        settings=plan.whole_config,
    shell:
        "snpbench_step matrix --settings {params.settings:q} --out {output:q} 2> {log:q}"


rule metrics_table:
    """Makes the selected runs, and reads the grid's others from disk as they are."""
    input:
        targets.runs,
    output:
        f"{paths.TABLES}/metrics.tsv",
    log:
        "logs/tables/metrics.log",
    conda:
        "../envs/report.yaml"
    resources:
        **fixed(mem_mb=2000, runtime=20),
    params:
        settings=plan.whole_config,
        state=targets.grid_state,
    shell:
        "snpbench_step metrics --settings {params.settings:q} --out {output:q} 2> {log:q}"


rule summary_tables:
    input:
        metrics=rules.metrics_table.output[0],
    output:
        multiext(f"{paths.TABLES}/", "summary.tsv", "comparisons.tsv", "averages.tsv"),
    log:
        "logs/tables/summary.log",
    conda:
        "../envs/report.yaml"
    resources:
        **fixed(mem_mb=4000, runtime=60),
    params:
        settings=plan.whole_config,
        results=subpath(input.metrics, ancestor=2),
    shell:
        "snpbench_step summary --settings {params.settings:q} --results {params.results:q}"
        " 2> {log:q}"


rule leakage_table:
    input:
        metrics=rules.metrics_table.output[0],
    output:
        f"{paths.TABLES}/leakage.tsv",
    log:
        "logs/tables/leakage.log",
    conda:
        "../envs/report.yaml"
    resources:
        **fixed(mem_mb=2000, runtime=30),
    params:
        settings=plan.whole_config,
        results=subpath(input.metrics, ancestor=2),
    shell:
        "snpbench_step leakage --settings {params.settings:q} --results {params.results:q}"
        " 2> {log:q}"


rule report_page:
    input:
        tables=[*rules.summary_tables.output, *rules.leakage_table.output],
        extras=targets.report_extras,
    output:
        page=report(paths.REPORT, category="Report"),
        figures=report(directory(paths.FIGURES), patterns=["{name}.png"], category="Figures"),
        verdicts=report(f"{paths.TABLES}/verdicts.tsv", category="Report"),
        text=paths.VERDICT,
    log:
        "logs/report.log",
    conda:
        "../envs/report.yaml"
    resources:
        **fixed(mem_mb=4000, runtime=30),
    params:
        settings=plan.whole_config,
        fingerprint=plan.report_fingerprint,
        state=targets.other_extras_state,
        results=subpath(output.page, parent=True),
    shell:
        "snpbench_step report --settings {params.settings:q} --results {params.results:q}"
        " 2> {log:q}"
