"""Weighted means, and ranges."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from clarray.core import elementwise, precision, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.primitives.reducing import Axes
from clarray.core.registry import routine
from clarray.core.views import scalar_if_0d
from clarray.spec import layout
from clarray.spec.dtypes import FLOAT64


@routine
def ptp(a: Any, axis: Any = None, out: ClArray | None = None, keepdims: bool = False) -> ClArray:
    """The greatest element less the least."""
    a = as_array_beside(a, out)
    return ufuncs.subtract(a.max(axis, keepdims=keepdims), a.min(axis, keepdims=keepdims), out=out)


def aligned_weights(weights: ClArray, a: ClArray, axes: Axes | None) -> ClArray:
    """Weights of the shape of `a`, or of its `axes`, so that they broadcast with it."""
    if weights.shape == a.shape:
        return weights
    if axes is None:
        raise TypeError("Axis must be specified when shapes of a and weights differ.")
    if weights.shape != tuple(a.shape[i] for i in axes):
        raise ValueError(
            "Shape of weights must be consistent with shape of a along specified axis: "
            f"{weights.shape} does not fit axes {axes} of {a.shape}"
        )
    ordered = views.transpose(weights, [axes.index(i) for i in sorted(axes)])
    return ordered.reshape([n if i in axes else 1 for i, n in enumerate(a.shape)])


@routine
def average(
    a: Any, axis: Any = None, weights: Any = None, returned: bool = False, *, keepdims: bool = False
) -> Any:
    """The weighted mean over some axes, and if `returned` also the sum of the weights."""
    a = as_array_beside(a, weights)
    axes, tape = None if axis is None else normalize_axis_tuple(axis, a.ndim, "axis"), a._storage.tape
    if weights is None:
        mean = a.mean(axes, keepdims=keepdims)
        total = elementwise.filled(layout.dense((), mean.dtype), a.size / mean.size, tape)
    else:
        weights = aligned_weights(as_array_beside(weights, a), a, axes)
        dtype = np.result_type(a.dtype, weights.dtype, *([FLOAT64] if a.dtype.kind in "biu" else []))
        dtype = precision.derived(dtype, tape, a, weights)
        total = weights.sum(axes, dtype, keepdims=keepdims)
        if (total == 0).any():
            raise ZeroDivisionError("the weights sum to zero, so they cannot be normalized")
        mean = ufuncs.multiply(a, weights, dtype=dtype).sum(axes, keepdims=keepdims) / total
    return (mean, scalar_if_0d(views.broadcast_to(total, mean.shape).copy())) if returned else mean
