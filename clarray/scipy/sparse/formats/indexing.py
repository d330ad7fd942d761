"""Reading and writing parts of a sparse matrix."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from clarray.core import conversion, views
from clarray.core.array import ClArray
from clarray.core.indexing.advanced import checked_indices
from clarray.core.warning import warn
from clarray.routines.manipulation.joining import concatenate
from clarray.scipy.sparse import operands
from clarray.scipy.sparse.algorithms import arrays, ordering, selecting
from clarray.scipy.sparse.algorithms.rows import Rows
from clarray.scipy.sparse.formats.base import Entries, as_2d, as_sparse, is_sparse
from clarray.scipy.sparse.formats.reductions import Extremes
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import BOOL

#: What a key picks along one axis. It is in range, and not negative.
Pick = int | range | ClArray


class Indexing(Extremes):
    def __getitem__(self, key: Any) -> Any:
        row, col = self._picks(key)
        if self.ndim == 1 and isinstance(col, ClArray) and col.ndim > 1:
            return self._getting(row, col)
        if isinstance(row, ClArray) and isinstance(col, ClArray):
            if row.shape[1:] != (1,) or col.shape[:-1] not in ((), (1,)):
                return self._getting(row, col)
            row, col = row.ravel(), col.ravel()  # as from `ix_`
        elif isinstance(row, int) and isinstance(col, int):
            return self._sample(*self._coordinates(row, col))[()]
        elif any(isinstance(pick, ClArray) and pick.ndim > 1 for pick in (row, col)):
            if isinstance(row, range) or isinstance(col, range):
                raise IndexError("a sparse result cannot have more than two dimensions")
            return self._getting(row, col)
        block = self._block(row, col)
        if self._is_array and (isinstance(row, int) or isinstance(col, int)):
            block = block.reshape(-1)
            return block.tocsr() if self.ndim == 1 and self.format == "csr" else block
        return block.asformat(self.format)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(self.shape[0]))

    def _block(self, row: Pick, col: Pick) -> Any:
        picks = [range(pick, pick + 1) if isinstance(pick, int) else pick for pick in (row, col)]
        major, minor = picks[::-1] if self.format == "csc" else picks
        rows = selecting.take_columns(selecting.take_rows(self._own_rows(), major), minor)
        return self._of_own_rows(rows, (len(picks[0]), len(picks[1])))

    def _getting(self, row: Pick, col: Pick) -> Any:
        """Elements at coordinates: dense for a list of them, as in SciPy."""
        values = self._sample(*self._coordinates(row, col))
        if values.ndim > 2:
            raise IndexError("a sparse result cannot have more than two dimensions")
        if values.ndim == 2 or self.format == "coo":
            return self._of_dense(values)
        return values if self._is_array else values[None, :]

    def _sample(self, row: ClArray, col: ClArray) -> ClArray:
        rows = ordering.canonical(self._own_rows())
        return selecting.sample(rows, *((col, row) if self.format == "csc" else (row, col)))

    def _coordinates(self, row: Pick, col: Pick) -> tuple[ClArray, ClArray]:
        """The row and the column of each element that is picked."""
        dtype = dtypes.index_dtype(*self.shape)
        first, second = (
            arrays.full((), pick, dtype, self._data)
            if isinstance(pick, int)
            else selecting.as_indices(pick, dtype, self._data)
            for pick in (row, col)
        )
        if (isinstance(row, range) or isinstance(col, range)) and first.ndim and second.ndim:
            first = first.reshape(-1, 1)
        try:
            shape = layout.broadcast_shapes(first.shape, second.shape)
        except ValueError:
            raise IndexError(f"indices of the shapes {first.shape} and {second.shape} do not match") from None
        return views.broadcast_to(first, shape), views.broadcast_to(second, shape)

    def _picks(self, key: Any) -> tuple[Pick, Pick]:
        items = [self._as_item(item) for item in (key if isinstance(key, tuple) else (key,))]
        used = sum(item.ndim if _is_mask(item) else item is not ... for item in items)
        if used > self.ndim or sum(item is ... for item in items) > 1:
            raise IndexError(f"too many indices for a sparse array of shape {self.shape}")
        picks: list[Pick] = []
        for item in items if any(item is ... for item in items) else [*items, ...]:
            lengths = self.shape[len(picks) :]
            if item is ...:
                picks += map(range, lengths[: self.ndim - used])
            elif not _is_mask(item):
                picks.append(self._as_pick(item, len(picks)))
            elif not item.ndim or item.shape != lengths[: item.ndim]:
                raise IndexError(f"a mask of shape {item.shape} does not fit the shape {self.shape}")
            else:
                picks += item.tocsr()._summed().nonzero() if is_sparse(item) else self._dense(item).nonzero()
        return (0, picks[0]) if self.ndim == 1 else (picks[0], picks[1])

    def _as_item(self, item: Any) -> Any:
        if item is ... or isinstance(item, slice | ClArray):
            return item
        if is_sparse(item):
            if item.dtype != BOOL:
                raise IndexError("a sparse index must be boolean")
            return as_sparse(item, self._data)
        if isinstance(item, list | tuple) and conversion.holds_arrays(item):
            return self._dense(item)
        host = np.asarray(item)
        return host if host.size or host.dtype == BOOL else host.astype(int)

    def _as_pick(self, item: Any, axis: int) -> Pick:
        length = self.shape[axis]
        if isinstance(item, slice):
            return range(length)[item]
        if item.dtype.kind not in "iu":
            raise IndexError(f"a sparse matrix takes integers, slices and masks as indices, not {item!r}")
        if item.ndim:
            dtype = dtypes.index_dtype(*self.shape)
            return checked_indices(item, length, axis, dtype, self._data._storage.tape)
        if not -length <= (index := int(item)) < length:
            raise IndexError(f"index {index} is out of bounds for axis {axis} with size {length}")
        return index % length

    def _set(self, key: Any, value: Any) -> None:
        row, col = self._coordinates(*self._picks(key))
        stores_zeros = not is_sparse(value)
        values = operands.on_device(
            value if stores_zeros else as_sparse(value, row).toarray(), row, self.dtype
        )
        if values.squeeze().shape == row.squeeze().shape:
            values = values.reshape(row.shape)
        values = views.broadcast_to(values, row.shape)
        if self._store(Entries(values.ravel(), row.ravel(), col.ravel()), stores_zeros):
            message = f"adding entries to a {type(self).__name__} rebuilds it: gather them in COO first"
            warn(message, operands.SparseEfficiencyWarning)

    def _store(self, new: Entries, stores_zeros: bool = True) -> bool:
        """Write values, of which the last wins. Says whether the pattern had to grow."""
        if not new.data.size:
            return False
        target = self if self.format != "coo" else self.tocsr()
        target.sum_duplicates()
        found = target._find(new)
        is_missing = (found < 0) if stores_zeros else (found < 0) & (new.data != 0)
        if grows := bool(is_missing.any()):
            row, col = new.row[is_missing], new.col[is_missing]
            pairs = zip(target._entries(), (arrays.full(row.size, 0, self.dtype, row), row, col), strict=True)
            target = target._of_entries(Entries(*map(concatenate, pairs)), self.shape)
            found = target._find(new)
        is_stored = found >= 0
        target._data[found[is_stored]] = new.data[is_stored]
        if target is not self:
            self._become(target.asformat(self.format))
        return grows

    def _find(self, new: Entries) -> ClArray:
        rows: Rows = self._own_rows()
        return selecting.locate(rows, *((new.col, new.row) if self.format == "csc" else (new.row, new.col)))

    def sum_duplicates(self) -> None:
        """Sort the entries and add up those at one position, in place."""
        self._become(self._summed())

    def setdiag(self, values: Any, k: int = 0) -> None:
        """Set the elements at `[i, i + k]` to a number, or the first of them to an array's."""
        diagonal = diagonal_values(self, values, k := operator.index(k))
        row, col = self._diagonal_coordinates(k, dtypes.index_dtype(*self.shape))
        self._store(Entries(diagonal, row[: diagonal.size], col[: diagonal.size]))


def diagonal_values(matrix: Any, values: Any, k: int) -> ClArray:
    """What `setdiag` writes from the start of the diagonal on."""
    length, (height, width) = matrix._diagonal_length(k), as_2d(matrix.shape)
    if k and not -height < k < width:
        raise ValueError(f"a matrix of shape {matrix.shape} has no diagonal {k}")
    given = operands.on_device(values, matrix.data, matrix.dtype)
    return given.ravel()[:length] if given.ndim else views.broadcast_to(given, length)


def _is_mask(item: Any) -> bool:
    return getattr(item, "dtype", None) == BOOL
