"""COO: each value with its coordinates, in any order."""

from __future__ import annotations

from typing import Any

from numpy.typing import DTypeLike

from clarray.core.array import ClArray
from clarray.scipy.sparse import operands
from clarray.scipy.sparse.algorithms import arrays, ordering
from clarray.scipy.sparse.algorithms.arrays import borrowed, owned
from clarray.scipy.sparse.algorithms.rows import Rows, check_range, extremes
from clarray.scipy.sparse.formats.base import Base, Entries, as_2d, entries_of_rows, public, sparray
from clarray.scipy.sparse.formats.indexing import Indexing
from clarray.scipy.sparse.formats.matrix import spmatrix
from clarray.spec import dtypes


class Coordinates(Indexing):
    format = "coo"
    _coords: tuple[ClArray, ...]

    @property
    def coords(self) -> tuple[ClArray, ...]:
        """For each axis, the index of each stored value."""
        return self._coords

    @coords.setter
    def coords(self, coords: Any) -> None:
        self._coords = tuple(operands.as_indices(each, self._data) for each in coords)

    @property
    def row(self) -> ClArray:
        if self.ndim == 1:
            return borrowed(arrays.full(self.col.shape, 0, self.col.dtype, self._data))
        return self._coords[0]

    @row.setter
    def row(self, row: Any) -> None:
        if self.ndim == 1:
            raise ValueError("an array of one dimension has no rows")
        self.coords = (row, self.col)

    @property
    def col(self) -> ClArray:
        return self._coords[-1]

    @col.setter
    def col(self, col: Any) -> None:
        self.coords = (*self._coords[:-1], col)

    def _set_parts(self, parts: tuple[Any, ...], shape: Any, dtype: DTypeLike | None) -> None:
        try:
            data, (*coords,) = parts
        except (TypeError, ValueError):
            raise TypeError("expected (data, (row, col)) or a shape") from None
        self._data = operands.as_values(data, dtype, operands.first_on_device(data, *coords))
        self._coords = tuple(operands.as_indices(each, self._data, not self._is_array) for each in coords)
        if shape is None:
            if not all(each.size for each in self._coords):
                raise ValueError("a matrix without entries needs a shape")
            shape = [n + 1 for n in arrays.integers(*(each.max() for each in self._coords))]
        self._shape = operands.as_shape(shape, self._ndims())
        self._known()

    def _parts(self) -> tuple[Any, ...]:
        return self._data, self._coords

    def _known(self) -> dict[str, Any]:
        """What is known of the coordinates. They are checked once after each change."""
        if len(self._coords) != self.ndim:
            raise ValueError(f"there are {len(self._coords)} coordinates for the shape {self.shape}")
        if self._data.ndim != 1 or any(each.shape != self._data.shape for each in self._coords):
            raise ValueError("the values and their coordinates must be 1-D arrays of one length")
        known = arrays.notes(self._coords, self._shape)
        if not known:
            ends = [extremes(each) for each in self._coords]
            for each, own, length in zip(self._coords, ends, self._shape, strict=True):
                check_range(each, arrays.integers(*own), length)
            known["is_valid"] = True
        return known

    def _adopt(self, coords: tuple[ClArray, ...]) -> None:
        """Take coordinates that are known to be valid."""
        self._coords = coords
        arrays.notes(coords, self._shape)["is_valid"] = True

    def _values(self) -> ClArray:
        self._known()
        return borrowed(self._data)

    def _entries(self) -> Entries:
        dtype = dtypes.index_dtype(*self.shape)
        return Entries(self._values(), *(borrowed(x).astype(dtype, copy=False) for x in (self.row, self.col)))

    def _rows(self, transposed: bool = False, keeps: bool = False) -> Rows:
        known, key = self._known(), "by_columns" if transposed else "by_rows"
        if key not in known:
            (data, row, col), (height, width) = self._entries(), as_2d(self.shape)
            by = (col, row, (width, height)) if transposed else (row, col, (height, width))
            if not keeps:
                return ordering.by_rows(data, *by)
            # A copy, since a note must not keep the array that it is about alive.
            pattern = ordering.by_rows(ordering.positions(data), *by)
            known[key] = pattern._replace(indices=owned(pattern.indices))
        return ordering.filled(known[key], self._data)

    def _with_data(self, data: ClArray) -> Any:
        made = self._of_entries(self._entries(), self.shape)
        made._data = data
        if self._known().get("is_canonical"):
            made._known()["is_canonical"] = True
        return made

    def _summed(self) -> Any:
        if self.has_canonical_format:
            return self
        return self._of_rows(ordering.canonical(self._rows()), self.shape)

    def _transposed(self) -> Any:
        self._known()
        made = self._blank(self._data, self.shape[::-1])
        made._adopt(self._coords[::-1])
        return made

    @classmethod
    def _of_entries(cls, entries: Entries, shape: tuple[int, ...]) -> Any:
        made, dtype = cls._blank(owned(entries.data), shape), dtypes.index_dtype(*shape)
        made._adopt(tuple(owned(each.astype(dtype, copy=False)) for each in entries[-len(shape) :]))
        return made

    @classmethod
    def _of_rows(cls, rows: Rows, shape: tuple[int, ...]) -> Any:
        made = cls._of_entries(entries_of_rows(rows), shape)
        if rows.facts.is_canonical:
            made._known()["is_canonical"] = True
        return made

    @classmethod
    def _of_other(cls, other: Base) -> Any:
        if other.format == "csc":
            return cls._of_entries(other._entries(), other.shape)
        return cls._of_rows(other._rows(), other.shape)

    @property
    def has_canonical_format(self) -> bool:
        """Whether the entries rise by row, then column. It follows the arrays, so setting it does nothing."""
        known = self._known()
        if "is_canonical" not in known:
            _, row, col = self._entries()
            rises = (row[1:] > row[:-1]) | ((row[1:] == row[:-1]) & (col[1:] > col[:-1]))
            known["is_canonical"] = bool(rises.all())
        return known["is_canonical"]

    @has_canonical_format.setter
    def has_canonical_format(self, claim: bool) -> None:
        pass

    def eliminate_zeros(self) -> None:
        """Drop the stored zeros, in place."""
        data, row, col = self._entries()
        mask = data != 0
        self._become(self._of_entries(Entries(data[mask], row[mask], col[mask]), self.shape))


@public
class coo_array(Coordinates, sparray):
    """Values with their coordinates, in one or two dimensions. Values at one position add up.

    It is made from a dense array, a sparse one of ours or SciPy's, a shape, or `(data, (row, col))`.
    """

    def __setitem__(self, key: Any, value: Any) -> None:
        self._set(key, value)


@public
class coo_matrix(spmatrix, Coordinates):
    """`coo_array` with the interface of `spmatrix`."""
