"""The fold primitive, for ufuncs whose order cannot be changed. Lines run in parallel, but each in order."""

from __future__ import annotations

from clarray.codegen.library import fold
from clarray.core import precision, views
from clarray.core.array import ClArray
from clarray.core.primitives import calls
from clarray.core.ufuncs.classes import ufunc
from clarray.spec.dtypes import INT64


def folded(
    op: ufunc,
    totals: ClArray,
    values: ClArray,
    starts: ClArray,
    counts: ClArray,
    longest: int,
    mask: ClArray | None = None,
    is_running: bool = False,
) -> ClArray:
    """Each row of `totals`, combined with its count of the rows of `values` from its start on.

    No count is above `longest`. `mask` has the shape of `values`. If it `is_running`, the result is `values`
    with the total so far in place of each row that was visited.
    """
    tape = totals._storage.tape
    loop = op._loop((totals.dtype, values.dtype)[: op.nin], totals.dtype, (None, "unsafe"))
    *inputs, result = (precision.derived(each, tape, totals, values) for each in (*loop.inputs, loop.result))
    precision.check_form(loop.op, inputs, result, tape)
    totals, values = totals.copy(), values.copy() if is_running else views.packed(values)
    tensors = [totals, values, *(views.packed(x.astype(INT64, copy=False)) for x in (starts, counts))]
    tensors += [] if mask is None else [views.packed(mask)]
    loop = loop._replace(inputs=tuple(inputs), result=result)
    problem = (loop, totals.dtype, values.dtype, totals.size, mask is not None, is_running)
    for done in range(0, longest if totals.size else 0, fold.STEPS):
        scalars = (totals.size // len(totals), totals.size, done)
        calls.run(fold.candidates, problem, tensors, scalars, [0, 1] if is_running else [0], software=True)
    return values if is_running else totals
