# Read the config, plan the jobs, and define what the other rules share.

import json
import platform
import shlex
import sys
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import psutil

from hdrobust.simulation.fingerprint import MODEL_CODE, code_fingerprint, own_fingerprint
from workflow.scripts import jobs
from workflow.scripts.experiments import read_config

ENVIRONMENT = "../../environment.yml"
SCRIPTS = "workflow/scripts"

# Scripts run in the interpreter that runs Snakemake, whether or not it is on the PATH.
shell.prefix(f"set -euo pipefail; PYTHON={shlex.quote(sys.executable)}; ")

try:
    EXPERIMENTS, FIGURES = read_config(config)
    MEMORY_MB = config.get("memory_gb", psutil.virtual_memory().total / 1e9) * 1000
    jobs.check_memory(EXPERIMENTS, MEMORY_MB)
except ValueError as error:
    sys.exit(f"Error: {error}")

JOBS, RECEIPTS = jobs.plan(EXPERIMENTS, config["seed"])
for job in JOBS.values():
    jobs.void_if_altered(Path(job.receipt))

# A rule that imports the library takes one of these as a parameter, and reruns when it changes.
THEORY_CODE = code_fingerprint(*MODEL_CODE, "theory", "simulation/measures.py")
SUMMARY_CODE = code_fingerprint("simulation/summaries.py", "simulation/store.py")
LIBRARY_CODE = code_fingerprint(*MODEL_CODE, "theory", "solvers", "inference")


wildcard_constraints:
    experiment=r"\w+",
    figure=r"\w+",
    notebook=r"[^/]+",


def scripts(*names):
    return [f"{SCRIPTS}/{name}.py" for name in names]


def tables(experiment, *names):
    return [f"results/tables/{experiment}/{name}.csv.gz" for name in names]


def pooled(*names):
    return [path for experiment in EXPERIMENTS for path in tables(experiment, *names)]


def series_json(wildcards):
    return json.dumps([asdict(series) for series in EXPERIMENTS[wildcards.experiment]])


def own_losses(wildcards):
    return [own_fingerprint(series.method) for series in EXPERIMENTS[wildcards.experiment]]


def figure_json(wildcards):
    """What a plot depends on."""
    entry = asdict(FIGURES[wildcards.figure])
    return json.dumps({key: entry[key] for key in entry if key not in ("title", "caption")})


def figure_inputs(wildcards):
    figure = FIGURES[wildcards.figure]
    names = ("theory", "curves", "replicates", "summary", "ratios")
    data = tables(figure.experiment, *names) if figure.experiment else rules.example.output
    return [*data, *scripts(f"figures/{figure.kind}")]


def software():
    libraries = ["hdrobust", "numpy", "scipy", "numba", "pandas", "matplotlib", "statsmodels", "snakemake"]
    return [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in libraries)]
