"""Runs the kernels in which a work-item makes one row of a new CSR matrix."""

from __future__ import annotations

from collections.abc import Sequence

from clarray.codegen.library import sparse as kernels
from clarray.core.array import ClArray
from clarray.core.primitives import calls
from clarray.scipy.sparse.algorithms import arrays
from clarray.scipy.sparse.algorithms.rows import Rows
from clarray.spec import layout
from clarray.spec.dtypes import DType


def buffers(rows: Rows, index: DType, dtype: DType) -> list[ClArray]:
    """`indptr`, `indices` and `data`. A kernel takes no empty buffer, so one element stands in for none."""
    wanted = ((rows.indptr, index), (rows.indices, index), (rows.data, dtype))
    return [arrays.buffer(x, t) if x.size else arrays.full(1, 0, t, x) for x, t in wanted]


def new_rows(
    maker: kernels.RowMaker, inputs: Sequence[ClArray], count: int, result: DType
) -> tuple[ClArray, ClArray, ClArray]:
    """`data`, `indices` and `indptr`. It counts the entries, then computes them again to store them."""
    index, dtype = inputs[0].dtype, inputs[-1].dtype
    problem = (kernels.Types(index, dtype, dtype), result, maker, count)
    (indptr,) = calls.run(
        kernels.new_rows, (*problem, False), [*inputs, layout.dense((count + 1,), index)], software=True
    )
    indptr = indptr.cumsum(dtype=index)
    if not (total := int(indptr[-1])):
        return arrays.full(0, 0, result, indptr), arrays.full(0, 0, index, indptr), indptr
    outputs = (layout.dense((total,), index), layout.dense((total,), result))
    indices, data = calls.run(kernels.new_rows, (*problem, True), [*inputs, indptr, *outputs], software=True)
    return data, indices, indptr
