"""Sums, counts, extremes and diagonals of sparse matrices."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from clarray.core.array import ClArray
from clarray.core.primitives import binning
from clarray.scipy.sparse.algorithms import arrays, extremes, ordering, products, selecting
from clarray.scipy.sparse.algorithms.rows import Rows, canonical_facts, rows_of
from clarray.scipy.sparse.formats.arithmetic import Arithmetic
from clarray.scipy.sparse.operands import as_axis, upcast
from clarray.spec.dtypes import INT64, UINT64, DType


class Reductions(Arithmetic):
    def sum(self, axis: Any = None, dtype: DTypeLike | None = None, out: ClArray | None = None) -> ClArray:
        """The sum of all elements or along an axis, as a dense array."""
        if dtype is not None and as_axis(axis, self.ndim) is None:  # along an axis, SciPy casts only the sums
            return _delivered(self._summed()._sum(None, np.dtype(dtype)), None, out)
        wide = {"b": INT64, "i": INT64, "u": UINT64}.get(self.dtype.kind, self.dtype)
        return _delivered(self._sum(as_axis(axis, self.ndim), wide), dtype, out)

    def mean(self, axis: Any = None, dtype: DTypeLike | None = None, out: ClArray | None = None) -> ClArray:
        """The mean of all elements or along an axis, with the zeros that are not stored."""
        axis = as_axis(axis, self.ndim)
        scale = 1.0 / (math.prod(self.shape) if axis is None else self.shape[axis])
        inexact = self.dtype if self.dtype.kind in "fc" else upcast(self._data, float)
        return _delivered(self._sum(axis, inexact) * scale, dtype, out)

    def _sum(self, axis: int | None, dtype: DType) -> ClArray:
        if axis is not None:
            return self._along(axis, products.times_dense(self._rows(axis == 0, keeps=True), None, dtype))
        # Duplicates of a narrow dtype can overflow when they are added up.
        source = self if dtype == self.dtype or dtype.kind == "f" else self._summed()
        return (source._entries().data if self.format == "dia" else source._values()).sum(dtype=dtype)

    def _along(self, axis: int, results: ClArray) -> ClArray:
        """A matrix keeps the axis that it reduced."""
        return results if self._is_array else results[None, :] if axis == 0 else results[:, None]

    def count_nonzero(self, axis: Any = None) -> Any:
        """How many elements are not zero: in all, or as a 1-D array along an axis."""
        data, row, col = self._summed()._entries()
        if (axis := as_axis(axis, self.ndim)) is None:
            return int((data != 0).sum())
        lines = (col, row)[axis]
        return binning.count_values((lines + 1) * (data != 0) - 1, self.shape[1 - axis])

    def _stored_counts(self, axis: Any) -> Any:
        if (axis := as_axis(axis, self.ndim)) is None:
            return self.nnz
        return self._rows(axis == 0).lengths

    def diagonal(self, k: int = 0) -> ClArray:
        """The elements at `[i, i + k]`."""
        rows = ordering.canonical(self._own_rows())
        row, col = self._diagonal_coordinates(k, rows.indptr.dtype)
        return selecting.sample(rows, *((col, row) if self.format == "csc" else (row, col)))

    def _diagonal_length(self, k: int) -> int:
        if self.ndim != 2:
            raise ValueError("only an array of two dimensions has diagonals")
        return max(0, min(self.shape[0] + min(k, 0), self.shape[1] - max(k, 0)))

    def _diagonal_coordinates(self, k: int, dtype: DType) -> tuple[ClArray, ClArray]:
        steps = arrays.counting(self._diagonal_length(k := operator.index(k)), dtype, self._data)
        return (steps + max(-k, 0), steps + max(k, 0)) if steps.size else (steps, steps)

    def trace(self, offset: int = 0) -> ClArray:
        """The sum of a diagonal."""
        return self.diagonal(offset).sum()


class Extremes(Reductions):
    """With `explicit`, only stored values count. Along an axis, the extremes are a COO matrix."""

    def max(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """The greatest element."""
        return self._extreme("maximum", axis, out, explicit)

    def min(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """The least element."""
        return self._extreme("minimum", axis, out, explicit)

    def nanmax(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """The greatest element that is not NaN."""
        return self._extreme("fmax", axis, out, explicit)

    def nanmin(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """The least element that is not NaN."""
        return self._extreme("fmin", axis, out, explicit)

    def argmax(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """Where the greatest element first is."""
        return self._position("maximum", axis, out, explicit)

    def argmin(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """Where the least element first is."""
        return self._position("minimum", axis, out, explicit)

    def _extreme(self, ufunc: str, axis: Any, out: None, is_explicit: bool) -> Any:
        axis = self._reduced_axis(axis, out)
        if axis is None:
            values = self._summed()._values()
            is_full = values.size == math.prod(self.shape)
            return extremes.of_all(values, ufunc, is_explicit or is_full)
        found = extremes.of_rows(ordering.canonical(self._rows(axis == 0)), ufunc, is_explicit)
        return self._class("coo")._of_dense(self._along(axis, found))

    def _position(self, ufunc: str, axis: Any, out: None, is_explicit: bool) -> Any:
        axis = self._reduced_axis(axis, out)
        rows = ordering.canonical(self._rows(axis == 0))
        if axis is not None:
            return self._along(axis, extremes.columns_of(rows, ufunc, is_explicit))
        if is_explicit and not rows.nnz:
            raise ValueError("the matrix stores no value")
        return int(extremes.columns_of(_as_one_row(rows), ufunc, is_explicit)[0])

    def _reduced_axis(self, axis: Any, out: None) -> int | None:
        if out is not None:
            raise ValueError("the extremes of a sparse matrix take no out")
        found = as_axis(axis, self.ndim)
        if 0 in (self.shape if found is None else (self.shape[found],)):
            raise ValueError("there is no extreme of no elements")
        return found


def _as_one_row(rows: Rows) -> Rows:
    columns = rows.owners.astype(INT64) * rows.shape[1] + rows.indices
    indptr = arrays.counting(2, INT64, columns) * rows.nnz
    return rows_of(rows.data, columns, indptr, (1, math.prod(rows.shape)), canonical_facts())


def _delivered(result: ClArray, dtype: DTypeLike | None, out: ClArray | None) -> ClArray:
    result = result if dtype is None else result.astype(np.dtype(dtype), copy=False)
    if out is None:
        return result
    if out.shape != result.shape and (result.ndim or out.size != 1):
        raise ValueError(f"out has the shape {out.shape}, but the result {result.shape}")
    out[...] = result
    return out
