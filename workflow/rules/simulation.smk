rule simulate:
    """Add missing batches to results/replicates.

    The batches are not the rule's output, so that Snakemake never deletes one. The job's name
    changes with its work and with the library's code, which is what makes it rerun.
    """
    output:
        "results/jobs/{job}.json",
    log:
        "results/logs/simulate/{job}.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda wildcards: JOBS[wildcards.job].spec,
    priority: 1
    resources:
        mem_mb=lambda wildcards: JOBS[wildcards.job].memory_mb,
        runtime=lambda wildcards, attempt: attempt * (5 + int(JOBS[wildcards.job].seconds / 6)),
    shell:
        '"$PYTHON" -m workflow.scripts.simulate {params.spec:q} {output:q} 2>&1 | tee {log:q}'


rule summarise:
    """Means, paired ratios and their standard errors, beside the theory."""
    input:
        scripts("summarise", "series", "tables"),
        receipts=lambda wildcards: RECEIPTS[wildcards.experiment],
        theory=tables("{experiment}", "theory"),
    output:
        tables("{experiment}", "replicates", "summary", "ratios"),
    log:
        "results/logs/summarise/{experiment}.log",
    conda:
        ENVIRONMENT
    params:
        seed=config["seed"],
        series=series_json,
        code=SUMMARY_CODE,
    shell:
        '"$PYTHON" -m workflow.scripts.summarise {params.seed} {params.series:q} {input.theory:q} '
        "{output:q} 2>&1 | tee {log:q}"


rule example:
    """Fit the worked example's real data."""
    input:
        scripts("example", "tables"),
    output:
        coefficients="results/example/coefficients.csv.gz",
        facts="results/example/facts.csv.gz",
    log:
        "results/logs/example.log",
    conda:
        ENVIRONMENT
    params:
        code=LIBRARY_CODE,
    shell:
        '"$PYTHON" -m workflow.scripts.example {output:q} 2>&1 | tee {log:q}'
