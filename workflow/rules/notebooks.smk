rule notebook:
    """Execute a notebook to HTML."""
    input:
        "notebooks/{notebook}.py",
    output:
        report(
            "notebooks/{notebook}.html",
            caption="../report/notebook.rst",
            category="Notebooks",
            labels={"notebook": "{notebook}"},
        ),
    log:
        "results/logs/notebook/{notebook}.log",
    conda:
        ENVIRONMENT
    params:
        code=LIBRARY_CODE,
    shell:
        '"$PYTHON" -m workflow.scripts.notebook {input:q} {output:q} 2>&1 | tee {log:q}'


rule notebooks:
    input:
        [str(path.with_suffix(".html")) for path in sorted(Path("notebooks").glob("*.py"))],
