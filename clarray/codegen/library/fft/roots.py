"""Roots of unity, as accurate for the longest transforms as for the shortest."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_QUARTER_TURNS = np.array([1, -1j, -1, 1j])


def roots(powers: Any, n: int) -> NDArray[np.complex128]:
    """exp(-2 pi i `powers` / n). Whole quarter turns come off in integers, so the angle is small."""
    quarters, rest = np.divmod(4 * (np.asarray(powers, np.int64) % n) + n // 2, n)
    # Where the host has longer floats, they keep an angle's error to that of one rounding.
    angles = np.asarray((rest - n // 2) * (2 * np.arctan(np.longdouble(1)) / n), np.float64)
    return (np.cos(angles) - 1j * np.sin(angles)) * _QUARTER_TURNS[quarters % 4]


def chirp(n: int) -> NDArray[np.complex128]:
    """exp(-pi i k^2 / n) for each k below n."""
    k = np.arange(n, dtype=np.int64)
    high, low = np.divmod(k, 1 << 16)  # k * k itself could overflow
    return roots((k * high % (2 * n) << 16) + k * low, 2 * n)
