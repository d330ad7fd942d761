"""`Rows`: the arrays of a CSR matrix that are known to be valid, and what else is known of them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from clarray.core.array import ClArray
from clarray.scipy.sparse.algorithms import arrays
from clarray.scipy.sparse.algorithms.arrays import borrowed, integers, take
from clarray.spec import dtypes
from clarray.spec.dtypes import DType


@dataclass(eq=False)
class Facts:
    """What has been found out about a sparsity pattern. None is not known yet."""

    is_sorted: bool | None = None
    #: Sorted, and without duplicates.
    is_canonical: bool | None = None
    longest: int | None = None
    #: How products cut its long rows, and the pattern of its transpose.
    pieces: Any = None
    transposed: Any = None


class Rows(NamedTuple):
    """Both index arrays have the dtype that `rows_of` gives them, and no entry is unused."""

    data: ClArray
    indices: ClArray
    indptr: ClArray
    shape: tuple[int, int]
    facts: Facts

    @property
    def nnz(self) -> int:
        return self.indices.size

    @property
    def lengths(self) -> ClArray:
        return self.indptr[1:] - self.indptr[:-1]

    @property
    def owners(self) -> ClArray:
        """The row of each entry."""
        return arrays.owners(self.indptr, self.nnz)

    @property
    def longest(self) -> int:
        if self.facts.longest is None:
            self.facts.longest = int(self.lengths.max()) if self.nnz else 0
        return self.facts.longest

    @property
    def is_sorted(self) -> bool:
        if self.facts.is_sorted is None:
            self._find_order()
        return bool(self.facts.is_sorted)

    @property
    def is_canonical(self) -> bool:
        if self.facts.is_canonical is None:
            self._find_order()
        return bool(self.facts.is_canonical)

    def with_data(self, data: ClArray) -> Rows:
        return self._replace(data=data)

    def _find_order(self) -> None:
        falls, stalls = integers(*self._disorder()) if self.nnz > 1 else (0, 0)
        self.facts.is_sorted, self.facts.is_canonical = not falls, not stalls

    def _disorder(self) -> list[ClArray]:
        """How often a column falls, and fails to rise, other than at the start of a row."""
        starts, dtype = self.indptr[:-1], self.indptr.dtype
        steps = self.indices[1:] - self.indices[:-1]
        at_starts = take(self.indices, starts) - take(self.indices, starts - 1)
        counts = (starts > 0) & (self.lengths > 0)
        return [(steps < n).sum(dtype=dtype) - (counts & (at_starts < n)).sum(dtype=dtype) for n in (0, 1)]


def rows_of(
    data: ClArray, indices: ClArray, indptr: ClArray, shape: tuple[int, int], facts: Facts | None = None
) -> Rows:
    """For arrays that are valid by construction."""
    dtype = dtypes.index_dtype(*shape, indices.size)
    indices, indptr = (x.astype(dtype, copy=False) for x in (indices, indptr))
    return Rows(data, indices, indptr, shape, facts or Facts())


def canonical_facts() -> Facts:
    return Facts(is_sorted=True, is_canonical=True)


def empty(shape: tuple[int, int], dtype: DType, beside: ClArray) -> Rows:
    index = dtypes.index_dtype(*shape)
    indices, indptr = (arrays.full(n, 0, index, beside) for n in (0, shape[0] + 1))
    return Rows(arrays.full(0, 0, dtype, beside), indices, indptr, shape, canonical_facts())


def checked(data: ClArray, indices: ClArray, indptr: ClArray, shape: tuple[int, int]) -> Rows:
    """For a matrix's own arrays, which it lends. Their contents are read once after each change."""
    if not data.ndim == indices.ndim == indptr.ndim == 1:
        raise ValueError("data, indices and indptr must have one dimension each")
    if indptr.size != shape[0] + 1:
        raise ValueError(f"indptr has {indptr.size} elements, but the shape needs {shape[0] + 1}")
    if data.size != indices.size:
        raise ValueError(f"there are {indices.size} indices for {data.size} values")
    known = arrays.notes((indices, indptr), shape)
    if not known:
        nnz, longest = _check_contents(indices, indptr, shape[1])
        known.update(nnz=nnz, facts=Facts(longest=longest))
    if (nnz := known["nnz"]) < indices.size:
        data, indices = data[:nnz], indices[:nnz]
    dtype = dtypes.index_dtype(*shape, nnz)
    if indices.dtype != dtype or indptr.dtype != dtype:
        if "converted" not in known:
            known["converted"] = indices.astype(dtype), indptr.astype(dtype)
        indices, indptr = known["converted"]
    return Rows(borrowed(data), borrowed(indices), borrowed(indptr), shape, known["facts"])


def vouch_for(indices: ClArray, indptr: ClArray, rows: Rows) -> None:
    """Spare `checked` the reading of two arrays that hold the pattern of `rows`."""
    arrays.notes((indices, indptr), rows.shape).update(nnz=rows.nnz, facts=rows.facts)


def check_range(indices: ClArray, ends: list[int], length: int) -> None:
    if indices.size and (ends[0] < 0 or ends[1] >= length):
        worst = ends[0] if ends[0] < 0 else ends[1]
        raise ValueError(f"the index {worst} is out of range for an axis of length {length}")


def extremes(values: ClArray) -> list[ClArray]:
    return [values.min(), values.max()] if values.size else []


def _check_contents(indices: ClArray, indptr: ClArray, columns: int) -> tuple[int, int]:
    """The number of entries in use, and the longest row."""
    first, nnz, falls, longest, *ends = integers(
        indptr[0],
        indptr[-1],
        (indptr[1:] < indptr[:-1]).any(),
        (indptr[1:] - indptr[:-1]).max(initial=0),
        *extremes(indices),
    )
    if first or falls:
        raise ValueError("indptr must start at 0 and never decrease")
    if nnz > indices.size:
        raise ValueError(f"indptr ends at {nnz}, beyond the {indices.size} indices")
    if nnz < indices.size:
        ends = integers(*extremes(indices := indices[:nnz]))
    check_range(indices, ends, columns)
    return nnz, longest
