"""The primitives for recursive filters, whose coefficients are on the host and have a[0] = 1."""

import numpy as np

from clarray.codegen.library.signal import iir as kernels, transitions
from clarray.core import views
from clarray.core.array import ClArray
from clarray.core.primitives import calls
from clarray.routines.creation.arrays import zeros
from clarray.routines.math.slabs import as_pairs, from_pairs, slab_shape
from clarray.scipy.host import constant
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import DType, is_half

#: The longest state that `filtered` keeps in registers.
MOST_ORDER = 24
#: The most terms that a work-item of `fed_back` adds in one launch, which must not trip a display's watchdog.
_MOST_TERMS = 1 << 21


def filtered(
    x: ClArray,
    sections: np.ndarray,
    dtype: DType,
    axis: int,
    initial: ClArray | None,
    is_backward: bool = False,
) -> tuple[ClArray, ClArray]:
    """The output and the last states of filters in a row, whose b and a are `sections[i]`.

    States lie along their first axis, before the other axes of `x`.
    """
    count, order = len(sections), sections.shape[2] - 1
    states = (count * order, *x.shape[:axis], *x.shape[axis + 1 :])
    if not x.size:
        return x.astype(dtype), zeros(states, dtype, device=x.device) if initial is None else initial.astype(
            dtype
        )
    if initial is not None:
        initial = views.packed(views.broadcast_to(initial.astype(dtype, copy=False), states))
    if dtype.kind == "c" and sections.dtype.kind != "c":
        pairs, initial = as_pairs(x.astype(dtype, copy=False)), None if initial is None else as_pairs(initial)
        y, final = filtered(pairs, sections, dtypes.real_part(dtype), axis, initial, is_backward)
        return from_pairs(y), from_pairs(final)
    if dtype.kind == "c" or x.dtype.kind == "b" or is_half(x.dtype):  # the kernel converts the others
        x = x.astype(dtype, copy=False)
    sections, shape = sections.astype(dtype), slab_shape(x, axis)
    coefficients = constant(sections.ravel(), x)
    length, powers = shape[1], None
    span = kernels.chunk_span(shape[0] * shape[2], length, x._storage.tape.features)
    if (
        span < length
        and (table := transitions.powers(sections, span, kernels.rounds_of_scan(length, span))) is not None
    ):
        powers = constant(table, x)
    span = length if powers is None else span
    problem = kernels.Problem(x.dtype, dtype, shape, count, order, span, initial is not None, is_backward)
    inputs = [views.packed(x), *(coefficients if each is None else each for each in (None, initial, powers))]
    y, final = calls.run(
        kernels.candidates, (problem,), [*inputs, layout.dense(x.shape, dtype), layout.dense(states, dtype)]
    )
    return y, final


def fed_back(x: ClArray, a: np.ndarray, axis: int) -> ClArray:
    """The output of the filter 1 / a, of any order, from rest. Zeros among the coefficients cost nothing."""
    y, delays = x.copy(), np.flatnonzero(a)[1:]
    if y.size and delays.size:
        tensors = [y, constant(a[delays], x, x.dtype), constant(delays, x, np.int32)]
        problem = (y.dtype, slab_shape(y, axis), delays.size, int(delays[0]))
        step = max(1, _MOST_TERMS // delays.size)
        for start in range(0, y.shape[axis], step):
            calls.run(kernels.feedback, problem, tensors, (start, min(start + step, y.shape[axis])), [0])
    return y
