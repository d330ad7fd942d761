"""Windows that taper a signal."""

from collections.abc import Callable

import numpy as np

from clarray.core import ufuncs
from clarray.core.array import ClArray
from clarray.core.registry import routine
from clarray.routines.creation.arrays import arange, ones


def _window(length: float, shape: Callable[[ClArray], ClArray]) -> ClArray:
    """`shape` at evenly spaced points from -1 to 1, which makes the window exactly symmetric."""
    length = float(length)
    if length <= 1:
        return ones(int(length == 1))
    return shape(arange(1 - length, length, 2) / (length - 1))


@routine
def bartlett(M: float) -> ClArray:  # noqa: N803
    """A triangle of `M` points."""
    return _window(M, lambda x: 1 - abs(x))


@routine
def blackman(M: float) -> ClArray:  # noqa: N803
    """Blackman's sum of two cosines, at `M` points."""
    return _window(M, lambda x: 0.42 + 0.5 * ufuncs.cos(np.pi * x) + 0.08 * ufuncs.cos(2 * np.pi * x))


@routine
def hamming(M: float) -> ClArray:  # noqa: N803
    """A raised cosine of `M` points that ends at 0.08."""
    return _window(M, lambda x: 0.54 + 0.46 * ufuncs.cos(np.pi * x))


@routine
def hanning(M: float) -> ClArray:  # noqa: N803
    """A raised cosine of `M` points that ends at 0."""
    return _window(M, lambda x: 0.5 + 0.5 * ufuncs.cos(np.pi * x))
