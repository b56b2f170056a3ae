"""The simulated mean r² over its limit, less one, for each n."""

from workflow.scripts.figures import canvas
from workflow.scripts.figures.canvas import Drawn, Source


def draw(source: Source) -> Drawn:
    table = canvas.relative(source.table("summary", quantity="r2"))
    looks = canvas.looks(table.n)
    by_series = list(canvas.groups(table, "model", "method"))
    figure, axes = canvas.panels(len(by_series), height=2.2)
    for ax, ((model, method), series) in zip(axes, by_series, strict=True):
        for index, (n, cells) in enumerate(canvas.groups(series, "n")):
            x = cells.kappa + canvas.dodge(index, len(looks), 0.008)
            canvas.points(
                ax, x, cells.excess, cells.excess_se, looks[n], linestyle="-", linewidth=0.6
            )
        canvas.reference(ax, 0)
        ax.set(xlabel=canvas.KAPPA, ylabel="relative error (%)")
        if len(by_series) > 1:
            ax.set(title=canvas.literal(f"{method}, {model}"))
    canvas.legend(figure, {f"n = {n}": look for n, look in looks.items()})
    return figure, canvas.plotted(table, extra=["excess", "excess_se"])
