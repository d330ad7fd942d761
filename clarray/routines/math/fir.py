"""The primitive: part of the convolution of each signal along an axis with one set of taps."""

from typing import Any

import numpy as np

from clarray.codegen.library.signal import fir as kernels
from clarray.core import tables, views
from clarray.core.array import ClArray
from clarray.core.primitives import calls
from clarray.ir.ops.spelling import held_as
from clarray.routines.creation.arrays import zeros
from clarray.routines.manipulation.padding import pad
from clarray.routines.manipulation.slicing import shape_with
from clarray.routines.math.slabs import as_pairs, from_pairs, slab_shape
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import UINT32, UINT64, DType


def convolved(
    x: ClArray, taps: Any, dtype: DType, axis: int, start: int, count: int, up: int = 1, down: int = 1
) -> ClArray:
    """`count` elements of the full convolution in `dtype`: every `down`-th from `start` on.

    `x` first gets `up - 1` zeros after each element. `taps` is a 1-D array on either side.
    """
    shape = shape_with(x, axis, count)
    if not x.size or not count:
        return zeros(shape, dtype, device=x.device)
    if taps.dtype.kind == "c":
        part = dtype if x.dtype.kind == "c" else dtypes.real_part(dtype)
        first, second = (convolved(x, t, part, axis, start, count, up, down) for t in (taps.real, taps.imag))
        result = first.astype(dtype, copy=False)
        if x.dtype.kind == "c":  # part by part, since 1j times an infinity has a NaN
            result.real -= second.imag
        result.imag += second.real
        return result
    if dtype.kind == "c":
        pairs = as_pairs(x.astype(dtype, copy=False))
        return from_pairs(convolved(pairs, taps, dtypes.real_part(dtype), axis, start, count, up, down))
    work, slabs = summing_dtype(dtype), slab_shape(x, axis)
    family: Any = kernels.slide
    problem: tuple[Any, ...] = (work, slabs, -(-len(taps) // up), start, count)
    if up > 1 or down > 1:
        is_by_phase = kernels.loads_vectors_of_taps(slabs[2], x._storage.tape.features)
        family, problem, taps = kernels.polyphase, (*problem, up, down), _phases(taps, up, is_by_phase)
    if type(taps) is not ClArray:
        taps = tables.table(np.asarray(taps, work), x._storage.tape)
    tensors = [views.packed(each.astype(work, copy=False)) for each in (x, taps)]
    (result,) = calls.run(family, problem, [*tensors, layout.dense(shape, work)])
    return result.astype(dtype, copy=False)


def summing_dtype(dtype: DType) -> DType:
    """Integers are summed without a sign, so that they wrap as NumPy's do."""
    return held_as(dtype) if dtypes.kind_of(dtype) in "fc" else UINT64 if dtype.itemsize == 8 else UINT32


def _phases(taps: Any, up: int, is_by_phase: bool) -> Any:
    if missing := -len(taps) % up:
        taps = pad(taps, (0, missing)) if type(taps) is ClArray else np.append(taps, np.zeros(missing))
    table = taps.reshape(-1, up)[::-1]
    return (table.T if is_by_phase else table).reshape(-1)
