"""The risk curves that the options of `hdrobust risk` describe, and their plot."""

from argparse import Namespace
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

import hdrobust as hd
from hdrobust import laws
from hdrobust.cli.output import Records
from hdrobust.spelling import OPTIMAL, parse_law, parse_loss, parse_penalty

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Curve = Callable[[float], float]
HUBER_THRESHOLDS = (0.5, 1.0, 2.0)  # in units of the errors' spread
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]


def read_curves(options: Namespace) -> dict[str, Curve]:
    """For each loss, as it was spelled, r² as a function of kappa."""
    errors = parse_law(options.errors)
    spelled = {key: vars(options)[key] for key in ("radii", "weights", "signal")}
    setting = {key: parse_law(text) for key, text in spelled.items() if text is not None}
    if options.penalty is not None:
        setting["penalty"] = parse_penalty(options.penalty)

    def curve(text: str) -> Curve:
        if text.strip().lower() == OPTIMAL:
            return _optimal_curve(errors, setting)
        loss = parse_loss(text)
        return lambda kappa: hd.risk(loss, errors, kappa, intercept=options.intercept, **setting).r2

    return {text: cache(curve(text)) for text in options.loss or _default_losses(errors)}


def _default_losses(errors: laws.Law) -> list[str]:
    """Huber's threshold is in the units of y, so it follows the errors' spread."""
    sample = (
        errors if laws.is_sample(errors) else laws.draw(errors, 10**5, np.random.default_rng(0))
    )
    distances = np.abs(sample - np.median(sample))
    spread = 1.4826 * float(np.median(distances[distances > 0])) if distances.any() else 1.0
    return ["l2", "l1", *(f"huber({float(f'{k * spread:.2g}'):g})" for k in HUBER_THRESHOLDS)]


def _optimal_curve(errors: laws.Law, setting: dict[str, Any]) -> Curve:
    if setting:
        raise ValueError(f"the optimal loss is compared only without --{next(iter(setting))}")
    return lambda kappa: hd.optimal_loss(errors, kappa).r2


def plot_curves(records: Records, title: str) -> "Figure":
    """The risks, and each as a multiple of the least, which shows where the ranking changes."""
    from matplotlib.figure import Figure

    names = list(dict.fromkeys(record["loss"] for record in records))
    ordered = sorted(records, key=lambda record: record["kappa"])
    kappa = [record["kappa"] for record in ordered[:: len(names)]]
    r2 = np.reshape([record["r2"] for record in ordered], (len(kappa), len(names))).T
    shown = np.where(np.isfinite(r2) & (r2 > 0), r2, np.nan)
    least = r2.min(axis=0)
    ratios = shown / np.where(least > 0, least, np.nan)

    figure = Figure(figsize=(9, 4), layout="constrained")
    figure.suptitle(title if len(title) <= 90 else f"{title[:90]}…", parse_math=False)
    absolute = figure.add_subplot(1, 2, 1, xlabel="κ = p/n", ylabel="risk r²")
    relative = figure.add_subplot(1, 2, 2, xlabel="κ = p/n", ylabel="risk / least risk")
    for i, name in enumerate(names):
        style: dict[str, Any] = {"color": COLOURS[i % 7], "linestyle": ["-", "--", "-."][i % 3]}
        style["marker"] = "o" if len(kappa) < 10 else ""
        label = f"{name} (infinite)" if np.isinf(r2[i]).all() else name
        absolute.plot(kappa, shown[i], label=label, **style)
        relative.plot(kappa, ratios[i], **style)
    if not np.isnan(shown).all():
        absolute.set_yscale("log")
    for text in absolute.legend(frameon=False).get_texts():
        text.set_parse_math(False)
    for axes in (absolute, relative):
        axes.grid(color="0.92")
        axes.spines[["top", "right"]].set_visible(False)
    return figure
