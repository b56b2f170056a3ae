"""The study behind docs/inference.md: `python -m benchmarks.coverage [PART ...] [--effort 0.2]`.

Each replicate draws its errors anew, and every fifth its design. Coverage is that of the nominal
95% intervals of `hd.fit`, in thousandths, ± its Monte Carlo standard error. Bold is over 15
away from the nominal figure.
"""

import argparse
import itertools
import zlib
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
import statsmodels.datasets
from scipy import stats

import hdrobust as hd
from benchmarks.tables import Table
from hdrobust.arrays import Array

KAPPAS = (0.01, 0.1, 0.5, 0.75)
REPLICATES = dict(zip(KAPPAS, (600, 160, 80, 100), strict=True))
ERRORS = {"normal": stats.norm(), "t3": stats.t(3), "laplace": stats.laplace()}
ERRORS["skewed"] = stats.gamma(2, loc=-2)
HELD_OUT_ERRORS = {"logistic": stats.logistic(), "t2": stats.t(2), "gumbel": stats.gumbel_r()}
DESIGNS = ("gaussian", "correlated", "elliptical", "binary", "skewed", "anes96", "fair", "star98")
Rng = np.random.Generator


@cache
def loss_named(name: str, kappa: float) -> Any:
    if name == "optimal":
        return hd.optimal_loss(stats.laplace(), kappa)
    if name == "custom":
        return hd.CustomLoss(lambda x: np.logaddexp(x, -x), np.tanh)
    return {
        "L2": hd.L2(),
        "Huber(1)": hd.Huber(1.0),
        "Huber(0.1)": hd.Huber(0.1),
        "L1": hd.L1(),
        "Quantile(0.9)": hd.Quantile(0.9),
        "Quantile(0.25)": hd.Quantile(0.25),
        "Power(1.5)": hd.Power(1.5),
        "chosen": None,
    }[name]


def design(kind: str, n: int, p: int, rng: Rng) -> Array:
    G = rng.standard_normal((n, p))
    simulated = {
        "gaussian": lambda: G,
        "correlated": lambda: np.cumsum(G, axis=1) + 5,
        "elliptical": lambda: G * rng.exponential(size=(n, 1)),
        "binary": lambda: G > 0.84,
        "skewed": lambda: np.exp(G),
        "uniform": lambda: rng.uniform(size=(n, p)),
        "mixed": lambda: np.where(np.arange(p) % 2, G + G[:, :1] > 0, rng.poisson(2, (n, p))),
        "groups": lambda: np.eye(p + 1)[np.arange(n) % (p + 1), 1:],
    }
    return simulated[kind]() if kind in simulated else real_design(kind, n, p, rng)


@cache
def real_columns(name: str) -> Array:
    X = getattr(statsmodels.datasets, name).load_pandas().exog.to_numpy(float)
    return (X - X.mean(axis=0)) / X.std(axis=0)


def real_design(name: str, n: int, p: int, rng: Rng) -> Array:
    """n rows of a data set: its columns, then their products, skipping the dependent ones."""
    X = rng.permutation(real_columns(name))[:n]
    terms = (itertools.combinations_with_replacement(X.T, degree) for degree in range(1, 6))
    basis, columns = np.zeros((p + 1, n)), []
    basis[0] = n**-0.5
    for factors in itertools.chain.from_iterable(terms):
        column = rest = np.prod(factors, axis=0)
        for _ in range(2):
            rest = rest - basis @ rest @ basis
        if np.linalg.norm(rest) > 1e-3 * np.linalg.norm(column):
            columns.append(column)
            basis[len(columns)] = rest / np.linalg.norm(rest)
            if len(columns) == p:
                break
    return np.transpose(columns)


