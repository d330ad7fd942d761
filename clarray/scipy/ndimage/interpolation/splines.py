"""The coefficients of the B-spline that passes through an array's values.

The recursive filter's response dies out within a few dozen elements. So it is applied as two short
correlations, in which no element waits for another.
"""

import functools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from clarray.core.array import ClArray
from clarray.routines.operands import default_float
from clarray.scipy.ndimage.arguments import as_input, as_mode
from clarray.scipy.ndimage.filters import linear
from clarray.spec.dtypes import DType

#: By order: the B-spline at the integers, up to a factor.
_SAMPLES = {2: (1, 6, 1), 3: (1, 4, 1), 4: (1, 76, 230, 76, 1), 5: (1, 26, 66, 26, 1)}
#: How the values go on beyond their ends. In other modes they are mirrored.
_EXTENSIONS = {"nearest": "reflect", "reflect": "reflect", "grid-wrap": "wrap"}
_STEP = 8


def check_order(order: int, least: int = 0) -> None:
    if not least <= order <= 5:
        raise RuntimeError(f"a spline's order must be from {least} to 5, not {order}")


@functools.cache
def _responses(order: int, dtype: DType) -> tuple[np.ndarray, np.ndarray]:
    """Two filters whose product inverts the sampled B-spline. The second's taps are `_STEP` apart.

    For each pole z, they split the series of 1 / (1 - z S) into its first terms and a series in (z S)**_STEP.
    """
    poles = [z for z in np.roots(_SAMPLES[order]).real if abs(z) < 1]
    reach = int(math.log(np.finfo(dtype).eps / 4) / math.log(max(map(abs, poles)) ** _STEP))
    starts, away = [(1 - z) * z ** np.arange(_STEP) for z in poles], abs(np.arange(-reach, reach + 1))
    near = functools.reduce(np.convolve, [np.convolve(each, each[::-1]) for each in starts])
    tails = [z ** (_STEP * away) / (1 - z ** (2 * _STEP)) for z in poles]
    far = functools.reduce(functools.partial(np.convolve, mode="same"), tails)
    return (near + near[::-1]) / 2, (far + far[::-1]) / 2


def passes(x: ClArray, order: int, axes: Iterable[int], mode: Any) -> list[linear.Pass]:
    real, extension = default_float(x), _EXTENSIONS.get(as_mode(mode), "mirror")
    near, far = _responses(order, real)

    def along(axis: int) -> linear.Pass:
        first, second = (
            linear.along_axis(near, axis, extension),
            linear.along_axis(far, axis, extension, step=_STEP),
        )
        return lambda part, cval, dtype: second(first(part, cval, real), cval, dtype)

    return [along(axis) for axis in axes if x.shape[axis] > 1]


def spline_filter1d(
    input: Any, order: int = 3, axis: int = -1, output: Any = np.float64, mode: str = "mirror"
) -> ClArray:
    """The coefficients of the interpolating spline along one axis."""
    check_order(order)
    x = as_input(input, output)
    steps = passes(x, order, [normalize_axis_index(axis, x.ndim)], mode) if order > 1 else []
    return linear.in_passes(x, steps, output, 0.0)


def spline_filter(input: Any, order: int = 3, output: Any = np.float64, mode: str = "mirror") -> ClArray:
    """The coefficients of the interpolating spline along all axes."""
    check_order(order, 2)
    x = as_input(input, output)
    return linear.in_passes(x, passes(x, order, range(x.ndim), mode), output, 0.0)
