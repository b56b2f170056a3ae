"""What a replicate draws. A draw depends on the base seed, its cell and its index alone."""

import hashlib
import json
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from hdrobust import laws
from hdrobust.arrays import Array
from hdrobust.spelling import parse_law

ROW_LAWS = ("radii", "weights", "scales")


def digest(value: Any) -> str:
    """A short name for any JSON value, the same on every machine."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def settings(instance: Any) -> dict[str, Any]:
    """A dataclass's fields that are not at their default, so that a new field renames nothing."""
    values = asdict(instance)
    return {f.name: values[f.name] for f in fields(instance) if values[f.name] != f.default}


@dataclass(frozen=True)
class Model:
    """The laws of a regression model, as spelled in the config. An empty string means none."""

    errors: str
    entries: str = ""  # the law of the design's entries, standardised; Gaussian if empty
    radii: str = ""
    weights: str = ""
    scales: str = ""  # each error is multiplied by its row's scale
    joint: str = ""  # the arguments of a JointLaw of radius, weight and scale, as JSON
    signal: str = ""  # the law of the entries of √p beta0
    correlation: float = 0.0  # between columns i and j it is correlation^|i - j|

    @cached_property
    def parsed(self) -> dict[str, Any]:
        """The laws that are set, under the names that `risk` gives its arguments."""
        names = ("errors", "entries", "signal", *ROW_LAWS)
        found = {name: parse_law(getattr(self, name)) for name in names if getattr(self, name)}
        if self.joint:
            found["joint"] = laws.JointLaw(**json.loads(self.joint))
        return found

    def draw_rows(self, size: int, rng: np.random.Generator) -> dict[str, Array]:
        """The errors, scaled, and such radii and weights as the model has."""
        errors = laws.draw(self.parsed["errors"], size, rng)
        rows = {
            name: laws.draw(self.parsed[name], size, rng)
            for name in ROW_LAWS
            if name in self.parsed
        }
        if self.joint:
            table = json.loads(self.joint)
            chances = table.pop("probabilities", None)
            chosen = rng.choice(len(next(iter(table.values()))), size, p=chances)
            rows = {name: np.array(values, float)[chosen] for name, values in table.items()}
        return {"errors": errors * rows.pop("scales", 1.0), **rows}

    def draw_entries(self, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        if not self.entries:
            return rng.standard_normal(shape)
        law = self.parsed["entries"]
        values = laws.draw(law, shape[0] * shape[1], rng).reshape(shape)
        return (values - law.mean()) / np.sqrt(laws.variance(law))


@dataclass(frozen=True)
class Sample:
    """One replicate's data, with the truth behind it."""

    X: Array
    y: Array
    weights: Array | None
    radii: Array | None
    beta: Array
    stream: np.random.SeedSequence

    def rng(self) -> np.random.Generator:
        """Randomness for a measurement: independent of the data, and the same for every method."""
        return np.random.default_rng(self.stream)


@dataclass(frozen=True)
class Cell:
    """A model at one size."""

    model: Model
    n: int
    p: int

    @property
    def kappa(self) -> float:
        return self.p / self.n

    @cached_property
    def key(self) -> str:
        return digest([settings(self.model), self.n, self.p])

    @cached_property
    def covariance_root(self) -> Array | None:
        """The lower triangular L with Σ = LL', or None where Σ is the identity."""
        if not self.model.correlation:
            return None
        lags = np.abs(np.subtract.outer(np.arange(self.p), np.arange(self.p)))
        return np.linalg.cholesky(self.model.correlation**lags).astype(float)

    def draw(self, seed: int, index: int) -> Sample:
        data, spare = np.random.SeedSequence([seed, int(self.key, 16), index]).spawn(2)
        rng = np.random.default_rng(data)
        X = self.model.draw_entries((self.n, self.p), rng)
        rows = self.model.draw_rows(self.n, rng)
        if self.covariance_root is not None:
            X = X @ self.covariance_root.T
        if "radii" in rows:
            X *= rows["radii"][:, None]
        beta, y = np.zeros(self.p), rows["errors"]
        if self.model.signal:
            beta = laws.draw(self.model.parsed["signal"], self.p, rng) / np.sqrt(self.p)
            y = y + X @ beta
        return Sample(X, y, rows.get("weights"), rows.get("radii"), beta, spare)
