"""Linear interpolation between sample points."""

from typing import Any

from clarray.core import conversion, ufuncs
from clarray.core.array import ClArray
from clarray.core.primitives import sorting
from clarray.core.primitives.choosing import select
from clarray.core.registry import routine
from clarray.core.views import scalar_if_0d
from clarray.routines.manipulation.joining import concatenate
from clarray.routines.operands import default_float, promoted
from clarray.routines.sorting.sorts import argsort, searchsorted
from clarray.spec import layout


def _on_segment(x: ClArray, x0: ClArray, x1: ClArray, f0: ClArray, f1: ClArray) -> ClArray:
    """The real values at `x` of the straight lines from (x0, f0) to (x1, f1)."""
    slope = (f1 - f0) / (x1 - x0)
    found = slope * (x - x0) + f0
    # An infinite value at one end gives NaN from that end, but perhaps not from the other.
    found = select(found == found, found, slope * (x - x1) + f1)
    return select((x == x0) | ((found != found) & (f0 == f1) & (x == x)), f0, found)


@routine
def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None) -> ClArray:
    """At `x`, the broken line through the points with rising positions `xp` and values `fp`."""
    x, xp, fp = [conversion.as_array_beside(given, x, xp, fp) for given in (x, xp, fp)]
    if xp.ndim != 1 or xp.shape != fp.shape or not xp.size:
        raise ValueError("xp and fp must be 1-D, of the same length, and not empty")
    x, xp = (given.astype(default_float(x, xp, fp), casting="same_kind", copy=False) for given in (x, xp))
    fp = fp.astype(promoted(x, fp.dtype, x.dtype), copy=False)
    if period is not None:
        if period == 0:
            raise ValueError("period must be a non-zero value")
        period, left, right = abs(period), None, None
        x, xp = x % period, xp % period
        order = argsort(xp)
        xp, fp = sorting.take_along_rows(xp, order), sorting.take_along_rows(fp, order)
        xp, fp = concatenate([xp[-1:] - period, xp, xp[:1] + period]), concatenate([fp[-1:], fp, fp[:1]])
    before = searchsorted(xp[1:], x, "right")
    after = ufuncs.minimum(before + 1, xp.size - 1)
    x0, x1, f0, f1 = (
        sorting.take_along_rows(line, at).reshape(x.shape) for line in (xp, fp) for at in (before, after)
    )
    if fp.dtype.kind == "c":  # in a complex product, an infinite part would spoil the other one
        found = conversion.new(layout.dense(x.shape, fp.dtype), x._storage.tape)
        found.real = _on_segment(x, x0, x1, f0.real, f1.real)
        found.imag = select(x == x, _on_segment(x, x0, x1, f0.imag, f1.imag), 0)
    else:
        found = _on_segment(x, x0, x1, f0, f1)
    if xp.size == 1:  # NumPy gives the only value even for NaN
        found = f0
    for is_beyond, given, end in ((x < xp[0], left, 0), (x > xp[-1], right, -1)):
        value = fp[end] if given is None else conversion.as_array_beside(given, x).astype(fp.dtype)
        found = select(is_beyond, value, found)
    return scalar_if_0d(found.astype(found.dtype, "C", copy=False))
