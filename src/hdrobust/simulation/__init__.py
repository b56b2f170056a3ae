"""Monte Carlo experiments: draw data, fit it, measure the fit, and store every replicate."""

from hdrobust.simulation.cells import Cell, Model
from hdrobust.simulation.methods import Method

__all__ = ["Cell", "Method", "Model"]
