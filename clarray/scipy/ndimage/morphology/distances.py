"""The exact Euclidean distance transform, one axis after another."""

import math
from typing import Any

import numpy as np

from clarray.codegen.library.ndimage import distances as kernels
from clarray.core import conversion, elementwise, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.primitives import calls, indirect, reducing
from clarray.core.primitives.choosing import select
from clarray.routines.manipulation.joining import stack
from clarray.routines.manipulation.slicing import along
from clarray.routines.operands import default_float
from clarray.scipy.ndimage.arguments import Output, indices_along, per_axis
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, INT32, INT64, DType
from clarray.spec.layout import Shape

_NONE = 1 << 30  # beyond either end of any axis


def _nearest_along_first(mask: ClArray) -> ClArray:
    """The index of the nearest false element, or the lower of two; `_NONE` or its negative for none."""
    at = indices_along(mask, 0)
    before = reducing.scan(reducing.MAXIMUM, select(mask, -_NONE, at), 0, INT32)
    after = reducing.scan(reducing.MINIMUM, select(mask, _NONE, at)[::-1], 0, INT32)[::-1]
    return select((before >= 0) & (at - before <= after - at), before, after)


def _transformed(
    mask: ClArray, spacings: list[Any], dtype: DType, tracks: bool
) -> tuple[ClArray, list[ClArray]]:
    """The squared distances, and if it `tracks` them, the indices of the nearest background."""

    def squared(steps: ClArray, axis: int) -> ClArray:
        return ufuncs.square(steps.astype(dtype) * spacings[axis])

    shape, far, nearest = mask.shape, kernels.far(dtype), _nearest_along_first(mask)
    costs = select(nearest == _NONE, far, squared(nearest - indices_along(mask, 0), 0))
    found = [nearest] if tracks else []
    for axis in range(1, mask.ndim):
        lines = (math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :]))
        tensors: list[Any] = [views.packed(costs), layout.dense(shape, dtype), layout.dense(shape, INT32)]
        del nearest
        costs, nearest = calls.run(kernels.candidates, (lines, dtype), tensors, [spacings[axis]])
        if tracks:
            steps = nearest.astype(indirect.index_dtype(mask)) * lines[2]
            found = [*(indirect.gather(along(views.packed(f), axis, 0, 1), steps) for f in found), nearest]
    # Without any background, SciPy measures from one step before the first element.
    is_lost, corner = costs == far, [-1] + [0] * (mask.ndim - 1)
    terms = [squared(indices_along(mask, axis) - own, axis) for axis, own in enumerate(corner)]
    found = [select(is_lost, own, each) for own, each in zip(corner, found, strict=False)]
    return select(is_lost, sum(terms[1:], terms[0]), costs), found


def _output(name: str, given: Any, is_wanted: bool, shape: Shape, dtype: DType) -> Output:
    if not isinstance(given, ClArray | np.ndarray):
        return Output(dtype, None)
    elementwise.check_writable(given)
    assert isinstance(given, ClArray)
    if not is_wanted:
        raise RuntimeError(f"an array for the {name} needs return_{name}=True")
    if (given.shape, given.dtype) != (shape, dtype):
        raise RuntimeError(f"the array for the {name} must have the shape {shape} and the dtype {dtype}")
    return Output(dtype, given)


def distance_transform_edt(
    input: Any,
    sampling: Any = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Any = None,
    indices: Any = None,
) -> Any:
    """The distance from each element to the nearest zero, or that zero's indices, or both.

    `sampling` is the spacing along each axis. What goes into a given array is not returned.
    """
    if not (return_distances or return_indices):
        raise RuntimeError("return_distances and return_indices cannot both be false")
    mask = conversion.as_array_beside(input, distances, indices).astype(BOOL, copy=False)
    mask = mask if mask.ndim else mask[None]
    if max(mask.shape) >= _NONE // 2:
        raise NotImplementedError("the distance transform is limited to 2**29 elements along an axis")
    real, tape = default_float(mask), mask._storage.tape
    lengths = _output("distances", distances, return_distances, mask.shape, real)
    out_indices = _output("indices", indices, return_indices, (mask.ndim, *mask.shape), INT32)
    spacings: list[Any] = [float(each) for each in per_axis(1 if sampling is None else sampling, mask.ndim)]
    dtype = real
    if set(spacings) == {1}:
        spacings = [1] * mask.ndim
        dtype = INT32 if sum(n * n for n in mask.shape) < kernels.far(INT32) else INT64
    if mask.size:
        costs, found = _transformed(mask, spacings, dtype, return_indices)
    else:
        costs = conversion.new(layout.dense(mask.shape, dtype), tape)
        found = [costs] * mask.ndim
    results = [(lengths, lengths.filled(ufuncs.sqrt(costs.astype(real))))] if return_distances else []
    results += [(out_indices, out_indices.filled(stack(found)))] if return_indices else []
    returned = tuple(result for out, result in results if out.array is None)
    return returned if len(returned) > 1 else next(iter(returned), None)
