"""Each feature through the library and the command, on a table with the faults of real ones."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import hdrobust as hd
from benchmarks.cases import measure
from benchmarks.tables import Table, figure

# The last two of each kind differ by ten times in their number of cells.
SHAPES = [(400, 7), (30_000, 7), (300_000, 7), (800, 160), (2530, 506)]
TINY = [(400, 3)]
ROWS_A_PERSON, ROWS_A_FIRM = 6, 40


def draw(n: int, p: int) -> pd.DataFrame:
    """Skewed and binary columns, errors that are uneven and clustered, and a few gross outliers."""
    rng = np.random.default_rng([n, p])
    X = rng.standard_normal((n, p))
    X[:, 1::3], X[:, 2::3] = np.exp(X[:, 1::3] / 2), X[:, 2::3] > 0.5
    person, site = rng.permutation(n) // ROWS_A_PERSON, rng.integers(0, 40, n)
    errors = rng.standard_t(4, n) * np.exp(0.4 * X[:, 0]) + 40 * (rng.random(n) < 0.005)
    shared = rng.standard_normal(n)[person] / 2 + rng.standard_normal(40)[site] / 4
    table = pd.DataFrame(X).add_prefix("x")
    table["region"] = rng.choice(["east", "north", "south", "west"], n)
    table["y"] = X[:, :7].sum(axis=1) + shared + errors
    labels = {"person": person, "site": site, "year": rng.integers(2010, 2022, n)}
    table = table.assign(**labels, w=rng.uniform(0.5, 2, n))
    firms = n // ROWS_A_FIRM
    table["firm"] = np.where(rng.random(n) < 0.25, rng.integers(0, firms, n), person % firms)
    return table.round(4)


@dataclass(frozen=True)
class Feature:
    """`options` go to `hd.fit`. `more` does in Python what `flags` add to the command."""

    name: str
    options: dict[str, Any] = field(default_factory=dict)
    flags: str = ""
    more: Callable[[Any, pd.DataFrame], Any] | None = None

    def in_python(self, table: pd.DataFrame) -> None:
        fit: Callable[..., Any] = hd.fit_quantiles if "quantiles" in self.options else hd.fit
        fitted = fit(_formula(table), table, **self.options)
        fitted.summary()
        if self.more:
            self.more(fitted, table)

    def as_command(self, table: pd.DataFrame, path: Path) -> None:
        command = [sys.executable, "-m", "hdrobust", "fit", path.name, "--formula", _formula(table)]
        for option, value in self.options.items():
            command += [f"--{option.replace('_', '-')}", *map(str, np.atleast_1d(value))]
        subprocess.run(
            [*command, *self.flags.split()], cwd=path.parent, check=True, capture_output=True
        )


def _formula(table: pd.DataFrame) -> str:
    return "y ~ " + " + ".join(table.columns[: table.columns.get_loc("y")])


def _plot(fit: Any, _: pd.DataFrame) -> None:
    with tempfile.TemporaryDirectory() as folder:
        fit.plot_diagnostics().savefig(Path(folder, "plot.pdf"))


FEATURES = [
    Feature("L2, equal errors", {"loss": "l2", "cov_type": "iid"}),
    Feature("L2", {"loss": "l2"}),
    Feature("L1", {"loss": "l1"}),
    Feature("Huber", {"loss": "huber"}),
    Feature("default"),
    Feature("learn", {"loss": "learn"}),
    Feature("weights", {"weights": "w"}),
    Feature("40 clusters", {"cluster": "site"}),
    Feature("clusters of six rows", {"cluster": "person"}),
    Feature("person effects", {"absorb": "person"}),
    Feature("person and year effects", {"absorb": ["person", "year"]}),
    Feature("person and firm effects", {"absorb": ["person", "firm"]}),
    Feature("nine quantiles", {"quantiles": np.arange(1, 10) / 10}),
    Feature("quantiles with effects", {"quantiles": [0.25, 0.5, 0.75], "absorb": "person"}),
    Feature("tuned ridge", {"penalty": "ridge"}),
    Feature("tuned lasso", {"penalty": "lasso"}),
    Feature("tuned elastic net", {"penalty": "elastic_net"}),
    Feature("joint test", {}, "--joint-test x0 x1 x2", lambda f, _: f.f_test(["x0", "x1", "x2"])),
    Feature(
        "prediction intervals",
        {},
        "--predict data.csv --predictions new.csv",
        lambda fit, table: fit.predict_interval(table),
    ),
    Feature("residuals", {}, "--residuals out.csv", lambda f, _: (f.loo_resid, f.outliers)),
    Feature("diagnostic plot", {}, "--plot plot.pdf", _plot),
]


def in_python(quick: bool) -> Table:
    def seconds(feature: Feature, table: pd.DataFrame, _: Path) -> float:
        return measure(partial(feature.in_python, table)).seconds

    text = (
        "Seconds from a data frame to the summary, with the default loss unless one is named. The "
        "table has skewed and binary columns, a category, uneven and clustered errors, and a gross "
        "outlier in every 200 rows."
    )
    return _sweep("Each feature in Python", text, seconds, quick)


def as_command(quick: bool) -> Table:
    def seconds(feature: Feature, table: pd.DataFrame, path: Path) -> float:
        began = time.perf_counter()
        feature.as_command(table, path)
        return time.perf_counter() - began

    text = "Seconds for one whole `hdrobust fit` on the same tables, saved as CSV."
    return _sweep("Each feature through the command", text, seconds, quick)


def _sweep(
    title: str, text: str, seconds: Callable[[Feature, pd.DataFrame, Path], float], quick: bool
) -> Table:
    shapes, rows = TINY if quick else SHAPES, [[feature.name] for feature in FEATURES]
    for shape in shapes:
        with tempfile.TemporaryDirectory() as folder:
            table, path = draw(*shape), Path(folder, "data.csv")
            table.to_csv(path, index=False)
            for feature, row in zip(FEATURES, rows, strict=True):
                row.append(figure(seconds(feature, table, path)))
    return Table(title, text, ["feature", *(f"{n:,} × {p}" for n, p in shapes)], rows)
