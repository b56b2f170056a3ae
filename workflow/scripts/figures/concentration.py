"""The variance of r² against n, with a line of slope -1 through the largest n."""

from workflow.scripts.figures import canvas
from workflow.scripts.figures.canvas import Drawn, Source


def draw(source: Source) -> Drawn:
    table = source.table("summary", quantity="var(r2)")
    looks = canvas.looks(table.method)
    figure, (ax,) = canvas.panels(1, height=2.1)
    for (method, *_), cells in canvas.groups(table.round({"kappa": 2}), "method", "model", "kappa"):
        largest = cells.loc[cells.n.idxmax()]
        canvas.line(ax, cells.n, largest["mean"] * largest.n / cells.n, looks[method])
        canvas.points(ax, cells.n, cells["mean"], cells.se, looks[method])
    canvas.log_scale(ax, "x")
    canvas.log_scale(ax, "y")
    ax.set(xlabel="$n$", ylabel="variance of $r^2$")
    canvas.legend(figure, looks)
    return figure, canvas.plotted(table)
