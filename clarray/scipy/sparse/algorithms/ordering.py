"""Bringing entries into order: by rows, by columns within rows, and without duplicates."""

from __future__ import annotations

from clarray.codegen.library import sparse as kernels
from clarray.core import views
from clarray.core.array import ClArray
from clarray.core.primitives import calls, reducing, segments
from clarray.routines.manipulation.joining import concatenate
from clarray.scipy.sparse.algorithms import arrays, building, selecting
from clarray.scipy.sparse.algorithms.arrays import Tensors, borrowed, take
from clarray.scipy.sparse.algorithms.rows import Facts, Rows, canonical_facts, empty, rows_of
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import BOOL

#: Up to this length, comparing all pairs in a row is faster than a radix sort.
_PAIRWISE_LENGTH = 128
_SHORTEST_CHUNK = 1 << 15


def by_rows(data: ClArray, row: ClArray, column: ClArray, shape: tuple[int, int]) -> Rows:
    """Groups entries with valid coordinates by their rows, and otherwise keeps their order."""
    if row.size < 2 or not (row[1:] < row[:-1]).any():
        indptr = arrays.pointers(row.astype(dtypes.index_dtype(*shape, row.size), copy=False), shape[0])
        return rows_of(data, column, indptr, shape)
    return _grouped(data, row, column, shape)


def _grouped(data: ClArray, row: ClArray, column: ClArray, shape: tuple[int, int]) -> Rows:
    if not row.size:
        return empty(shape, data.dtype, data)
    dtype, features = dtypes.index_dtype(*shape, row.size), data._storage.tape.features
    row, column = (x.astype(dtype, copy=False) for x in (row, column))
    if not features.is_cpu:
        order = arrays.stable_order(row, shape[0])
        indptr = arrays.pointers(take(row, order), shape[0])
        return rows_of(take(data, order), take(column, order), indptr, shape)
    # A CPU needs one pass. Each core has a count for every row, so the entries must be worth that.
    chunks = max(1, min(features.compute_units, row.size // max(shape[0], _SHORTEST_CHUNK)))
    table, row = layout.dense((chunks, shape[0]), dtype), views.packed(row)
    (counts,) = calls.run(kernels.group_rows, (dtype, None, table.shape, row.size), [row, table])
    indptr = arrays.running_total(counts.sum(axis=0, dtype=dtype), dtype)
    starts = counts.cumsum(axis=0, dtype=dtype) - counts + indptr[:-1]
    del counts
    results = [layout.dense(row.shape, each) for each in (dtype, data.dtype)]
    tensors: Tensors = (row, *map(views.packed, (starts, column, data)), *results)
    problem = (dtype, data.dtype, table.shape, row.size)
    indices, data = calls.run(kernels.group_rows, problem, tensors, updated=[1], software=True)
    return rows_of(data, indices, indptr, shape)


def positions(values: ClArray) -> ClArray:
    """Stand-ins for values: `Rows` made of them say where each value is, and can be kept for `filled`."""
    return arrays.counting(values.size, dtypes.index_dtype(values.size), values)


def filled(pattern: Rows, data: ClArray) -> Rows:
    """A kept `pattern` with the values at its positions. They are kept too, until `data` changes."""
    known = arrays.notes([data], pattern.facts)
    if not known:
        known["data"] = take(data, pattern.data)
    indices, indptr = borrowed(pattern.indices), borrowed(pattern.indptr)
    return Rows(borrowed(known["data"]), indices, indptr, pattern.shape, pattern.facts)


def transposed(rows: Rows, keeps: bool = False) -> Rows:
    """The rows of the transpose. If it `keeps` them, they cost nothing until the matrix changes."""
    if rows.facts.transposed is None:
        data = positions(rows.data) if keeps else rows.data
        made = _grouped(data, rows.indices, rows.owners, (rows.shape[1], rows.shape[0]))
        made.facts.is_sorted, made.facts.is_canonical = True, rows.facts.is_canonical or None
        if not keeps:
            return made
        rows.facts.transposed = made
    return filled(rows.facts.transposed, rows.data)


def sorted_rows(rows: Rows) -> Rows:
    """Each row in the order of its columns. Duplicates keep their order."""
    if rows.is_sorted:
        return rows
    owners = rows.owners
    if rows.longest <= _PAIRWISE_LENGTH:
        inputs = map(views.packed, (rows.indptr, rows.indices, owners))
        tensors: Tensors = (*inputs, layout.dense((rows.nnz,), owners.dtype))
        (order,) = calls.run(kernels.search, ("order_rows", owners.dtype, rows.nnz), tensors)
    elif (cells := rows.shape[0] * rows.shape[1]) < 2**32:  # one key spares a sort its gathers
        order = arrays.stable_order(owners.astype("u4") * rows.shape[1] + rows.indices.astype("u4"), cells)
    else:
        order = arrays.stable_order(rows.indices, rows.shape[1])
        order = take(order, arrays.stable_order(take(owners, order), rows.shape[0]))
    facts = Facts(is_sorted=True, longest=rows.longest)
    return Rows(take(rows.data, order), take(rows.indices, order), rows.indptr, rows.shape, facts)


def canonical(rows: Rows, keeps_zeros: bool = True) -> Rows:
    """Sorted rows, in which duplicates are added up."""
    if rows.is_canonical and keeps_zeros:
        return rows
    was_sorted, rows = rows.is_sorted, sorted_rows(rows)
    is_short = rows.nnz and rows.longest <= kernels.piece_length(rows.data._storage.tape.features)
    # After a sort, looking for duplicates would cost about as much as adding them up.
    if is_short and not (was_sorted and rows.is_canonical):
        inputs = building.buffers(rows, rows.indices.dtype, rows.data.dtype)
        parts = building.new_rows(
            kernels.RowMaker("sum_runs", keeps_zeros=keeps_zeros), inputs, rows.shape[0], rows.data.dtype
        )
        return rows_of(*parts, rows.shape, canonical_facts())
    rows = rows if rows.is_canonical else _by_segments(rows)
    return rows if keeps_zeros else selecting.without_zeros(rows)


def _by_segments(rows: Rows) -> Rows:
    """Add up the duplicates of sorted rows, however long they are."""
    owners, indices = rows.owners, rows.indices
    differs = (indices[1:] != indices[:-1]) | (owners[1:] != owners[:-1])
    is_first = concatenate([arrays.full(1, True, BOOL, differs), differs])
    del differs, owners
    firsts = selecting.kept(rows.with_data(arrays.counting(rows.nnz, indices.dtype, indices)), is_first)
    starts = firsts.data
    ends = concatenate([starts[1:], arrays.full(1, rows.nnz, starts.dtype, starts)])
    data = segments.reduce_segments(reducing.SUM, take(rows.data, starts), rows.data, starts + 1, ends)
    return Rows(data, firsts.indices, firsts.indptr, rows.shape, canonical_facts())
