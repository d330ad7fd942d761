"""CSR and CSC. The arrays of a CSC matrix are those of its transpose in CSR."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from numpy.typing import DTypeLike

from clarray.core.array import ClArray
from clarray.scipy.sparse import operands
from clarray.scipy.sparse.algorithms import ordering, selecting
from clarray.scipy.sparse.algorithms.arrays import owned
from clarray.scipy.sparse.algorithms.rows import Rows, checked, vouch_for
from clarray.scipy.sparse.formats.base import Base, Entries, as_2d, public, sparray
from clarray.scipy.sparse.formats.indexing import Indexing
from clarray.scipy.sparse.formats.matrix import spmatrix


class Compressed(Indexing):
    _indices: ClArray
    _indptr: ClArray

    @property
    def indices(self) -> ClArray:
        """The column of each stored value; in CSC, its row."""
        return self._indices

    @indices.setter
    def indices(self, indices: Any) -> None:
        self._indices = operands.as_indices(indices, self._data)

    @property
    def indptr(self) -> ClArray:
        """Where each row starts in `data`, and where the last ends; in CSC, each column."""
        return self._indptr

    @indptr.setter
    def indptr(self, indptr: Any) -> None:
        self._indptr = operands.as_indices(indptr, self._data)

    @classmethod
    def _oriented(cls, first: Any, second: Any) -> tuple[Any, Any]:
        return (second, first) if cls.format == "csc" else (first, second)

    def _set_parts(self, parts: tuple[Any, ...], shape: Any, dtype: DTypeLike | None) -> None:
        if len(parts) == 2:
            self._become(self._class("coo")(parts, shape, dtype).asformat(self.format))
            return
        if len(parts) != 3:
            raise ValueError("expected (data, indices, indptr), (data, (row, col)) or a shape")
        self._data = operands.as_values(parts[0], dtype, operands.first_on_device(*parts))
        self._indices, self._indptr = (
            operands.as_indices(x, self._data, not self._is_array) for x in parts[1:]
        )
        if shape is None:
            if not (self._indices.size and self._indptr.size):
                raise ValueError("a matrix without entries needs a shape")
            shape = self._oriented(self._indptr.size - 1, max(0, int(self._indices.max()) + 1))
        self._shape = shape
        self.prune()

    def _parts(self) -> tuple[Any, ...]:
        return self._data, self._indices, self._indptr

    def _stored(self) -> Rows:
        return checked(self._data, self._indices, self._indptr, self._oriented(*as_2d(self._shape)))

    def _values(self) -> ClArray:
        return self._stored().data

    def _entries(self) -> Entries:
        rows = self._stored()
        return Entries(rows.data, *self._oriented(rows.owners, rows.indices))

    def _rows(self, transposed: bool = False, keeps: bool = False) -> Rows:
        rows = self._stored()
        return rows if transposed == (self.format == "csc") else ordering.transposed(rows, keeps)

    def _with_data(self, data: ClArray) -> Any:
        made = self._of_stored(self._stored(), self.shape)
        made._data = data
        return made

    def _summed(self) -> Any:
        rows = self._stored()
        return self if rows.is_canonical else self._of_stored(ordering.canonical(rows), self.shape)

    def _transposed(self) -> Any:
        made = self._class("csr" if self.format == "csc" else "csc")._blank(self._data, self.shape[::-1])
        made._indices, made._indptr = self._indices, self._indptr
        return made

    @classmethod
    def _of_stored(cls, rows: Rows, shape: tuple[int, ...]) -> Any:
        made = cls._blank(owned(rows.data), shape)
        made._indices, made._indptr = owned(rows.indices), owned(rows.indptr)
        vouch_for(made._indices, made._indptr, rows)
        return made

    @classmethod
    def _of_rows(cls, rows: Rows, shape: tuple[int, ...]) -> Any:
        return cls._of_stored(ordering.transposed(rows) if cls.format == "csc" else rows, shape)

    @classmethod
    def _of_entries(cls, entries: Entries, shape: tuple[int, ...]) -> Any:
        rows = ordering.by_rows(
            entries.data, *cls._oriented(entries.row, entries.col), cls._oriented(*as_2d(shape))
        )
        return cls._of_stored(ordering.canonical(rows), shape)

    @classmethod
    def _of_other(cls, other: Base) -> Any:
        rows = other._rows(cls.format == "csc")
        return cls._of_stored(ordering.canonical(rows) if other.format == "coo" else rows, other.shape)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._set(key, value)

    def __iter__(self) -> Iterator[Any]:
        rows = self.tocsr()
        return (rows[i] if self.ndim == 1 else rows[i].tocsr() for i in range(self.shape[0]))

    def asformat(self, format: str | None, copy: bool = False) -> Any:
        """The matrix in another format. Without `copy`, COO shares `data` and `indices`."""
        if format != "coo" or copy:
            return super().asformat(format, copy)
        rows = self._stored()
        made = self._class("coo")._blank(self._data[: rows.nnz], self.shape)
        owners = rows.owners.astype(self._indices.dtype, copy=False)
        made._adopt(self._oriented(owners, self._indices[: rows.nnz])[-self.ndim :])
        return made

    @property
    def has_sorted_indices(self) -> bool:
        """Whether each row's columns never fall. It follows the arrays, so setting it changes nothing."""
        return self._stored().is_sorted

    @has_sorted_indices.setter
    def has_sorted_indices(self, claim: bool) -> None:
        pass

    @property
    def has_canonical_format(self) -> bool:
        """Whether each row's columns rise. It follows the arrays, so setting it changes nothing."""
        return self._stored().is_canonical

    @has_canonical_format.setter
    def has_canonical_format(self, claim: bool) -> None:
        pass

    def check_format(self, full_check: bool = True) -> None:
        """Raise ValueError if the arrays do not make a valid matrix. The check is always full."""
        self.prune()

    def prune(self) -> None:
        """Drop the ends of `data` and `indices` that no row uses."""
        if (nnz := self.nnz) < self._data.size:
            self._data, self._indices = self._data[:nnz], self._indices[:nnz]

    def sort_indices(self) -> None:
        """Sort each row's entries, within the same arrays."""
        if not (rows := self._stored()).is_sorted:
            rows = ordering.sorted_rows(rows)
            self._data[: rows.nnz], self._indices[: rows.nnz] = rows.data, rows.indices
            vouch_for(self._indices, self._indptr, rows)

    def sorted_indices(self) -> Any:
        """A copy in which each row's entries are sorted."""
        return self._of_stored(ordering.sorted_rows(self._stored()), self.shape)

    def eliminate_zeros(self) -> None:
        """Drop the stored zeros, in place."""
        rows = self._stored()
        if (kept := selecting.without_zeros(rows)) is not rows:
            self._become(self._of_stored(kept, self.shape))


@public
class csr_array(Compressed, sparray):
    """Compressed sparse rows, in one or two dimensions.

    It is made from a dense array, a sparse one of ours or SciPy's, a shape, `(data, (row, col))` or
    `(data, indices, indptr)`.
    """

    format = "csr"


@public
class csc_array(Compressed, sparray):
    """Compressed sparse columns. It is made as `csr_array` is."""

    format = "csc"

    def tocoo(self, copy: bool = True) -> Any:
        return self.asformat("coo", copy)


@public
class csr_matrix(spmatrix, Compressed):
    """`csr_array` with the interface of `spmatrix`."""

    format = "csr"


@public
class csc_matrix(spmatrix, Compressed):
    """`csc_array` with the interface of `spmatrix`."""

    format = "csc"

    def tocoo(self, copy: bool = True) -> Any:
        return self.asformat("coo", copy)