class Study:
    def __init__(self, seed: int, effort: float) -> None:
        self.seed, self.effort = seed, effort

    def draws(
        self, kind: str, errors: str, kappa: float, tag: str, n: int = 300, spare: int = 0
    ) -> Iterator[tuple[Array, Array, Rng]]:
        """Designs and responses with `spare` extra rows. Every true coefficient is zero."""
        rng = np.random.default_rng([self.seed, zlib.crc32(f"{kind}{errors}{kappa}{tag}".encode())])
        for index in range(max(round(self.effort * REPLICATES[kappa]), 3)):
            if index % 5 == 0:
                X = design(kind, n + spare, round(kappa * n), rng)
            yield X, (ERRORS | HELD_OUT_ERRORS)[errors].rvs(n + spare, random_state=rng), rng

    def coverage(
        self, loss: str, kind: str, errors: str, kappa: float, model: Callable | None = None
    ) -> str:
        """`model` turns a design and errors into a response and weights."""
        rates = []
        for X, y, rng in self.draws(kind, errors, kappa, loss):
            y, weights = model(X, y, rng) if model else (y, None)
            pvalues = hd.fit(X, y, loss_named(loss, kappa), weights=weights).pvalues[1:]
            rates += [np.mean(pvalues[pvalues >= 0] > 0.05)] if np.any(pvalues >= 0) else []
        return rate(rates)

    def slopes(self) -> Table:
        losses = ["L2", "Huber(1)", "Huber(0.1)", "L1", "Quantile(0.9)", "Power(1.5)"]
        rows = []
        for (i, loss), (j, kappa) in itertools.product(
            enumerate([*losses, "optimal", "custom", "chosen"]), enumerate(KAPPAS)
        ):
            laws = itertools.islice(itertools.cycle(ERRORS), i + j, None)
            cells = [self.coverage(loss, kind, next(laws), kappa) for kind in DESIGNS]
            rows.append([loss, str(kappa), *cells])
        text = f"The errors rotate over the cells through {', '.join(ERRORS)}."
        return Table("Slopes", text, ["loss", "κ", *DESIGNS], rows)

    def held_out(self) -> Table:
        cases = zip(("uniform", "mixed", "modechoice"), HELD_OUT_ERRORS, strict=True)
        losses = ("Huber(1)", "L1", "Quantile(0.25)", "chosen")
        rows = [
            [kind, errors, loss, *(self.coverage(loss, kind, errors, kappa) for kappa in KAPPAS)]
            for (kind, errors), loss in itertools.product(cases, losses)
        ]
        text = "Designs and errors that played no part in setting the method's constants."
        return by_kappa("Held out", text, ["design", "errors", "loss"], rows)

    def hard(self) -> Table:
        cases = itertools.product(("groups", "randhie"), ("Huber(1)", "L1", "Quantile(0.9)"))
        rows = [
            [kind, loss, *(self.coverage(loss, kind, "t3", kappa) for kappa in KAPPAS)]
            for kind, loss in cases
        ]
        return by_kappa("Sparse designs", "t3 errors.", ["design", "loss"], rows)

    def weights(self) -> Table:
        models = {
            "weights, equal errors": lambda X, e, rng: (e, np.exp(X[:, 0])),
            "inverse variances": lambda X, e, rng: (e * np.exp(-X[:, 0] / 2), np.exp(X[:, 0])),
        }
        rows = [
            [name, loss, *(self.coverage(loss, "gaussian", "t3", k, model) for k in KAPPAS)]
            for (name, model), loss in itertools.product(models.items(), ("L2", "Huber(1)", "L1"))
        ]
        return by_kappa("Weights", "Weights exp(x₁), t3 errors.", ["model", "loss"], rows)

    def heteroskedastic(self) -> Table:
        rows = []
        for loss in ("L2", "Huber(1)", "L1"):
            first, others = [], []
            for kappa in KAPPAS:
                pvalues = [
                    hd.fit(X, y * np.abs(X[:, 0]), loss_named(loss, kappa)).pvalues
                    for X, y, _ in self.draws("gaussian", "normal", kappa, loss)
                ]
                first.append(rate([each[1] > 0.05 for each in pvalues]))
                others.append(rate([np.mean(each[2:] > 0.05) for each in pvalues]))
            rows += [[loss, "x₁", *first], [loss, "the others", *others]]
        text = "Normal errors times |x₁|, with no weights."
        return by_kappa("Errors that depend on the design", text, ["loss", "slope"], rows)

    def intercept(self) -> Table:
        rows = []
        for loss, errors in itertools.product(("Huber(1)", "L1"), ("t3", "skewed")):
            cells = []
            for kappa in KAPPAS:
                chosen = loss_named(loss, kappa)
                limit = hd.risk(chosen, ERRORS[errors], kappa).intercept
                draws = self.draws("gaussian", errors, kappa, loss)
                fits = (hd.fit(X, y - limit, chosen) for X, y, _ in draws)
                cells.append(rate([fit.pvalues[0] > 0.05 for fit in fits]))
            rows.append([loss, errors, *cells])
        text = "The target is the limit `hd.risk(...).intercept`."
        return by_kappa("Intercept", text, ["loss", "errors"], rows)

    def prediction(self) -> Table:
        rows = []
        cases = ("gaussian", "elliptical", "skewed"), ("Huber(1)", "L1", "Quantile(0.9)")
        for kind, loss in zip(*cases, strict=True):
            inside, below = [], []
            for kappa in KAPPAS:
                rates = []
                for X, y, _ in self.draws(kind, "skewed", kappa, loss, spare=300):
                    fit = hd.fit(X[:300], y[:300], loss_named(loss, kappa))
                    limits = fit.predict_quantile(X[300:], [0.025, 0.975, 0.9])
                    rates.append(np.mean(y[300:, None] <= limits, axis=0))
                low, high, ninth = np.transpose(rates)
                inside.append(rate(high - low))
                below.append(rate(ninth, 0.9))
            rows += [[kind, loss, "95% interval", *inside], [kind, loss, "0.9 quantile", *below]]
        text = "300 new rows a replicate, skewed errors."
        return by_kappa("Prediction", text, ["design", "loss", "target"], rows)

    def choice(self) -> Table:
        rows = []
        for errors in ERRORS:
            cells = []
            for kappa in KAPPAS:
                risks = []
                for X, y, _ in self.draws("gaussian", errors, kappa, "choice", n=500):
                    fit = hd.fit(X, y)
                    fits = [fit, *(hd.fit(X, y, loss) for loss in fit.candidates)]
                    risks.append([each.params[1:] @ each.params[1:] for each in fits])
                chosen, *fixed = np.transpose(risks)
                best = min(fixed, key=np.mean)
                error = np.std(chosen - best) / np.sqrt(len(best)) / best.mean()
                cells.append(f"{chosen.mean() / best.mean():.3f} ±{error:.3f}")
            rows.append([errors, *cells])
        text = "Mean ‖β̂ − β‖² of the chosen loss over that of the best candidate, at n = 500."
        return by_kappa("Choice of loss", text, ["errors"], rows)


def rate(rates: Any, nominal: float = 0.95) -> str:
    if not len(rates):
        return "no interval"
    mean, error = 1000 * np.mean(rates), 1000 * np.std(rates) / np.sqrt(len(rates))
    text = f"{mean:.0f} ±{error:.0f}"
    return text if abs(mean - 1000 * nominal) <= 15 else f"**{text}**"


def by_kappa(title: str, text: str, header: list[str], rows: list[list[str]]) -> Table:
    return Table(title, text, [*header, *(f"κ = {kappa}" for kappa in KAPPAS)], rows)


def main() -> None:
    parts = ["slopes", "held_out", "hard", "weights", "heteroskedastic"]
    parts += ["intercept", "prediction", "choice"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts, help=f"any of {', '.join(parts)}")
    parser.add_argument("--seed", type=int, default=2013)
    parser.add_argument("--effort", type=float, default=1.0, help="scales the replicates")
    options = parser.parse_args()
    if not set(options.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    study = Study(options.seed, options.effort)
    for part in options.parts:
        print(getattr(study, part)().markdown(), flush=True)


if __name__ == "__main__":
    main()
