# Read the config, plan the jobs, and define what the other rules share.

import json
import os
import shlex
import sys
from dataclasses import asdict, replace
from pathlib import Path

from hdrobust.simulation.fingerprint import own_fingerprint
from workflow.scripts import costs, guard, jobs, recipes, timing
from workflow.scripts.experiments import read_config

# The copy that `hdrobust init` writes has no environment but the one that it was installed in.
ENVIRONMENT = "../../environment.yml" if Path("environment.yml").exists() else None
TABLES = ("theory", "curves", "replicates", "summary", "ratios")
LOGGED = "2>&1 | tee {log:q}; {{ cksum {output:q} </dev/null; times; }} >> {log:q}"
STOPWATCH = timing.Stopwatch()

# Scripts run in the interpreter that runs Snakemake, whether or not it is on the PATH.
shell.prefix(f"set -euo pipefail; PYTHON={shlex.quote(sys.executable)}; ")
os.environ.update(costs.KEEP_FREED_MEMORY)

try:
    EXPERIMENTS, FIGURES = read_config(config)
    MEMORY_MB = int(config.get("memory_gb", 0) * 1000) or costs.machine_mb()
    if workflow.is_main_process:
        costs.check(EXPERIMENTS, MEMORY_MB)
except ValueError as error:
    sys.exit(f"Error: {error}")

JOBS, RECEIPTS = jobs.plan(EXPERIMENTS, config["seed"])

# On a cluster every job reads this file again. Only the process that directs the build may write.
if workflow.is_main_process:
    guard.take_over()
    guard.check_results(job.receipt for job in JOBS.values())
    if "mem_mb" not in workflow.global_resources:
        workflow.register_resource("mem_mb", MEMORY_MB)


wildcard_constraints:
    experiment=r"\w+",
    figure=r"\w+",
    table=r"\w+",
    notebook=r"[^/]+",


def python(script, arguments):
    """The shell command that runs a script, and logs what it prints with its outputs and CPU time."""
    return f'"$PYTHON" -m workflow.scripts.{script} {arguments} {LOGGED}'


def recipe(name, *scripts, files=(), settings=None):
    """Write the input that changes whenever a job's scripts, files, settings or libraries do."""
    if workflow.is_main_process:
        recipes.write(name, scripts, files, settings)
    return recipes.path(name)


def tables(experiment, *names):
    return [f"results/tables/{experiment}/{name}.csv.gz" for name in names]


def pooled(*names):
    return [path for experiment in EXPERIMENTS for path in tables(experiment, *names)]


def series_json(series):
    return json.dumps([asdict(one) for one in series])


def theory_json(series):
    """The theory does not depend on the number of replicates."""
    return series_json(replace(one, sizes=[(n, p, 0) for n, p, _ in one.sizes]) for one in series)


def figure_json(figure):
    """What a plot depends on."""
    entry = asdict(figure)
    return json.dumps({key: entry[key] for key in entry if key not in ("title", "caption")})


def figure_data(wildcards):
    experiment = FIGURES[wildcards.figure].experiment
    return tables(experiment, *TABLES) if experiment else rules.example.output


def publishable(wildcards):
    """The files to publish, which must come from the whole of config.yaml and nothing else."""
    from workflow.scripts import publish

    publish.require_full_config(config)
    return publish.FILES


def rule_edges(wildcards):
    dependencies = workflow.dag.dependencies
    edges = {(made.name, job.name) for job in dependencies for made in dependencies[job]}
    return json.dumps(sorted(edges))
