"""The kinds of figure. Each is a module whose `draw` returns the figure and its numbers."""

from hdrobust.simulation.methods import FIT_MEASURES, INTERVAL_MEASURES

# For each kind: the measures that it can show, and whether it needs `pairs` of losses.
KINDS = {
    "values": (FIT_MEASURES, False),
    "relative_error": (FIT_MEASURES, False),
    "ratio": (FIT_MEASURES, True),
    "concentration": (FIT_MEASURES, False),
    "loss_shapes": (FIT_MEASURES, False),
    "huber_map": (FIT_MEASURES, False),
    "engines": (("risk",), False),
    "contrasts": (("direction",), False),
    "norms": (("direction",), True),
    "residuals": (("residuals",), False),
    "leave_one_out": (("leave_one_out",), False),
    "quantile_coverage": (("quantile_coverage",), False),
    "intervals": (INTERVAL_MEASURES, False),
}

# The figure of an experiment that asks for none in particular, by its measure.
DEFAULT_KINDS = {
    "risk": "values",
    "direction": "contrasts",
    "residuals": "residuals",
    "leave_one_out": "leave_one_out",
    "quantile_coverage": "quantile_coverage",
    **dict.fromkeys(INTERVAL_MEASURES, "intervals"),
}
