TEX = sorted(str(path) for path in Path("paper").rglob("*.tex"))
POOL = {"experiments": list(EXPERIMENTS), "verdicts": config["verdicts"]}
EVIDENCE = [
    *pooled("theory", "replicates", "summary", "ratios"),
    "results/theory/limits.csv.gz",
    *scripts("evidence", "latex", "tables"),
    *scripts("claims/checks", "claims/judge"),
]


rule claims:
    """Judge each statement of the sources."""
    input:
        EVIDENCE,
        scripts("claims/statements", "claims/table"),
    output:
        csv=report("results/claims.csv", caption="../report/claims.rst", category="Paper"),
        tex="results/latex/claims.tex",
    log:
        "results/logs/claims.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda _: json.dumps(POOL),
        code=THEORY_CODE,
    shell:
        '"$PYTHON" -m workflow.scripts.claims.table {params.spec:q} {output:q} 2>&1 | tee {log:q}'


rule macros:
    """Write every number of the text."""
    input:
        EVIDENCE,
        scripts("macros"),
        "results/theory/closed_forms.csv.gz",
        rules.example.output.facts,
        claims=rules.claims.output.csv,
    output:
        "results/latex/macros.tex",
    log:
        "results/logs/macros.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda _: json.dumps(
            POOL | {"seed": config["seed"], "is_quick": bool(config.get("limits")), "software": software()}
        ),
    shell:
        '"$PYTHON" -m workflow.scripts.macros {params.spec:q} {input.claims:q} {output:q} 2>&1 | tee {log:q}'


rule captions:
    input:
        pooled("summary"),
        scripts("captions", "labels", "latex", "tables"),
        tex=TEX,
    output:
        "results/latex/captions.tex",
    log:
        "results/logs/captions.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda _: json.dumps({name: asdict(figure) for name, figure in FIGURES.items()}),
    shell:
        '"$PYTHON" -m workflow.scripts.captions {params.spec:q} {output:q} {input.tex:q} 2>&1 | tee {log:q}'


rule supplement:
    input:
        TEX,
        "paper/references.bib",
        scripts("typeset"),
        rules.figures.input,
        rules.claims.output.tex,
        rules.macros.output,
        rules.captions.output,
    output:
        report("paper/supplement.pdf", caption="../report/supplement.rst", category="Paper"),
        labels="results/latex/supplement/supplement.aux",
    log:
        "results/logs/supplement.log",
    conda:
        ENVIRONMENT
    shell:
        '"$PYTHON" -m workflow.scripts.typeset supplement 2>&1 | tee {log:q}'


rule paper:
    input:
        rules.supplement.input,
        rules.supplement.output.labels,
    output:
        report("paper/paper.pdf", caption="../report/paper.rst", category="Paper"),
    log:
        "results/logs/paper.log",
    conda:
        ENVIRONMENT
    shell:
        '"$PYTHON" -m workflow.scripts.typeset paper 2>&1 | tee {log:q}'
