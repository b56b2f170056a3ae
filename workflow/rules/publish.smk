# Refresh docs/published. The copies are committed, so they are not outputs: a fresh clone would
# look up to date, and a failed build would delete them.
rule publish:
    input:
        rules.notebooks.input,
        files=publishable,
    log:
        "results/logs/publish.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **costs.SMALL,
    params:
        edges=rule_edges,
    shell:
        python("publish", "{params.edges:q} {input.files:q}")
