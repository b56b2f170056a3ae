"""How far statsmodels' coefficients are from ours on the same draws, and its unconverged fits."""

import pandas as pd

from workflow.scripts.figures import canvas
from workflow.scripts.figures.canvas import Drawn, Source

ROUNDING = 1e-16


def draw(source: Source) -> Drawn:
    fits = source.table("replicates", engine="statsmodels")
    cells = fits.groupby(["method", "n", "kappa"], sort=False)
    table = pd.DataFrame(
        {
            "replicates": cells.size(),
            "median_distance": cells.distance.median(),
            "largest_distance": cells.distance.max(),
            "mean": cells.unconverged.mean(),
            "se": cells.unconverged.sem(),
        }
    ).reset_index()
    looks = canvas.looks(table.n)
    figure, stacks = canvas.panels(table.method.nunique(), rows=2, height=3.3)
    for (top, bottom), (method, panel) in zip(stacks, canvas.groups(table, "method"), strict=True):
        for index, (n, rows) in enumerate(canvas.groups(panel, "n")):
            x = rows.kappa + canvas.dodge(index, len(looks))
            median = rows.median_distance.clip(lower=ROUNDING)
            top.plot(x, median, **looks[n])
            top.vlines(
                x,
                median,
                rows.largest_distance.clip(lower=ROUNDING),
                looks[n]["color"],
                linewidth=0.6,
            )
            canvas.points(bottom, x, 100 * rows["mean"], 100 * rows.se, looks[n])
        top.set(yscale="log", title=canvas.literal(method))
        bottom.set(xlabel=canvas.KAPPA)
        bottom.set_ylim(-2, max(10, bottom.get_ylim()[1]))
    stacks[0, 0].set(ylabel="relative distance")
    stacks[0, 1].set(ylabel="unconverged (%)")
    canvas.legend(figure, {f"n = {n}": look for n, look in looks.items()})
    extra = ["median_distance", "largest_distance"]
    return figure, canvas.plotted(table.assign(quantity="unconverged"), extra=extra)
