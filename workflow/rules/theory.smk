THEORY_SPECS = {name: theory_json(series) for name, series in EXPERIMENTS.items()}
for name, series in EXPERIMENTS.items():
    own_losses = [own_fingerprint(one.method) for one in series]
    recipe(f"predict/{name}", "predict", settings=[THEORY_SPECS[name], own_losses])
for name in ("closed_forms", "limits"):
    recipe(f"theory/{name}", name)


# Solve the general system for each series of an experiment.
rule predict:
    input:
        recipes.path("predict/{experiment}"),
    output:
        tables("{experiment}", "theory", "curves"),
    log:
        "results/logs/predict/{experiment}.log",
    priority: costs.FIRST
    conda:
        ENVIRONMENT
    resources:
        mem_mb=costs.SCRIPT_MB,
        runtime=lambda wildcards, attempt: attempt * (10 + len(EXPERIMENTS[wildcards.experiment])),
    params:
        series=lambda wildcards: THEORY_SPECS[wildcards.experiment],
    shell:
        python("predict", "{params.series:q} {output:q}")


# Tables that need no experiment: the closed forms, and the limits in kappa.
rule theory:
    input:
        recipes.path("theory/{table}"),
    output:
        "results/theory/{table}.csv.gz",
    log:
        "results/logs/theory/{table}.log",
    priority: costs.FIRST
    conda:
        ENVIRONMENT
    resources:
        **costs.SMALL,
    shell:
        python("{wildcards.table}", "{output:q}")
