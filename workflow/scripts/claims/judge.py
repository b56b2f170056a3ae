"""How simulated numbers become a verdict."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats

HOLDS, FAILED, UNRESOLVED, NOT_RUN = "holds", "FAILED", "unresolved", "not run"
COVERAGE_BAND = (0.935, 0.965)
ROUNDING = 1e-9


@dataclass(frozen=True)
class Finding:
    """A verdict, and the one cell that is shown for it."""

    verdict: str
    predicted: float = np.nan
    simulated: float = np.nan
    se: float = np.nan
    n: float = np.nan
    kappa: float = np.nan
    cells: int = 0

    def provided(self, condition: bool) -> "Finding":
        return self if condition else replace(self, verdict=FAILED)


def finding(verdict: str, row: pd.Series, cells: int = 1) -> Finding:
    return Finding(verdict, row.predicted, row["mean"], row.se, row.n, row.kappa, cells)


@dataclass(frozen=True)
class Judge:
    level: float  # the chance that Monte Carlo error alone fails a true claim
    finite_size: float

    def margin(self, rows: pd.DataFrame) -> pd.Series:
        """The Monte Carlo error allowed in each row, with Bonferroni's correction across them."""
        return rows.se * stats.t.isf(self.level / (2 * len(rows)), rows.replicates - 1)

    def bias(self, rows: pd.DataFrame) -> pd.Series:
        """The relative bias allowed at finite size."""
        slack = (rows.n - rows.p).where(rows.penalty == "", rows.n)
        return self.finite_size / np.minimum(rows.p, slack)

    def risk_agrees(self, rows: pd.DataFrame) -> Finding:
        """An unpenalised mean r² may lie above its limit at finite size, but not below it."""
        bias = self.bias(rows) * rows.predicted
        return self.agrees(rows, above=bias, below=bias.where(rows.penalty != "", 0.0))

    def roughly_agrees(self, rows: pd.DataFrame) -> Finding:
        """For ratios and the like, whose bias has no known sign."""
        bias = self.bias(rows) * rows.predicted.abs()
        return self.agrees(rows, above=bias, below=bias)

    def probability_agrees(self, rows: pd.DataFrame) -> Finding:
        bias = self.bias(rows) * np.sqrt(rows.predicted * (1 - rows.predicted))
        return self.agrees(rows, above=bias, below=bias)

    def agrees(
        self, rows: pd.DataFrame, above: pd.Series | float = 0.0, below: pd.Series | float = 0.0
    ) -> Finding:
        """Each mean is within its margin of the prediction. The closest call is shown."""
        gap = rows["mean"] - rows.predicted
        rounding = ROUNDING * rows.predicted.abs()
        used = (
            gap.abs() / (self.margin(rows) + rounding + np.where(gap > 0, above, below))
        ).fillna(np.inf)
        used = used.where(rows.failed == 0, np.inf)
        return finding(HOLDS if used.max() <= 1 else FAILED, rows.loc[used.idxmax()], len(rows))

    def exceeds(self, rows: pd.DataFrame, bound: pd.Series | float, sign: int = 1) -> Finding:
        """The means lie above the bound, or below it if `sign` is -1. The clearest cell is shown.

        It holds if some cell is clearly on that side, and fails if any is clearly on the other, or
        if the theory puts one there.
        """
        lead = (sign * (rows["mean"] - bound) / (self.margin(rows) + ROUNDING)).fillna(-np.inf)
        against = (lead < -1) | (sign * (rows.predicted - bound) < -ROUNDING) | (rows.failed > 0)
        if against.any():
            return finding(FAILED, rows.loc[lead[against].idxmin()], len(rows))
        return finding(HOLDS if lead.max() > 1 else UNRESOLVED, rows.loc[lead.idxmax()], len(rows))

    def covers(self, rows: pd.DataFrame, wanted: bool = True) -> Finding:
        """Whether every coverage is in the band, or if not `wanted`, whether one is not."""
        rows = rows.assign(predicted=np.mean(COVERAGE_BAND))
        outside = (rows["mean"] - rows.predicted).abs() - np.ptp(COVERAGE_BAND) / 2
        if (outside > self.margin(rows)).any() or (wanted and rows.failed.any()):
            verdict = FAILED if wanted else HOLDS
        elif (outside <= 0).all():
            verdict = HOLDS if wanted else FAILED
        else:
            verdict = UNRESOLVED
        return finding(verdict, rows.loc[outside.fillna(-1).idxmax()], len(rows))
