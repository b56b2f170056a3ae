"""Time clean builds on one core and on two, and a rebuild with nothing to do, in temporary folders.

python -m benchmarks.pipeline [OVERLAY]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

MODERATE = "{only: [pnas], limits: {replicates: 250}}"


def call(folder: Path, module: str, *arguments: str) -> str:
    done = subprocess.run(
        [sys.executable, "-m", module, *arguments], cwd=folder, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return done.stdout


def build(folder: Path, cores: int) -> float:
    started = time.perf_counter()
    options = ["--cores", str(cores), "--scheduler", "greedy", "--configfile", "overlay.yaml"]
    call(folder, "snakemake", *options)
    return time.perf_counter() - started


def main(overlay: str = "") -> None:
    seconds = {}
    for cores in (2, 1):  # Anything compiled on first use counts against two cores.
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            call(folder, "hdrobust", "init", ".")
            (folder / "overlay.yaml").write_text(Path(overlay).read_text() if overlay else MODERATE)
            seconds[cores] = build(folder, cores)
            print(f"--cores {cores}: {seconds[cores]:.1f} s")
            print(call(folder, "workflow.scripts.timing"), flush=True)
            idle = min(build(folder, cores) for _ in range(2))
    print(f"Two cores are {seconds[1] / seconds[2]:.2f} times as fast as one.")
    print(f"A rebuild with nothing to do takes {idle:.1f} s.")


if __name__ == "__main__":
    main(*sys.argv[1:])
