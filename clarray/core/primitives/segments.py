"""The segmented reduction primitive. Its order is fixed, so its results are repeatable bit for bit."""

import math

from clarray.codegen.library import segments
from clarray.core import precision, views
from clarray.core.array import ClArray
from clarray.core.primitives import calls
from clarray.ir.ops import spelling
from clarray.ir.ops.reducers import Reducer
from clarray.spec.dtypes import INT64


def reduce_segments(
    reducer: Reducer, initial: ClArray, values: ClArray, starts: ClArray, ends: ClArray, axis: int = 0
) -> ClArray:
    """Each slice of `initial` along `axis`, combined with the slices `start:end` of `values`.

    They are combined in the dtype of `values`. The segments must lie within the axis,
    but may overlap or come in any order. One that does not end after its start is empty.
    """
    dtype = spelling.held_as(values.dtype)
    precision.check_form(reducer.op, [dtype], dtype, values._storage.tape)
    totals = initial.astype(dtype, order="C")
    if totals.size and values.size:
        shape = (math.prod(values.shape[:axis]), values.shape[axis], math.prod(values.shape[axis + 1 :]))
        inputs = [values.astype(dtype, copy=False), *(x.astype(INT64, copy=False) for x in (starts, ends))]
        del initial
        tensors = [totals, *map(views.packed, inputs)]
        del inputs
        calls.run(
            segments.candidates, (reducer, dtype, shape, starts.size), tensors, updated=[0], software=True
        )
    return totals.astype(values.dtype, copy=False)
