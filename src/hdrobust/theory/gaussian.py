"""Partial moments of normal laws, without cancellation."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from hdrobust.arrays import Array
from hdrobust.theory.quadrature import on_panels


def normal_pdf(x: Array) -> Array:
    return np.exp(-0.5 * x * x) * 0.3989422804014327


class Split(NamedTuple):
    """A normal z against an interval: three probabilities, and two moments over the inside."""

    below: Array
    inside: Array
    above: Array
    first: Array
    second: Array


def split(mean: Array, sd: Array, low: Array, high: Array) -> Split:
    a, b = (low - mean) / sd, (high - mean) / sd
    tail_a, tail_b = ndtr(-np.abs(a)), ndtr(-np.abs(b))
    below, above = np.where(a > 0, 1 - tail_a, tail_a), np.where(b < 0, 1 - tail_b, tail_b)
    inside = np.where((a > 0) | (b < 0), np.abs(tail_a - tail_b), 1 - tail_a - tail_b)
    edge_a, edge_b = sd * normal_pdf(a), sd * normal_pdf(b)
    first = mean * inside + (edge_a - edge_b)
    second = mean * first + sd * sd * inside + (low * edge_a - high * edge_b)
    narrow = high - low < 0.15 * sd
    if narrow.any():
        narrow = np.broadcast_to(narrow, a.shape)
        mean, sd, low, high = (np.broadcast_to(x, a.shape)[narrow] for x in (mean, sd, low, high))
        z, weight = on_panels(low, high, 5)
        weight *= normal_pdf((z - mean) / sd) / sd
        for moment in (inside, first, second):
            moment[narrow] = weight.sum(axis=0)
            weight *= z
    return Split(below, inside, above, first, second)
