STYLE = "figures/style.mplstyle"
PLOTS = {name: figure_json(figure) for name, figure in FIGURES.items()}
for name, figure in FIGURES.items():
    recipe(f"figure/{name}", "plot", f"figures.{figure.kind}", files=[STYLE], settings=PLOTS[name])


# Draw one figure of an experiment.
rule figure:
    input:
        recipes.path("figure/{figure}"),
        figure_data,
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
    priority: costs.FILLER
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **costs.SMALL,
    params:
        spec=lambda wildcards: PLOTS[wildcards.figure],
        style=STYLE,
        title=lambda wildcards: FIGURES[wildcards.figure].title,
    shell:
        python("plot", "{params.spec:q} {params.style:q} {output:q}")


rule figures:
    input:
        expand(rules.figure.output, figure=FIGURES),
