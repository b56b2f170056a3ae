"""A series is one method in one model, over a grid of sizes: one line of a figure."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hdrobust.simulation import Cell, Method, Model

STORE = Path("results/replicates")


@dataclass(frozen=True)
class Series:
    case: str
    model: Model
    method: Method
    sizes: list[tuple[int, int, int]]  # n, p and the number of replicates

    @classmethod
    def from_dict(cls, entry: dict[str, Any]) -> "Series":
        model, method = Model(**entry["model"]), Method(**entry["method"])
        return cls(entry["case"], model, method, entry["sizes"])

    @property
    def columns(self) -> dict[str, Any]:
        """What identifies the series in a table."""
        return {"case": self.case, **asdict(self.model), **asdict(self.method)}

    def cells(self) -> Iterator[tuple[Cell, int]]:
        for n, p, replicates in self.sizes:
            yield Cell(self.model, n, p), replicates
