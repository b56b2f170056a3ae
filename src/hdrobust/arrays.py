"""The array type of the annotations, and the check that every positive parameter shares."""

import math

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def require_positive(name: str, value: float) -> None:
    if not (math.isfinite(value) and value > 0):
        raise ValueError(f"{name} must be positive and finite, not {value}")
