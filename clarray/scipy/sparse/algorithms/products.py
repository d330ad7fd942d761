"""Products of sparse matrices with dense arrays."""

from __future__ import annotations

from typing import NamedTuple

from clarray.codegen.library import sparse as kernels
from clarray.core import views
from clarray.core.array import ClArray
from clarray.core.primitives import calls, compaction
from clarray.core.primitives.choosing import select
from clarray.routines.manipulation.joining import concatenate
from clarray.scipy.sparse.algorithms import arrays
from clarray.scipy.sparse.algorithms.arrays import Tensors, buffer, take
from clarray.scipy.sparse.algorithms.rows import Rows
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import DType


class Pieces(NamedTuple):
    """Rows, cut so that no work-item has a long loop. An empty row is one piece."""

    indptr: ClArray
    #: The row of each piece, and the first piece of each row.
    owners: ClArray
    firsts: ClArray


def pieces_of(indptr: ClArray, length: int) -> Pieces:
    lengths = indptr[1:] - indptr[:-1]
    firsts = arrays.running_total(select(lengths > 0, (lengths + (length - 1)) // length, 1), indptr.dtype)
    del lengths
    count = int(firsts[-1])
    owners = arrays.owners(firsts, count)
    numbers = arrays.counting(count, indptr.dtype, indptr) - take(firsts, owners)
    return Pieces(concatenate([take(indptr, owners) + numbers * length, indptr[-1:]]), owners, firsts)


def times_dense(rows: Rows, x: ClArray | None, dtype: DType) -> ClArray:
    """The product with a vector or a matrix, in `dtype`. None stands for a vector of ones."""
    result = layout.dense((rows.shape[0], *(() if x is None else x.shape[1:])), dtype)
    if not (rows.nnz and result.size):
        return arrays.full(result.shape, 0, dtype, rows.data)
    indptr, extras, split = rows.indptr, [], None
    if rows.longest > (length := kernels.piece_length(rows.data._storage.tape.features)):
        if rows.facts.pieces is None:
            rows.facts.pieces = _plan(rows, length)
        indptr, extras, split = rows.facts.pieces
    count, width = indptr.size - 1, result.size // rows.shape[0]
    index = dtypes.index_dtype(rows.nnz, count * width, rows.shape[1] * width)
    tensors = [buffer(indptr, index), views.packed(rows.data)]
    if x is not None:
        tensors += [buffer(rows.indices, index), buffer(x, dtype)]
    tensors += [buffer(each, index) for each in extras]
    problem = (kernels.Types(index, rows.data.dtype, dtype), count, rows.nnz, width, x is not None, split)
    return calls.run(kernels.product, problem, [result, *tensors], software=True)[0]


def _plan(rows: Rows, length: int) -> tuple[ClArray, list[ClArray], kernels.Split]:
    indptr, owners, firsts = pieces_of(rows.indptr, length)
    is_long, is_shared = rows.lengths > length, rows.lengths > length * kernels.FEW_PIECES
    shared, others = map(compaction.flat_nonzero, (is_shared, is_long & ~is_shared))
    long_rows = concatenate([shared, others]).astype(indptr.dtype)
    targets = select(take(is_long, owners), -1, owners)
    split = kernels.Split(long_rows.size, shared.size, -(-rows.longest // length))
    return indptr, [targets, long_rows, firsts], split


def diagonals_times_dense(
    data: ClArray, offsets: ClArray, shape: tuple[int, int], x: ClArray, dtype: DType
) -> ClArray:
    """The product of a DIA matrix, whose `offsets` are int64, with a vector or a matrix."""
    result = layout.dense((shape[0], *x.shape[1:]), dtype)
    if not (data.size and x.size and result.size):
        return arrays.full(result.shape, 0, dtype, data)
    types = kernels.Types(dtypes.index_dtype(data.size, result.size + x.size), data.dtype, dtype)
    tensors: Tensors = (views.packed(offsets), views.packed(data), buffer(x, dtype), result)
    problem = (types, data.shape, shape, result.size // shape[0])
    return calls.run(kernels.diagonal_product, problem, tensors, software=True)[0]
