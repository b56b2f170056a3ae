SERIES = {name: series_json(series) for name, series in EXPERIMENTS.items()}
for name in EXPERIMENTS:
    recipe(f"summarise/{name}", "summarise", settings=[SERIES[name], RECEIPTS[name]])


# Add missing batches to results/replicates. The batches are not the rule's output, so that
# Snakemake never deletes one. The job's name changes with its work and with the library's code,
# which is what makes it rerun.
rule simulate:
    output:
        "results/jobs/{job}.json",
    log:
        "results/logs/simulate/{job}.log",
    priority: lambda wildcards: costs.priority(JOBS[wildcards.job].seconds)
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards: JOBS[wildcards.job].memory_mb,
        runtime=lambda wildcards, attempt: attempt * costs.minutes(JOBS[wildcards.job].seconds),
    params:
        spec=lambda wildcards: JOBS[wildcards.job].spec,
    shell:
        python("simulate", "{params.spec:q} {output:q}")


# Means, paired ratios and their standard errors, beside the theory.
rule summarise:
    input:
        recipes.path("summarise/{experiment}"),
        receipts=lambda wildcards: RECEIPTS[wildcards.experiment],
        theory=tables("{experiment}", "theory"),
    output:
        tables("{experiment}", "replicates", "summary", "ratios"),
    log:
        "results/logs/summarise/{experiment}.log",
    priority: costs.FILLER
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards: costs.table_mb(EXPERIMENTS[wildcards.experiment]),
        runtime=lambda wildcards: costs.table_minutes(EXPERIMENTS[wildcards.experiment]),
    params:
        seed=config["seed"],
        series=lambda wildcards: SERIES[wildcards.experiment],
    shell:
        python("summarise", "{params.seed} {params.series:q} {input.theory:q} {output:q}")


# Fit the worked example's real data.
rule example:
    input:
        recipe("example", "example"),
    output:
        coefficients="results/example/coefficients.csv.gz",
        facts="results/example/facts.csv.gz",
    log:
        "results/logs/example.log",
    priority: costs.FIRST
    conda:
        ENVIRONMENT
    resources:
        **costs.SMALL,
    shell:
        python("example", "{output:q}")
