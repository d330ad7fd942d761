"""Elementwise functions that are not ufuncs."""

from typing import Any

import numpy as np

from clarray.core import conversion, precision, ufuncs
from clarray.core.array import ClArray
from clarray.core.indexing import basic
from clarray.core.primitives import choosing
from clarray.core.primitives.choosing import select, write_where
from clarray.core.registry import routine
from clarray.routines.operands import promoted
from clarray.routines.sorting.searching import nonzero
from clarray.spec import dtypes


@routine
def where(condition: Any, x: Any = None, y: Any = None, /) -> Any:
    """`x` where `condition` holds, and `y` elsewhere. Without them, the indices where it holds."""
    if x is None and y is None:
        return nonzero(condition)
    if x is None or y is None:
        raise ValueError("either both or neither of x and y should be given")
    return select(condition, x, y)


@routine
def clip(
    a: Any,
    a_min: Any = None,
    a_max: Any = None,
    out: ClArray | None = None,
    *,
    min: Any = None,
    max: Any = None,
    **options: Any,
) -> ClArray:
    """`a`, kept within the bounds that are given. The options are those of a ufunc."""
    if (min is not None and a_min is not None) or (max is not None and a_max is not None):
        raise ValueError("give each bound once: as a_min and a_max, or as min and max")
    low, high = a_min if min is None else min, a_max if max is None else max
    a = conversion.as_array_beside(a, low, high, out)
    if a.dtype.kind in "iu":  # a bound beyond the dtype binds nothing
        low = None if type(low) is int and low <= dtypes.lowest(a.dtype) else low
        high = None if type(high) is int and high >= dtypes.highest(a.dtype) else high
    if low is None and high is None:
        return ufuncs.positive(a, out=out, **options)
    if low is None or high is None:
        return (ufuncs.minimum if low is None else ufuncs.maximum)(
            a, high if low is None else low, out=out, **options
        )
    a, low, high = conversion.as_operands([a, low, high])
    dtype = options.pop("dtype", None)
    if dtype is None:  # all three decide it together
        dtype = promoted(a, *(x.dtype if type(x) is ClArray else x for x in (a, low, high)))
    # With the bound first, an element that equals it keeps its own sign of zero.
    raised = ufuncs.maximum(low, a, dtype=dtype, casting=options.get("casting", "same_kind"))
    return ufuncs.minimum(high, raised, out=out, dtype=dtype, **options)


@routine
def copyto(dst: ClArray, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    """Write `src` to `dst`, where the mask holds."""
    if type(dst) is not ClArray:
        raise TypeError(f"the destination must be a ClArray, not {type(dst).__name__}")
    _, src = conversion.as_operands([dst, src])
    given = src.dtype if hasattr(src, "dtype") else np.result_type(dst.dtype, src)
    if not precision.can_cast(given, dst.dtype, casting, dst._storage.tape):
        raise TypeError(f"Cannot cast from {given!r} to {dst.dtype!r} according to the rule {casting!r}")
    if where is True:
        basic.assign(dst, src)
    else:
        everywhere = dst.copy("K")  # overwritten, and so never made
        basic.assign(everywhere, src)
        write_where(dst, choosing.as_mask_over(where, dst), everywhere)


@routine
def real(val: Any) -> ClArray:
    """The real parts, as a view."""
    return conversion.as_array(val).real


@routine
def imag(val: Any) -> ClArray:
    """The imaginary parts: a view, or zeros for a real array."""
    return conversion.as_array(val).imag
