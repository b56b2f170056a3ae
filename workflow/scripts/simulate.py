"""Run the replicates of a job that are not yet stored, and write its receipt."""

import json
import sys
import time
from pathlib import Path

from hdrobust.simulation.replicates import run_replicates
from hdrobust.simulation.store import Shelf
from workflow.scripts.jobs import Job
from workflow.scripts.series import STORE


def main(spec: str, receipt: str) -> None:
    job = Job.from_spec(spec)
    if job.receipt != receipt:
        sys.exit("The library's code has changed since this build began. Build again.")
    sizes: dict[str, int] = {}
    computed, seconds = 0, 0.0
    for batch in job.batches:
        indices = range(batch.start, batch.stop)
        shelves = {method: Shelf(STORE, job.seed, batch.cell, method) for method in batch.methods}
        wanted = {method: shelf.missing(indices) for method, shelf in shelves.items()}
        started = time.process_time()
        results = run_replicates(batch.cell, wanted, job.seed)
        seconds += time.process_time() - started
        for method, shelf in shelves.items():
            shelf.add(results[method])
            computed += len(results[method])
            sizes |= {path.as_posix(): path.stat().st_size for path in shelf.batches(indices)}
    record = {"computed": computed, "cpu_seconds": seconds, "bytes": sizes}
    Path(receipt).write_text(json.dumps(record, indent=1), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
