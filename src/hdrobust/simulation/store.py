"""Replicates on disk, as CSV batches that appear whole or not at all, and are never deleted.

A batch is `<root>/<cell>/<method>/<start>-<stop>.csv`. The method's folder is named after all that
could change its numbers, code included, so a stale batch is never found.
"""

import csv
import os
import re
import uuid
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path

from hdrobust.simulation.cells import Cell, digest, settings
from hdrobust.simulation.fingerprint import method_fingerprint
from hdrobust.simulation.methods import Method
from hdrobust.simulation.replicates import Row

FORMAT = 1
BATCH = re.compile(r"\d+-\d+\.csv")


class DamagedBatchError(ValueError):
    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"{path} is damaged ({problem}). Delete it and build again.")


@dataclass(frozen=True)
class Shelf:
    """The stored replicates of one method in one cell."""

    root: Path
    seed: int
    cell: Cell
    method: Method

    @property
    def folder(self) -> Path:
        version = digest([self.seed, settings(self.method), method_fingerprint(self.method)])
        name = self.method.loss.partition("(")[0]
        return self.root / f"n{self.cell.n}-p{self.cell.p}-{self.cell.key}" / f"{name}-{version}"

    def missing(self, indices: range) -> list[int]:
        return sorted(set(indices).difference(*map(_span, self.batches(indices))))

    def add(self, rows: list[Row]) -> None:
        """Store rows that are in order of index, one batch for each unbroken run."""
        about = {
            "format": FORMAT,
            "seed": self.seed,
            "n": self.cell.n,
            "p": self.cell.p,
            **asdict(self.cell.model),
            **asdict(self.method),
        }
        for _, run in groupby(enumerate(rows), lambda item: item[1]["replicate"] - item[0]):
            batch = [{**about, **row} for _, row in run]
            name = f"{batch[0]['replicate']}-{batch[-1]['replicate'] + 1}.csv"
            _write_batch(self.folder / name, batch)

    def read(self, count: int) -> list[Row]:
        """The first `count` replicates."""
        paths = self.batches(range(count))
        rows = {row["replicate"]: row for path in paths for row in read_batch(path)}
        if absent := set(range(count)) - set(rows):
            raise ValueError(f"{self.folder} lacks replicate {min(absent)}. Build again.")
        return [rows[index] for index in range(count)]

    def batches(self, indices: range) -> list[Path]:
        """The files that hold any of these replicates."""
        spans = {
            path: _span(path)
            for path in sorted(self.folder.glob("*"))
            if BATCH.fullmatch(path.name)
        }
        return [
            path
            for path, span in spans.items()
            if span.start < indices.stop and indices.start < span.stop
        ]


def read_batch(path: Path) -> list[Row]:
    """A batch's index, status and measurements, after checking that it is whole."""
    text = path.read_text(encoding="utf-8", errors="replace")
    if not text.endswith("\n"):
        raise DamagedBatchError(path, "it is cut short")
    try:
        header, *lines = csv.reader(text.splitlines())
        records = [dict(zip(header, line, strict=True)) for line in lines]
        formats = {int(record["format"]) for record in records}
        measured = header[header.index("status") + 1 :]
        rows = [
            {"replicate": int(record["replicate"]), "status": record["status"]}
            | {name: float(record[name] or "nan") for name in measured}
            for record in records
        ]
    except (ValueError, KeyError, csv.Error) as error:
        raise DamagedBatchError(path, f"it cannot be read: {error}") from None
    if formats - {FORMAT}:
        raise ValueError(f"{path} has format {max(formats)}, which needs a newer hdrobust")
    if [row["replicate"] for row in rows] != list(_span(path)):
        raise DamagedBatchError(path, f"it holds {len(rows)} of {len(_span(path))} replicates")
    return rows


def _span(path: Path) -> range:
    start, stop = path.stem.split("-")
    return range(int(start), int(stop))


def _write_batch(path: Path, rows: list[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            columns = dict.fromkeys(name for row in rows for name in row)
            writer = csv.DictWriter(file, list(columns), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
