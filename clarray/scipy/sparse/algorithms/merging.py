"""Operations on two sparse matrices. Their results store no zeros and no duplicates."""

from __future__ import annotations

from clarray.codegen.library import sparse as kernels
from clarray.core import views
from clarray.core.primitives import calls
from clarray.scipy.sparse.algorithms import building, ordering, products, selecting
from clarray.scipy.sparse.algorithms.arrays import Tensors, take
from clarray.scipy.sparse.algorithms.rows import Rows, canonical_facts, empty, rows_of
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import BOOL, DType

#: A work-item merges up to so many rows, with so many entries in all. Other products sort their terms.
_MOST_WAYS, _MOST_MERGED = 16, 1024
#: The terms that are sorted at once, each of which takes about 50 bytes.
_MOST_TERMS = 1 << 25
_SUMS_PER_TERM = 4


def elementwise(ufunc: str, a: Rows, b: Rows, dtype: DType) -> Rows:
    """A ufunc that makes zero of two zeros, with operands of one shape that are cast to `dtype`."""
    result = BOOL if ufunc in ("not_equal", "less", "greater") else dtype
    if not (a.nnz or b.nnz):
        return empty(a.shape, result, a.data)
    a, b = ordering.canonical(a), ordering.canonical(b)
    index = dtypes.index_dtype(*a.shape, a.nnz + b.nnz)
    left, right = building.buffers(a, index, dtype), building.buffers(b, index, dtype)
    length = kernels.piece_length(a.data._storage.tape.features)
    firsts = None
    if a.longest + b.longest > length:
        starts, owners, firsts = products.pieces_of(left[0] + right[0], length)
        cuts = layout.dense(starts.shape, index)
        tensors: Tensors = (*left[:2], *right[:2], owners, views.packed(starts), cuts, cuts)
        left[0], right[0] = calls.run(kernels.search, ("cut_rows", index, starts.size), tensors)
    data, indices, indptr = building.new_rows(
        kernels.RowMaker("merge_rows", ufunc), [*left, *right], left[0].size - 1, result
    )
    indptr = indptr if firsts is None else take(indptr, firsts)
    return rows_of(data, indices, indptr, a.shape, canonical_facts())


def matmul(a: Rows, b: Rows, dtype: DType) -> Rows:
    shape = (a.shape[0], b.shape[1])
    if not (a.nnz and b.nnz):
        return empty(shape, dtype, a.data)
    a, b = (x.with_data(x.data.astype(dtype, copy=False)) for x in (a, b))
    if a.longest > _MOST_WAYS or a.longest * b.longest > _MOST_MERGED:
        return _of_long_rows(a, b)
    b = ordering.canonical(b)
    index = dtypes.index_dtype(*a.shape, *b.shape, b.nnz, a.nnz * b.longest)
    ways = next(n for n in (1, 3, 5, 7, 9, 12, _MOST_WAYS) if n >= a.longest)  # the usual stencils
    maker = kernels.RowMaker("multiply_rows", ways=ways)
    data, indices, indptr = building.new_rows(
        maker, [*building.buffers(a, index, dtype), *building.buffers(b, index, dtype)], shape[0], dtype
    )
    return rows_of(data, indices, indptr, shape, canonical_facts())


def _accumulated(a: Rows, b: Rows, terms: int) -> Rows:
    shape, dtype = (a.shape[0], b.shape[1]), a.data.dtype
    index = dtypes.index_dtype(*a.shape, *b.shape, a.nnz, b.nnz, terms)
    inputs = [*building.buffers(a, index, dtype), *building.buffers(b, index, dtype)]
    maker = kernels.RowMaker("accumulate_rows", columns=shape[1])
    return rows_of(*building.new_rows(maker, inputs, shape[0], dtype), shape)


def _of_long_rows(a: Rows, b: Rows) -> Rows:
    """Write down every term of the product, and add those that have one position.

    A CPU's cores instead keep a sum for each column, if there are the terms to pay for that.
    """
    count, features = a.shape[0], a.data._storage.tape.features
    bounds, total = selecting.run_bounds(b.indptr, a.indices)
    if features.is_cpu and features.compute_units * b.shape[1] <= _SUMS_PER_TERM * total:
        del bounds
        return _accumulated(a, b, total)
    if total > _MOST_TERMS and count > 1:
        del bounds
        halves = (selecting.take_rows(a, half) for half in (range(count // 2), range(count // 2, count)))
        return selecting.stacked([matmul(half, b, a.data.dtype) for half in halves], a.data.dtype)
    bounds, owners, sources = selecting.runs(b.indptr, a.indices, bounds, total)
    data = take(a.data, owners) * take(b.data, sources)
    terms = rows_of(data, take(b.indices, sources), take(bounds, a.indptr), (count, b.shape[1]))
    del data, bounds, owners, sources
    return ordering.canonical(terms, keeps_zeros=False)
