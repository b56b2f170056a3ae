"""Write the results into docs/speed.md, its plot and its data file."""

import json
import os
import platform
import re
import statistics
import subprocess
import textwrap
from importlib.metadata import version
from pathlib import Path

import matplotlib.pyplot as plt
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that it is listed)
from matplotlib.ticker import NullFormatter
from threadpoolctl import threadpool_info

from benchmarks.tables import Table

ROOT = Path(__file__).parents[1]
PAGE, PLOT, DATA = (ROOT / "docs" / f"speed.{suffix}" for suffix in ("md", "png", "json"))
BEGIN, END = "<!-- begin: written by the benchmark -->", "<!-- end: written by the benchmark -->"
PACKAGES = ["numpy", "scipy", "numba", "statsmodels", "pyfixest", "skglm"]


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    kernels = {
        f"{pool['internal_api']} {pool['version']}, {pool.get('architecture', 'default')} kernel"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    r = subprocess.run(
        ["Rscript", "-e", 'cat(format(getRversion()), format(packageVersion("quantreg")))'],
        env=os.environ | {"OPENBLAS_VERBOSE": "2"},
        capture_output=True,
        text=True,
        check=True,
    )
    r_version, quantreg_version = r.stdout.split()
    r_kernel = re.search(r"Core: (\w+)", r.stderr)
    return (
        f"Measured on one thread of {model[1] if model else platform.machine()} "
        f"({platform.system()}), with Python {platform.python_version()}, "
        f"{', '.join(f'{name} {version(name)}' for name in PACKAGES)}, R {r_version} and quantreg "
        f"{quantreg_version}. Python's BLAS: {'; '.join(sorted(kernels))}. R's: "
        f"{f'openblas, {r_kernel[1]} kernel' if r_kernel else 'not OpenBLAS'}."
    )


def publish(sections: dict[str, list[Table]]) -> None:
    """Sections that were not run keep their results, if those are from the same set-up."""
    machine = describe_machine()
    stored = json.loads(DATA.read_text("utf-8")) if DATA.exists() else {}
    if stored.get("machine") == machine:
        kept = {name: [Table(**t) for t in tables] for name, tables in stored["sections"].items()}
        sections = kept | sections
    plain = {name: [table._asdict() for table in tables] for name, tables in sections.items()}
    DATA.write_text(json.dumps({"machine": machine, "sections": plain}) + "\n", "utf-8")

    tables = [table for section in sections.values() for table in section]
    body = "\n".join([textwrap.fill(machine, 100), "", *(table.markdown() for table in tables)])
    page = PAGE.read_text("utf-8")
    PAGE.write_text(f"{page.split(BEGIN)[0]}{BEGIN}\n{body}{END}{page.split(END)[1]}", "utf-8")
    plot([table for table in tables if table.speedups])


def plot(races: list[Table]) -> None:
    plt.style.use(ROOT / "figures" / "style.mplstyle")
    figure, axes = plt.subplots(figsize=(7, 1.1 + 0.3 * len(races)), layout="constrained")
    for place, race in enumerate(races):
        speedups = list((race.speedups or {}).values())
        axes.plot(speedups, [place] * len(speedups), "o", color="C0", alpha=0.6, label="one case")
        mean = statistics.geometric_mean(speedups)
        axes.plot(mean, place, "D", color="black", fillstyle="none", ms=6, label="geometric mean")
        if race.target:
            axes.plot(
                race.target, place, "|", color="C1", ms=14, mew=2, label="target for the mean"
            )
    axes.axvline(1, color="0.4", linewidth=0.8)
    axes.set(xscale="log", xlabel="speed-up over the fastest accurate peer")
    axes.set_yticks(range(len(races)), [race.title for race in races])
    axes.set_ylim(len(races) - 0.5, -0.5)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.xaxis.set_minor_formatter(NullFormatter())
    handles, labels = axes.get_legend_handles_labels()
    entries = dict(zip(labels, handles, strict=True))
    figure.legend(entries.values(), entries.keys(), loc="outside upper right", ncols=3)
    figure.savefig(PLOT, dpi=150)
