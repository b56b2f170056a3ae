"""Fits of data, with intervals, risk estimates and a choice of loss that hold when p/n is large."""

from hdrobust.inference.fitting import fit
from hdrobust.inference.results import Fit

__all__ = ["Fit", "fit"]
