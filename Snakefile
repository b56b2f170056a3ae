"""Rebuild the paper: config → theory and simulations → summaries → figures and macros → PDFs."""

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


rule all:
    default_target: True
    input:
        "paper/paper.pdf",
        "paper/supplement.pdf",
        rules.notebooks.input,
        RECEIPTS.values(),


rule without_tex:
    """Everything that needs no TeX."""
    input:
        rules.figures.input,
        rules.claims.output,
        rules.notebooks.input,
        RECEIPTS.values(),
