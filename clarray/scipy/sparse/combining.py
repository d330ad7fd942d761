"""Sparse matrices that are made of others: stacks, blocks, Kronecker products and triangles."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from numpy.typing import DTypeLike

from clarray.core import precision
from clarray.core.array import ClArray
from clarray.routines.manipulation.joining import concatenate, with_dims
from clarray.scipy.sparse import operands
from clarray.scipy.sparse.algorithms import selecting
from clarray.scipy.sparse.banded import eye_array
from clarray.scipy.sparse.formats.base import Base, Entries, as_2d, as_sparse, class_of, is_sparse, sparray
from clarray.spec import dtypes
from clarray.spec.dtypes import INT64, DType


def hstack(blocks: Sequence[Any], format: str | None = None, dtype: DTypeLike | None = None) -> Any:
    """Matrices side by side."""
    return bmat([list(blocks)], format, dtype)


def vstack(blocks: Sequence[Any], format: str | None = None, dtype: DTypeLike | None = None) -> Any:
    """Matrices, each below the one before."""
    return bmat([[block] for block in blocks], format, dtype)


def bmat(blocks: Any, format: str | None = None, dtype: DTypeLike | None = None) -> Any:
    """`block_array`, but the result is a sparse matrix unless a block is a sparse array."""
    return _grid(blocks, format, dtype, is_array=False)


def block_array(blocks: Any, *, format: str | None = None, dtype: DTypeLike | None = None) -> Any:
    """A sparse array from a grid of blocks, in which None is a block of zeros."""
    return _grid(blocks, format, dtype, is_array=True)


def block_diag(mats: Sequence[Any], format: str | None = None, dtype: DTypeLike | None = None) -> Any:
    """A matrix with these blocks along its diagonal."""
    parts, is_array = _together(list(mats))
    corners = [_starts([as_2d(part.shape)[axis] for part in parts]) for axis in (0, 1)]
    placed = list(zip(parts, *corners, strict=False))
    return _assembled(placed, (corners[0][-1], corners[1][-1]), dtype, class_of(format or "coo", is_array))


def kron(A: Any, B: Any, format: str | None = None) -> Any:
    """The Kronecker product, by default as COO."""
    (a, b), is_array = _together([A, B])
    inner = as_2d(b.shape)
    shape = tuple(m * n for m, n in zip(as_2d(a.shape), inner, strict=True))[-max(a.ndim, b.ndim) :]
    left, right, index = a._entries(), b._entries(), dtypes.index_dtype(*shape)
    row, col = (
        (outer.astype(index)[:, None] * step + own.astype(index)).ravel()
        for outer, own, step in zip(left[1:], right[1:], inner, strict=True)
    )
    entries = Entries((left.data[:, None] * right.data).ravel(), row, col)
    return class_of(format or "coo", is_array)._of_entries(entries, shape)


def kronsum(A: Any, B: Any, format: str | None = None) -> Any:
    """`kron(I, A) + kron(B, I)`, for square matrices."""
    (a, b), is_array = _together([A, B])
    if any(x.ndim != 2 or x.shape[0] != x.shape[1] for x in (a, b)):
        raise ValueError(f"the shapes {a.shape} and {b.shape} are not both square")
    dtype = operands.upcast(a.data, a.dtype, b.dtype)
    with a.device:
        eye_a, eye_b = (eye_array(x.shape[0], dtype=dtype, format="coo") for x in (a, b))
    return class_of(format or "csr", is_array)(kron(eye_b, a) + kron(b, eye_a))


def tril(A: Any, k: int = 0, format: str | None = None) -> Any:
    """The elements on and below the diagonal `k`, by default as COO."""
    return _triangle(A, k, format, is_lower=True)


def triu(A: Any, k: int = 0, format: str | None = None) -> Any:
    """The elements on and above the diagonal `k`, by default as COO."""
    return _triangle(A, k, format, is_lower=False)


def find(A: Any) -> tuple[ClArray, ClArray, ClArray]:
    """The rows, the columns and the values of the elements that are not zero."""
    data, row, col = _together([A])[0][0].tocoo()._summed()._entries()
    mask = data != 0
    return row[mask], col[mask], data[mask]


def _triangle(matrix: Any, k: int, format: str | None, is_lower: bool) -> Any:
    (a,), is_array = _together([matrix])
    kind, (data, row, col) = class_of(format or "coo", is_array), a._entries()
    offsets = (col - row).astype(INT64)
    mask = offsets <= k if is_lower else offsets >= k
    del offsets
    if a.format == "csr" and a.has_canonical_format:
        return kind._of_rows(selecting.kept(a._rows(), mask), a.shape)
    return kind._of_entries(Entries(data[mask], row[mask], col[mask]), a.shape)


def _together(items: list[Any]) -> tuple[list[Any], bool]:
    """Each as a sparse matrix on one device, and whether any was a sparse array."""
    beside = operands.first_on_device(*(x.data if isinstance(x, Base) else x for x in items))
    parts = [
        as_sparse(x, beside)
        if is_sparse(x)
        else class_of("coo", False)(with_dims(operands.as_values(x, beside=beside), 2))
        for x in items
    ]
    if not parts:
        raise ValueError("there is no block")
    return parts, any(isinstance(part, sparray) for part in parts)


def _grid(blocks: Any, format: str | None, dtype: DTypeLike | None, is_array: bool) -> Any:
    is_nested = all(operands.is_dense(line) for line in blocks)
    if not is_nested or len({len(line) for line in blocks}) != 1:
        raise ValueError("the blocks must make a grid of two dimensions")
    given = {(i, j): x for i, line in enumerate(blocks) for j, x in enumerate(line) if x is not None}
    parts, has_array = _together(list(given.values()))
    grid, counts = dict(zip(given, parts, strict=True)), (len(blocks), len(blocks[0]))
    lengths: tuple[dict[int, int], ...] = ({}, {})
    for (position, part), axis in itertools.product(grid.items(), (0, 1)):
        if lengths[axis].setdefault(position[axis], as_2d(part.shape)[axis]) != as_2d(part.shape)[axis]:
            raise ValueError(f"the block at {position} has the shape {part.shape}, unlike its neighbours")
    tops, lefts = (_starts([lengths[axis].get(i, 0) for i in range(counts[axis])]) for axis in (0, 1))
    shape, own = (tops[-1], lefts[-1]), parts[0].format
    is_alike = len(parts) == counts[0] * counts[1] and all(part.format == own for part in parts)
    if not (is_alike and own in ("csr", "csc") and format in (None, own)):
        placed = [(part, tops[i], lefts[j]) for (i, j), part in grid.items()]
        return _assembled(placed, shape, dtype, class_of(format or "coo", is_array or has_array))
    common = _dtype(parts, dtype)
    lines = [[grid[i, j]._stored() for j in range(counts[1])] for i in range(counts[0])]
    strips = [
        selecting.side_by_side(line, common) if len(line) > 1 else line[0]
        for line in (zip(*lines, strict=True) if own == "csc" else lines)
    ]
    is_whole = len(strips) == 1 and len(parts) > 1
    rows = strips[0] if is_whole else selecting.stacked(strips, common)
    return class_of(own, is_array or has_array)._of_stored(rows, shape)


def _assembled(placed: list[Any], shape: tuple[int, int], dtype: DTypeLike | None, kind: Any) -> Any:
    """From blocks, each with its first row and column."""
    common, index = _dtype([part for part, _, _ in placed], dtype), dtypes.index_dtype(*shape)
    moved = []
    for part, top, left in placed:
        data, row, col = part._entries()
        moved.append((data.astype(common, copy=False), row.astype(index) + top, col.astype(index) + left))
    return kind._of_entries(Entries(*map(concatenate, zip(*moved, strict=True))), shape)


def _dtype(parts: list[Any], dtype: DTypeLike | None) -> DType:
    beside = parts[0].data
    if dtype is None:
        return operands.upcast(beside, *{part.dtype for part in parts})
    return operands.as_values(beside.ravel()[:0], precision.on_device(dtype, beside._storage.tape)).dtype


def _starts(lengths: list[int]) -> list[int]:
    return [0, *itertools.accumulate(lengths)]
