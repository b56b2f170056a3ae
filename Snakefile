# Rebuild the paper: config → theory and simulations → summaries → figures and macros → PDFs.

from snakemake.utils import min_version

min_version("9.27")


configfile: "workflow/config/config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/theory.smk"
include: "workflow/rules/simulation.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/paper.smk"
include: "workflow/rules/notebooks.smk"
include: "workflow/rules/publish.smk"


# Everything that needs no TeX.
rule without_tex:
    input:
        rules.figures.input,
        rules.claims.output,
        rules.example.output,
        rules.notebooks.input,
        pooled(*TABLES),
        RECEIPTS.values(),


rule all:
    default_target: True
    input:
        "paper/paper.pdf",
        rules.supplement.output,
        rules.supplement.input,
        rules.macros.input,
        rules.without_tex.input,


onstart:
    STOPWATCH.start()
    # The limit on submissions is for clusters, and keeping to it costs a tenth of a core.
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None


onsuccess:
    STOPWATCH.save()
