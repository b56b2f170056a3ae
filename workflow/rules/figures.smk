rule figure:
    """Draw one figure of an experiment."""
    input:
        figure_inputs,
        scripts("plot", "labels", "tables", "figures/canvas"),
        style="figures/style.mplstyle",
    output:
        pdf="figures/{figure}.pdf",
        png=report(
            "figures/{figure}.png",
            caption="../report/figure.rst",
            category="Figures",
            labels={"figure": "{figure}"},
        ),
        csv="figures/{figure}.csv",
    log:
        "results/logs/figure/{figure}.log",
    conda:
        ENVIRONMENT
    params:
        spec=figure_json,
        title=lambda wildcards: FIGURES[wildcards.figure].title,
    shell:
        '"$PYTHON" -m workflow.scripts.plot {params.spec:q} {input.style:q} {output:q} 2>&1 | tee {log:q}'


rule figures:
    input:
        expand("figures/{figure}.pdf", figure=FIGURES),
