"""Losses and their derivatives, each multiplied by its c so that they compare."""

from workflow.scripts.figures import canvas
from workflow.scripts.figures.canvas import Drawn, Source

DASHES = ["--", ":", "-", "-."]


def draw(source: Source) -> Drawn:
    table = source.table("curves")
    table = table.assign(label=table.method)
    if table.kappa.nunique() > 1 or table.model.nunique() > 1:
        table["label"] += ", " + table.model + table.kappa.map(", κ = {:g}".format)
    looks = canvas.looks(table.label)
    figure, ((top, bottom),) = canvas.panels(1, rows=2, height=3.0)
    entries = {}
    for index, (label, curve) in enumerate(canvas.groups(table, "label")):
        dashes = DASHES[index % len(DASHES)]
        canvas.line(top, curve.x, curve.rho - curve.rho.min(), looks[label], linestyle=dashes)
        canvas.line(bottom, curve.x, curve.psi, looks[label], linestyle=dashes)
        entries[label] = {"color": looks[label]["color"], "marker": "", "linestyle": dashes}
    top.set(ylabel=r"$c\,\rho(x)$")
    bottom.set(xlabel="residual $x$", ylabel=r"$c\,\psi(x)$")
    canvas.legend(figure, entries)
    return figure, canvas.plotted(table, extra=["x", "rho", "psi"])
