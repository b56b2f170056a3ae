"""From the laws that users give to the measures that the theory integrates over."""

from typing import Any

import numpy as np

from hdrobust.laws import GaussianMixture, Law, is_sample, sample_values
from hdrobust.theory.density import Density, Powers
from hdrobust.theory.measures import Components, Measure

MAX_VALUES = 2_000_000


def read_law(law: Law, name: str, powers: Powers, origin: float | None = None) -> Measure:
    """The measure of a law, with tails that are right for the mean of |x| to these powers.

    Atoms keep their digits about `origin`, which is by default their median.
    """
    if isinstance(law, GaussianMixture):
        return Components(law.weights, law.means, law.sds, origin)
    if is_sample(law):
        values, counts = np.unique(sample_values(law, name), return_counts=True)
        _require_size(name, len(values))
        return Components(counts / counts.sum(), values, 0 * values, origin)
    if hasattr(law, "icdf"):
        return Density(_RandomVariable(law), 0.0, 1.0, powers)
    standard, loc, scale = _standardise(law, name)
    if standard.name == "norm":
        return Components(np.ones(1), np.array([loc]), np.array([scale]))
    if hasattr(standard, "pdf"):
        return Density(standard, loc, scale, powers)
    low, high = standard.ppf(1e-16), standard.isf(1e-16)
    _require_size(name, high - low)
    values = getattr(standard.dist, "xk", np.arange(low, high + 1)).astype(float)
    mass = standard.pmf(values)
    return Components(mass / mass.sum(), values + loc, 0 * values)


def _standardise(law: Law, name: str) -> tuple[Any, float, float]:
    """A scipy.stats law without its location and scale, and those two."""
    family: Any = getattr(law, "dist", law)
    if not hasattr(family, "shapes"):
        raise ValueError(f"{name} must be a scipy.stats law, a GaussianMixture or an array")
    shapes = (family.shapes or "").replace(",", " ").split()
    given = dict(zip([*shapes, "loc", "scale"], getattr(law, "args", ()), strict=False))
    given |= getattr(law, "kwds", {})
    if missing := [shape for shape in shapes if shape not in given]:
        raise ValueError(f"{name}: the law {family.name} needs its parameter {missing[0]}")
    if any(np.ndim(value) for value in given.values()):
        raise ValueError(f"{name} must be one law, but its parameters are arrays")
    loc, scale = float(given.pop("loc", 0.0)), float(given.pop("scale", 1.0))
    standard = _Standard(family, given)
    if np.isnan(standard.support()).any() or not (np.isfinite(loc) and 0 < scale < np.inf):
        raise ValueError(f"{name}: the parameters of the law {family.name} are not valid")
    return standard, loc, scale


class _Standard:
    """A family with its shapes filled in. Freezing it with scipy would cost more than a solve."""

    def __init__(self, family: Any, shapes: dict[str, float]) -> None:
        self.dist, self.shapes, self.name = family, shapes, family.name

    def __getattr__(self, method: str) -> Any:
        function = getattr(object.__getattribute__(self, "dist"), method)
        return lambda *arguments: function(*arguments, **self.shapes)

    def __reduce__(self) -> tuple:
        return _Standard, (self.dist, self.shapes)


class _RandomVariable:
    """One of scipy's newer laws, such as `stats.Mixture`, under the older names."""

    def __init__(self, law: Any) -> None:
        self.pdf, self.logpdf, self.cdf = law.pdf, law.logpdf, law.cdf
        self.ppf, self.support = law.icdf, law.support


def _require_size(name: str, count: float) -> None:
    if not count <= MAX_VALUES:
        raise ValueError(f"{name} may take at most {MAX_VALUES:,} distinct values")
