"""Simulated mean r² on the theory's curves, and beneath it the difference in per cent."""

import numpy as np

from workflow.scripts.figures import canvas
from workflow.scripts.figures.canvas import Drawn, Source
from workflow.scripts.tables import where

FILLS = ["full", "none", "left", "bottom"]


def draw(source: Source) -> Drawn:
    simulated = canvas.relative(source.table("summary", quantity="r2"))
    theory = source.table("theory", quantity="r2")
    panel_by = source.panels
    line_by = "method" if panel_by == "model" else "model"
    looks = canvas.looks(simulated[line_by])
    sizes = sorted(set(simulated.n), reverse=True)
    fills = {n: {"fillstyle": FILLS[index % len(FILLS)]} for index, n in enumerate(sizes)}
    # Points that share a kappa stand side by side in the lower panel.
    slots = [(label, n) for label in looks for n in reversed(sizes)]
    step = min(0.06 / len(slots), 0.012) * simulated.kappa.max()

    figure, stacks = canvas.panels(simulated[panel_by].nunique(), rows=2, height=3.5)
    for (top, bottom), (title, panel) in zip(
        stacks, canvas.groups(simulated, panel_by), strict=True
    ):
        for label, curve in canvas.groups(where(theory, **{panel_by: title}), line_by):
            canvas.line(top, curve.kappa, curve.predicted, looks[label])
        for (label, n), cells in canvas.groups(panel, line_by, "n"):
            look = looks[label] | fills[n]
            shift = step * (slots.index((label, n)) - (len(slots) - 1) / 2)
            canvas.points(top, cells.kappa, cells["mean"], cells.se, look)
            canvas.points(bottom, cells.kappa + shift, cells.excess, cells.excess_se, look)
        if np.nanmax(panel["mean"]) > 20 * np.nanmin(panel["mean"]) > 0:
            canvas.log_scale(top)
        canvas.reference(bottom, 0)
        bottom.sharex(top)
        top.set(title=canvas.literal(title))
        bottom.set(xlabel=canvas.KAPPA)
    stacks[0, 0].set(ylabel="mean $r^2$")
    stacks[0, 1].set(ylabel="over the limit (%)")
    dot = {"color": "0.3", "marker": "o", "linestyle": ""}
    by_size = {f"n = {n}": dot | fills[n] for n in reversed(sizes) if len(sizes) > 1}
    canvas.legend(figure, looks | by_size)
    return figure, canvas.plotted(simulated, theory, extra=["excess", "excess_se"])
