"""The compiler settings that the inner loops share.

A compiled function calls none from another file, since Numba's cache would miss a change to it.
"""

from numba import njit

# Sums may be reordered, so that they vectorise; infinities and NaN keep their meaning.
compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
