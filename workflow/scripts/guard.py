"""One build at a time in a folder, and a clean start after a build that was killed."""

import fcntl
import os
import shutil
import sys
import time
from base64 import urlsafe_b64decode
from functools import cache
from pathlib import Path

import psutil

LOCK = Path("results/build.lock")
SNAKEMAKE_LOCKS = Path(".snakemake/locks")
SNAKEMAKE_UNFINISHED = Path(".snakemake/incomplete")


@cache
def take_over() -> None:
    """Lock the folder until this process ends, in any way, and clear what a dead build left."""
    LOCK.parent.mkdir(exist_ok=True)
    try:
        fcntl.flock(os.open(LOCK, os.O_RDWR | os.O_CREAT, 0o666), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sys.exit(f"Error: another build is running in {Path.cwd()}. Wait for it, or stop it.")
    if any(SNAKEMAKE_LOCKS.glob("*")):
        _wait_for_orphans()
        shutil.rmtree(SNAKEMAKE_LOCKS)
    # Snakemake marks each output that it has begun with a file named by its path, in base 64.
    for marker in SNAKEMAKE_UNFINISHED.glob("[!@]*"):
        Path(os.fsdecode(urlsafe_b64decode(marker.name))).unlink(missing_ok=True)
        marker.unlink()


def _wait_for_orphans() -> None:
    """Jobs outlive a Snakemake that alone was killed, and would overwrite the new build's files."""
    if orphans := _running_jobs():
        print(f"Waiting for a killed build's jobs to end: processes {orphans}", file=sys.stderr)
    while _running_jobs():
        time.sleep(0.5)


def _running_jobs() -> list[int]:
    here = os.getcwd()
    return [
        process.pid
        for process in psutil.process_iter(["cwd", "cmdline"])
        if process.info["cwd"] == here
        and any(word.startswith("workflow.scripts.") for word in process.info["cmdline"] or [])
    ]
