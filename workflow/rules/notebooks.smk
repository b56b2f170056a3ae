NOTEBOOKS = sorted(Path("notebooks").glob("*.py"))
for path in NOTEBOOKS:
    recipe(
        f"notebook/{path.stem}", "notebook", files=[path], settings=recipes.library_fingerprint()
    )


# Execute a notebook to HTML. Notebooks come last, when the PDFs keep only one core busy.
rule notebook:
    input:
        recipes.path("notebook/{notebook}"),
        script="notebooks/{notebook}.py",
    output:
        report(
            "notebooks/{notebook}.html",
            caption="../report/notebook.rst",
            category="Notebooks",
            labels={"notebook": "{notebook}"},
        ),
    log:
        "results/logs/notebook/{notebook}.log",
    priority: costs.LAST
    conda:
        ENVIRONMENT
    resources:
        **costs.SMALL,
    shell:
        python("notebook", "{input.script:q} {output:q}")


rule notebooks:
    input:
        [str(path.with_suffix(".html")) for path in NOTEBOOKS],
