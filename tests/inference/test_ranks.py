"""Order statistics, against NumPy's."""

import numpy as np

from hdrobust.inference.ranks import median, ranked, renumbered


def test_they_are_numpys_at_any_length_and_with_ties():
    rng = np.random.default_rng(0)
    for n in [1, 2, 3, 4, 101, 1000, 5001]:
        for values in rng.normal(size=n), 1.0 * rng.integers(0, 4, n):
            before, rank = values.copy(), rng.integers(n)
            assert median(values) == np.median(values)
            assert ranked(values, rank) == np.sort(values)[rank]
            assert np.array_equal(values, before)
        codes = rng.integers(0, 3 * n, n)
        assert np.array_equal(renumbered(codes), np.unique(codes, return_inverse=True)[1])
