"""Removing the mean or a straight line."""

import itertools
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.routines.creation.arrays import arange
from clarray.routines.manipulation.joining import concatenate
from clarray.routines.manipulation.slicing import along
from clarray.routines.operands import default_float
from clarray.scipy.host import on_host
from clarray.spec import dtypes


def detrend(
    data: Any, axis: int = -1, type: str = "linear", bp: Any = 0, overwrite_data: bool = False
) -> ClArray:
    """`data` less its mean, or less the least-squares line of each piece between the indices `bp`."""
    if type not in ("linear", "l", "constant", "c"):
        raise ValueError(f"type must be 'linear' or 'constant', not {type!r}")
    x = as_array_beside(data, bp)
    if type in ("constant", "c"):
        return x - x.mean(axis, keepdims=True)
    axis = normalize_axis_index(axis, x.ndim)
    cuts = np.unique([0, *on_host(bp).ravel(), x.shape[axis]]).tolist()
    if cuts[0] < 0 or cuts[-1] > x.shape[axis]:
        raise ValueError("the breakpoints must lie within the axis")
    y = x if x.dtype.char in "fdFD" else x.astype(default_float(x))
    pieces = [_less_line(along(y, axis, *ends), axis) for ends in itertools.pairwise(cuts)] or [y.copy()]
    result = concatenate(pieces, axis) if len(pieces) > 1 else pieces[0]
    if overwrite_data and y is x:
        x[...] = result
        return x
    return result


def _less_line(x: ClArray, axis: int) -> ClArray:
    """Over times that are centred, the mean and the slope do not depend on each other."""
    n, centred = x.shape[axis], x - x.mean(axis, keepdims=True)
    if n == 1:
        return centred
    times = arange(1 - n, n, 2, device=x.device).astype(dtypes.real_part(x.dtype)) * (1 / n)
    times = times.reshape(n, *[1] * (x.ndim - axis - 1))
    return centred - times * ((centred * times).sum(axis, keepdims=True) * (3 * n / (n * n - 1)))
