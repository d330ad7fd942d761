"""Sums of exponentials, shifted by their largest exponent so that none overflows."""

import math
from typing import Any

from clarray.core import conversion, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.primitives.choosing import select
from clarray.routines.operands import promoted
from clarray.spec import layout
from clarray.spec.dtypes import FLOAT16, FLOAT32, is_half

Axes = int | tuple[int, ...] | None


def logsumexp(
    a: Any, axis: Axes = None, b: Any = None, keepdims: bool = False, return_sign: bool = False
) -> Any:
    """`log(sum(b * exp(a)))`. With `return_sign`, the logarithm of the sum's modulus, and the sum's sign."""
    given = (a,) if b is None else (a, b)
    arrays = [conversion.as_array_beside(x, *given) for x in given]
    kinds = (
        x if type(x) in (int, float, complex) else each.dtype for x, each in zip(given, arrays, strict=True)
    )
    dtype = promoted(arrays[0], *kinds, 1.0)
    shape = layout.broadcast_shapes(*(x.shape for x in arrays), (1,))
    a, *weights = (
        views.broadcast_to(x.astype(FLOAT32 if is_half(dtype) else dtype, copy=False), shape) for x in arrays
    )
    if a.size:
        result, sign = _logsumexp(a, weights[0] if weights else None, axis, return_sign)
    else:
        result = a.sum(axis, keepdims=True) - math.inf
        sign = ufuncs.sign(result)
    results = [result, sign] if return_sign else [result]
    results = [x.astype(dtype) if is_half(dtype) else x for x in results]
    results = [x if keepdims else views.scalar_if_0d(x.squeeze(axis)) for x in results]
    return tuple(results) if return_sign else results[0]


def _logsumexp(a: ClArray, b: ClArray | None, axis: Axes, splits: bool) -> tuple[ClArray, ClArray]:
    """The largest terms are summed apart, so that the others keep their digits in a result near 0."""
    a = a if b is None else select(b == 0, -math.inf, a)
    shift = _finite_maximum(a.real, axis)
    terms = ufuncs.exp(a - shift) if b is None else b * ufuncs.exp(a - shift)
    is_top = a == shift
    top, rest = (select(is_top, *pair).sum(axis, keepdims=True) for pair in ((terms, 0), (0, terms)))
    sign = ufuncs.sign(total := top + rest)
    if b is None and a.dtype.kind == "f":
        return ufuncs.log1p((top - 1) + rest) + shift, sign
    if splits and a.dtype.kind == "c":
        return ufuncs.log(abs(total)) + shift, sign
    if splits:
        top, rest, total = top * sign, rest * sign, abs(total)
    return select(abs(total - 1) < 0.5, ufuncs.log1p((top - 1) + rest), ufuncs.log(total)) + shift, sign


def softmax(x: Any, axis: Axes = None) -> ClArray:
    """`exp(x) / sum(exp(x))`."""
    x = _inexact(x)
    powers = ufuncs.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def log_softmax(x: Any, axis: Axes = None) -> ClArray:
    """`log(softmax(x))`, also where `softmax` underflows."""
    x = _inexact(x)
    shifted = x - _finite_maximum(x, axis)
    return shifted - ufuncs.log(ufuncs.exp(shifted).sum(axis, keepdims=True))


def _inexact(x: Any) -> ClArray:
    """Integers become what `exp` makes of them, before a difference can wrap."""
    array = conversion.as_array(x)
    return array if is_half(array.dtype) else array.astype(promoted(array, array.dtype, FLOAT16), copy=False)


def _finite_maximum(x: ClArray, axis: Axes) -> ClArray:
    largest = x.max(axis, keepdims=True)
    return select(ufuncs.isfinite(largest), largest, 0)
