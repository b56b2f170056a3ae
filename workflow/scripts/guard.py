"""One build at a time in a folder, and a clean start after a kill, and no use of a damaged file."""

import fcntl
import json
import os
import re
import shutil
import sys
import time
from base64 import urlsafe_b64decode
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import psutil

from hdrobust.simulation.store import DamagedBatchError
from workflow.scripts.timing import LOGS

LOCK = Path("results/build.lock")
SNAKEMAKE_LOCKS = Path(".snakemake/locks")
SNAKEMAKE_RECORDS = Path(".snakemake/metadata")
SNAKEMAKE_UNFINISHED = Path(".snakemake/incomplete")
# A job's log ends with `cksum` of its outputs: a checksum, a size and a name.
LOGGED_OUTPUT = re.compile(r"^\d+ (\d+) (results/(?!jobs/).*)$", re.MULTILINE)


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
    for output, marker in _by_output(SNAKEMAKE_UNFINISHED):
        output.unlink(missing_ok=True)
        marker.unlink()
    # Snakemake records a failed job's inputs as used, and so would take older results as current.
    for output, record in _by_output(SNAKEMAKE_RECORDS):
        if not output.exists():
            record.unlink()


def check_results(receipts: Iterable[str]) -> None:
    """Stop at a result whose size has changed. A job whose batch has gone loses its receipt."""
    for receipt in map(Path, receipts):
        try:
            batches = json.loads(receipt.read_bytes())["bytes"]
        except (FileNotFoundError, ValueError):
            receipt.unlink(missing_ok=True)
            continue
        for batch, size in batches.items():
            _require_size(Path(batch), size)
        if not all(map(os.path.exists, batches)):
            receipt.unlink()
    for log in LOGS.glob("**/*.log"):
        for size, output in LOGGED_OUTPUT.findall(log.read_text(errors="replace")):
            _require_size(Path(output), int(size))


def _require_size(file: Path, written: int) -> None:
    if file.exists() and (size := file.stat().st_size) != written:
        sys.exit(f"Error: {DamagedBatchError(file, f'{written} bytes have become {size}')}")


def _by_output(folder: Path) -> list[tuple[Path, Path]]:
    """Snakemake names its file about an output by the output's path, in base 64."""
    files = folder.glob("[!@]*")
    return [(Path(os.fsdecode(urlsafe_b64decode(file.name))), file) for file in files]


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
