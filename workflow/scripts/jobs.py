"""Pack the replicates that the experiments need into jobs. No replicate is in two jobs."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from hdrobust.simulation import Cell, Method, Model
from hdrobust.simulation.cells import digest
from hdrobust.simulation.intervals import RESAMPLES
from hdrobust.simulation.measures import ROWS_LEFT_OUT
from hdrobust.simulation.store import Shelf
from workflow.scripts.series import STORE, Series

# A batch is what an interruption can lose. A job is long enough to make its start-up negligible.
BATCH_SECONDS = 8
JOB_SECONDS = 40
INTERPRETER_MB = 600


@dataclass(frozen=True)
class Batch:
    cell: Cell
    methods: list[Method]
    start: int
    stop: int

    @classmethod
    def from_dict(cls, entry: dict[str, Any]) -> "Batch":
        cell = Cell(Model(**entry["cell"]["model"]), entry["cell"]["n"], entry["cell"]["p"])
        methods = [Method(**method) for method in entry["methods"]]
        return cls(cell, methods, entry["start"], entry["stop"])

    @property
    def seconds(self) -> float:
        return (self.stop - self.start) * replicate_seconds(self.cell, self.methods)


@dataclass
class Job:
    experiment: str
    seed: int
    batches: list[Batch] = field(default_factory=list)

    @property
    def spec(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_spec(cls, spec: str) -> "Job":
        job = json.loads(spec)
        return cls(job["experiment"], job["seed"], list(map(Batch.from_dict, job["batches"])))

    @cached_property
    def name(self) -> str:
        """It changes with the work, and with the code that does the work."""
        work = [
            (Shelf(STORE, self.seed, batch.cell, method).folder.as_posix(), batch.start, batch.stop)
            for batch in self.batches
            for method in batch.methods
        ]
        return f"{self.experiment}-{digest(work)}"

    @property
    def receipt(self) -> str:
        return f"results/jobs/{self.name}.json"

    @property
    def seconds(self) -> float:
        return sum(batch.seconds for batch in self.batches)

    @property
    def memory_mb(self) -> int:
        return max(memory_mb(batch.cell) for batch in self.batches)


def replicate_seconds(cell: Cell, methods: list[Method]) -> float:
    """A rough cost on one core, for packing and for a cluster's time limits."""
    n, p = cell.n, cell.p
    fit = 4e-4 + 2e-8 * n * p + 6e-11 * n * p * min(n, p)
    refits = {
        "leave_one_out": ROWS_LEFT_OUT,
        "intervals": 3,
        "pairs_bootstrap": RESAMPLES,
        "residual_bootstrap": RESAMPLES,
        "jackknife": n,
    }
    effort = {"l2": 0.25, "huber": 0.5}
    return fit * sum(
        (1 + refits.get(method.measure, 0))
        * effort.get(method.loss.partition("(")[0], 1)
        * (100 if method.engine == "statsmodels" else 1)
        for method in methods
    )


def memory_mb(cell: Cell) -> int:
    """The interpreter, six copies of the design and four of its Gram matrix."""
    side = cell.p if cell.model.correlation else min(cell.n, cell.p)
    return INTERPRETER_MB + 8 * (6 * cell.n * cell.p + 4 * side**2) // 10**6


def plan(
    experiments: dict[str, list[Series]], seed: int
) -> tuple[dict[str, Job], dict[str, list[str]]]:
    """The jobs by name, and the receipts that each experiment waits for.

    Replicates that two experiments share go to the jobs of the first.
    """
    jobs: list[Job] = []
    planned: dict[tuple[Cell, Method], int] = defaultdict(int)
    for name, series in experiments.items():
        new: dict[tuple[Cell, int, int], list[Method]] = defaultdict(list)
        for one in series:
            for cell, count in one.cells():
                if count > (start := planned[cell, one.method]):
                    new[cell, start, count].append(one.method)
                    planned[cell, one.method] = count
        for (cell, start, stop), methods in new.items():
            size = max(1, int(BATCH_SECONDS / replicate_seconds(cell, methods)))
            for first in range(start, stop, size):
                if not jobs or jobs[-1].experiment != name or jobs[-1].seconds >= JOB_SECONDS:
                    jobs.append(Job(name, seed))
                jobs[-1].batches.append(Batch(cell, methods, first, min(first + size, stop)))

    makers = defaultdict(list)
    for job in jobs:
        for batch in job.batches:
            for method in batch.methods:
                makers[batch.cell, method].append((batch.start, job.receipt))
    receipts = {
        name: sorted(
            {
                receipt
                for one in series
                for cell, count in one.cells()
                for start, receipt in makers[cell, one.method]
                if start < count
            }
        )
        for name, series in experiments.items()
    }
    return {job.name: job for job in jobs}, receipts


def check_memory(experiments: dict[str, list[Series]], available_mb: float) -> None:
    for name, series in experiments.items():
        cell = max((cell for one in series for cell, _ in one.cells()), key=memory_mb)
        if memory_mb(cell) > available_mb:
            raise ValueError(
                f"config entry experiments.{name}: a fit at n = {cell.n}, p = {cell.p} needs about "
                f"{memory_mb(cell) / 1000:,.1f} GB of memory, and {available_mb / 1000:,.1f} GB is "
                "available. Lower n, or set memory_gb to the memory of a cluster's node."
            )


def void_if_altered(receipt: Path) -> None:
    """Remove a receipt if a batch that it lists has gone or changed size: its job reruns."""
    try:
        sizes = json.loads(receipt.read_text(encoding="utf-8"))["bytes"]
        intact = all(Path(batch).stat().st_size == size for batch, size in sizes.items())
    except (OSError, ValueError):
        intact = False
    if not intact:
        receipt.unlink(missing_ok=True)
