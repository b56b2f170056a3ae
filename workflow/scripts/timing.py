"""Where the time of the last build went: python -m workflow.scripts.timing"""

import json
import re
import resource
import sys
import time
from collections import Counter
from pathlib import Path

LOGS = Path("results/logs")
RECORD = LOGS / "build.json"
FITTING = "drawing and fitting"


class Stopwatch:
    """Times a build from inside Snakemake, whose start-up counts towards its CPU time."""

    def start(self) -> None:
        self.started = time.time()

    def save(self) -> None:
        own = resource.getrusage(resource.RUSAGE_SELF)
        jobs = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds: Counter[str] = Counter({"Snakemake": own.ru_utime + own.ru_stime})
        for log in self._written(LOGS, "**/*.log"):
            rule = log.relative_to(LOGS).parts[0].removesuffix(".log")
            seconds.update({rule: _logged_seconds(log)})
        receipts = [json.loads(path.read_bytes()) for path in self._written(LOGS.parent, "jobs/*")]
        fitting = sum(receipt["cpu_seconds"] for receipt in receipts)
        seconds.update({FITTING: fitting, "simulate": -fitting})
        record = {
            "wall_seconds": time.time() - self.started,
            "replicates": sum(receipt["computed"] for receipt in receipts),
            "largest_job_mb": jobs.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
            "cpu_seconds": dict(seconds.most_common()),
        }
        RECORD.write_text(json.dumps(record, indent=1), encoding="utf-8")

    def _written(self, folder: Path, pattern: str) -> list[Path]:
        return [path for path in folder.glob(pattern) if path.stat().st_mtime >= self.started]


def _logged_seconds(log: Path) -> float:
    """A log ends with the shell's `times`: user and system time, its own and its children's."""
    ending = " ".join(log.read_text(errors="replace").splitlines()[-2:]).replace(",", ".")
    return sum(60 * int(m) + float(s) for m, s in re.findall(r"(\d+)m([\d.]+)s", ending))


def main() -> None:
    if not RECORD.exists():
        sys.exit(f"No build has finished here: {RECORD} is missing.")
    record = json.loads(RECORD.read_bytes())
    total, wall = sum(record["cpu_seconds"].values()), record["wall_seconds"]
    for part, seconds in record["cpu_seconds"].items():
        name = "simulate, the rest" if part == "simulate" else part
        print(f"{name:<22}{seconds:9.1f} s{seconds / total:8.1%}")
    print(
        f"{record['replicates']:,} new replicates in {wall:.0f} s, with {total:.0f} s of CPU time. "
        f"The largest job held {record['largest_job_mb']:.0f} MB."
    )


if __name__ == "__main__":
    main()
