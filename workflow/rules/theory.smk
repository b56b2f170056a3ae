rule predict:
    """Solve the general system for each series of an experiment."""
    input:
        scripts("predict", "series", "tables"),
    output:
        tables("{experiment}", "theory", "curves"),
    log:
        "results/logs/predict/{experiment}.log",
    conda:
        ENVIRONMENT
    params:
        series=series_json,
        code=THEORY_CODE,
        own=own_losses,
    priority: 2
    shell:
        '"$PYTHON" -m workflow.scripts.predict {params.series:q} {output:q} 2>&1 | tee {log:q}'


rule theory:
    """Tables that need no experiment: the closed forms, and the limits in kappa."""
    input:
        scripts("{table}", "tables"),
    output:
        "results/theory/{table}.csv.gz",
    log:
        "results/logs/theory/{table}.log",
    conda:
        ENVIRONMENT
    params:
        code=THEORY_CODE,
    shell:
        '"$PYTHON" -m workflow.scripts.{wildcards.table} {output:q} 2>&1 | tee {log:q}'
