"""Picking entries, rows and columns of a CSR matrix, and joining matrices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from clarray.codegen.library import sparse as kernels
from clarray.core import views
from clarray.core.array import ClArray
from clarray.core.primitives import calls, indirect
from clarray.core.primitives.choosing import select
from clarray.routines.manipulation.joining import concatenate
from clarray.scipy.sparse.algorithms import arrays
from clarray.scipy.sparse.algorithms.arrays import Tensors, integers, take
from clarray.scipy.sparse.algorithms.rows import Facts, Rows, canonical_facts, empty, rows_of
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import INT64, DType


class Runs(NamedTuple):
    """The entries of some rows, one row after another."""

    indptr: ClArray
    #: For each, the number of its run, and where it is in the matrix.
    owners: ClArray
    sources: ClArray


def run_bounds(indptr: ClArray, picks: ClArray) -> tuple[ClArray, int]:
    """The `indptr` of the rows `picks`, and the number of their entries."""
    bounds = arrays.running_total(take(indptr, picks + 1) - take(indptr, picks), INT64)
    return bounds, int(bounds[-1])


def runs(indptr: ClArray, picks: ClArray, bounds: ClArray, total: int) -> Runs:
    dtype = INT64 if indptr.dtype == INT64 else dtypes.index_dtype(total, picks.size)
    bounds = bounds.astype(dtype, copy=False)
    owners = arrays.owners(bounds, total)
    shifts = take(indptr, picks) - bounds[:-1]
    return Runs(bounds, owners, take(shifts, owners) + arrays.counting(total, dtype, indptr))


def kept(rows: Rows, mask: ClArray) -> Rows:
    """The entries where `mask` is true."""
    if not rows.nnz:
        return rows
    dtype = rows.indptr.dtype
    running = mask.cumsum(dtype=dtype)
    if (total := int(running[-1])) == rows.nnz:
        return rows
    if not total:
        return empty(rows.shape, rows.data.dtype, rows.data)
    ranks = select(mask, running - 1, indirect.nowhere(dtype))
    data, indices = (indirect.arranged(x, ranks, total) for x in (rows.data, rows.indices))
    indptr = select(rows.indptr > 0, take(running, rows.indptr - 1), 0)
    return rows_of(data, indices, indptr, rows.shape, _order_of(rows))


def without_zeros(rows: Rows) -> Rows:
    return kept(rows, rows.data != 0)


def of_dense(dense: ClArray) -> Rows:
    """The elements of a 2-D array that are not zero."""
    count, width = dense.shape
    dtype = dtypes.index_dtype(dense.size, count, width)
    columns = views.broadcast_to(arrays.counting(width, dtype, dense), dense.shape).ravel()
    indptr = arrays.counting(count + 1, dtype, dense) * width
    values = arrays.borrowed(dense.ravel())
    return without_zeros(Rows(values, columns, indptr, (count, width), canonical_facts()))


def take_rows(rows: Rows, picks: ClArray | range) -> Rows:
    """`picks` must be in range, and not negative."""
    shape = (len(picks), rows.shape[1])
    if not (shape[0] and rows.nnz):
        return empty(shape, rows.data.dtype, rows.data)
    if isinstance(picks, range) and picks.step == 1:
        if shape == rows.shape:
            return rows
        start, end = integers(rows.indptr[picks.start], rows.indptr[picks.stop])
        indptr = rows.indptr[picks.start : picks.stop + 1] - start
        return rows_of(rows.data[start:end], rows.indices[start:end], indptr, shape, _order_of(rows))
    picks = as_indices(picks, rows.indptr.dtype, rows.indptr)
    indptr, _, sources = runs(rows.indptr, picks, *run_bounds(rows.indptr, picks))
    return rows_of(take(rows.data, sources), take(rows.indices, sources), indptr, shape, _order_of(rows))


def take_columns(rows: Rows, picks: ClArray | range) -> Rows:
    """`picks` must be in range, and not negative."""
    shape = (rows.shape[0], len(picks))
    if not (shape[1] and rows.nnz):
        return empty(shape, rows.data.dtype, rows.data)
    if isinstance(picks, range):
        if picks == range(rows.shape[1]):
            return rows
        step = picks.step if shape[1] > 1 else 1
        distances = rows.indices - picks.start
        columns = distances if step == 1 else distances // step
        is_inside = (columns >= 0) & (columns < shape[1])
        mask = is_inside if step == 1 else is_inside & (distances % step == 0)
        del distances, is_inside
        data, indices, indptr, *_ = kept(rows._replace(indices=columns), mask)
        return rows_of(data, indices, indptr, shape, _order_of(rows) if step > 0 else None)
    # An entry appears once for each pick of its column.
    picks = picks.astype(dtypes.index_dtype(*rows.shape, picks.size), copy=False)
    order = arrays.stable_order(picks, rows.shape[1])
    by_column = arrays.pointers(take(picks, order), rows.shape[1])
    bounds, owners, sources = runs(by_column, rows.indices, *run_bounds(by_column, rows.indices))
    return rows_of(take(rows.data, owners), take(order, sources), take(bounds, rows.indptr), shape)


def as_indices(picks: ClArray | range, dtype: DType, beside: ClArray) -> ClArray:
    if isinstance(picks, range):
        return (
            arrays.counting(len(picks), dtype, beside) * (picks.step if len(picks) > 1 else 1) + picks.start
        )
    return picks.astype(dtype, copy=False)


def locate(rows: Rows, row: ClArray, column: ClArray) -> ClArray:
    """Which entry of sorted `rows` is at each of some valid coordinates, or -1."""
    dtype = rows.indptr.dtype
    if not (row.size and rows.nnz):
        return arrays.full(row.shape, -1, dtype, row)
    inputs = (arrays.buffer(x, dtype) for x in (rows.indptr, rows.indices, row, column))
    tensors: Tensors = (*inputs, layout.dense(row.shape, dtype))
    return calls.run(kernels.search, ("locate", dtype, row.size), tensors)[0]


def sample(rows: Rows, row: ClArray, column: ClArray) -> ClArray:
    """The elements of canonical `rows` at some valid coordinates."""
    found = locate(rows, row, column)
    return select(found >= 0, take(rows.data, found), rows.data.dtype.type(0))


def stacked(parts: Sequence[Rows], dtype: DType) -> Rows:
    """Matrices of one width, each below the one before."""
    shape = (sum(part.shape[0] for part in parts), parts[0].shape[1])
    index = dtypes.index_dtype(*shape, sum(part.nnz for part in parts))
    pointers, start = [arrays.full(1, 0, index, parts[0].data)], 0
    for part in parts:
        pointers.append(part.indptr[1:].astype(index, copy=False) + start)
        start += part.nnz
    data = concatenate([part.data.astype(dtype, copy=False) for part in parts])
    indices = concatenate([part.indices for part in parts])
    facts = canonical_facts() if all(part.facts.is_canonical for part in parts) else None
    return rows_of(data, indices, concatenate(pointers), shape, facts)


def side_by_side(parts: Sequence[Rows], dtype: DType) -> Rows:
    """Matrices of one height, each to the right of the one before."""
    shape, total = (parts[0].shape[0], sum(part.shape[1] for part in parts)), sum(part.nnz for part in parts)
    index, beside = dtypes.index_dtype(*shape, total), parts[0].data
    indptr = arrays.full(shape[0] + 1, 0, index, beside)
    for part in parts:
        indptr += part.indptr
    data, indices = arrays.full(total, 0, dtype, beside), arrays.full(total, 0, index, beside)
    starts, left = indptr[:-1], 0
    for part in parts:
        targets = take(starts - part.indptr[:-1], part.owners) + arrays.counting(part.nnz, index, beside)
        if part.nnz:
            indirect.scatter(indirect.anchored(data), targets, part.data.astype(dtype, copy=False))
            indirect.scatter(indirect.anchored(indices), targets, part.indices.astype(index) + left)
        starts, left = starts + part.lengths, left + part.shape[1]
    facts = canonical_facts() if all(part.facts.is_canonical for part in parts) else None
    return rows_of(data, indices, indptr, shape, facts)


def _order_of(rows: Rows) -> Facts:
    """What stays true when entries are left out."""
    return Facts(rows.facts.is_sorted or None, rows.facts.is_canonical or None)
