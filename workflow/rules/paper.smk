TEX = sorted(str(path) for path in Path("paper").rglob("*.tex"))
PAPER_SOURCES = sorted(
    str(path)
    for path in Path("paper").rglob("[!.]*")
    if path.is_file() and not path.match("paper/*.pdf")
)
EVIDENCE = [*pooled("theory", "replicates", "summary", "ratios"), "results/theory/limits.csv.gz"]
EVIDENCE_MB = costs.table_mb([one for series in EXPERIMENTS.values() for one in series])

POOL = {"experiments": list(EXPERIMENTS), "verdicts": config["verdicts"]}
BUILD = {
    "seed": config["seed"],
    "is_quick": bool(config.get("limits")),
    "software": recipes.software(),
}
CAPTIONS = {name: asdict(figure) for name, figure in FIGURES.items()}


localrules:
    captions,
    supplement,
    paper,


# Judge each statement of the sources.
rule claims:
    input:
        recipe("claims", "claims.table", settings=POOL),
        EVIDENCE,
    output:
        csv=report("results/claims.csv", caption="../report/claims.rst", category="Paper"),
        tex="results/latex/claims.tex",
    log:
        "results/logs/claims.log",
    priority: costs.FIRST
    conda:
        ENVIRONMENT
    resources:
        mem_mb=EVIDENCE_MB,
        runtime=30,
    params:
        spec=lambda _: json.dumps(POOL),
    shell:
        python("claims.table", "{params.spec:q} {output:q}")


# Write every number of the text.
rule macros:
    input:
        recipe("macros", "macros", settings=POOL | BUILD),
        EVIDENCE,
        "results/theory/closed_forms.csv.gz",
        rules.example.output.facts,
        claims=rules.claims.output.csv,
    output:
        "results/latex/macros.tex",
    log:
        "results/logs/macros.log",
    priority: costs.FIRST
    conda:
        ENVIRONMENT
    resources:
        mem_mb=EVIDENCE_MB,
        runtime=30,
    params:
        spec=lambda _: json.dumps(POOL | BUILD),
    shell:
        python("macros", "{params.spec:q} {input.claims:q} {output:q}")


rule captions:
    input:
        recipe("captions", "captions", files=TEX, settings=list(CAPTIONS.items())),
        pooled("summary"),
        tex=TEX,
    output:
        "results/latex/captions.tex",
    log:
        "results/logs/captions.log",
    priority: costs.FIRST
    conda:
        ENVIRONMENT
    resources:
        **costs.SMALL,
    params:
        spec=lambda _: json.dumps(CAPTIONS),
    shell:
        python("captions", "{params.spec:q} {output:q} {input.tex:q}")


rule supplement:
    input:
        recipe("typeset", "typeset", files=PAPER_SOURCES),
        expand(rules.figure.output.pdf, figure=FIGURES),
        rules.claims.output.tex,
        rules.macros.output,
        rules.captions.output,
    output:
        report("paper/supplement.pdf", caption="../report/supplement.rst", category="Paper"),
        labels="results/latex/supplement/supplement.aux",
    log:
        "results/logs/supplement.log",
    priority: costs.FIRST
    conda:
        ENVIRONMENT
    resources:
        **costs.SMALL,
    shell:
        python("typeset", "supplement")


rule paper:
    input:
        rules.supplement.input,
        rules.supplement.output.labels,
    output:
        report("paper/paper.pdf", caption="../report/paper.rst", category="Paper"),
    log:
        "results/logs/paper.log",
    priority: costs.FIRST
    conda:
        ENVIRONMENT
    resources:
        **costs.SMALL,
    shell:
        python("typeset", "paper")
