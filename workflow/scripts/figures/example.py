"""The worked example: intervals for the main effects, ours and those of statsmodels' RLM."""

from workflow.scripts.figures import canvas
from workflow.scripts.figures.canvas import Drawn, Source
from workflow.scripts.tables import read_table


def draw(source: Source) -> Drawn:
    table = read_table("results/example/coefficients.csv.gz")
    table = table[table.main_effect].drop(columns="main_effect")
    terms = list(dict.fromkeys(table.term))
    looks = canvas.looks(table.fit)
    figure, (ax,) = canvas.panels(1, height=2.9)
    for index, (label, rows) in enumerate(canvas.groups(table, "fit")):
        y = rows.term.map(terms.index) + 0.3 * (index - 0.5)
        reach = [rows.estimate - rows.low, rows.high - rows.estimate]
        ax.errorbar(rows.estimate, y, xerr=reach, linestyle="", elinewidth=0.9, **looks[label])
    ax.axvline(0, color="0.4", linewidth=0.6, marker="", zorder=1)
    ax.set_yticks(range(len(terms)), terms)
    ax.invert_yaxis()
    ax.set(xlabel="points per standard deviation")
    canvas.legend(figure, looks)
    return figure, table
