"""DIA: `data[d, j]` is the element in column `j` of the diagonal `offsets[d]`."""

from __future__ import annotations

import itertools
import operator
from typing import Any

from numpy.typing import DTypeLike

from clarray.codegen.library.sparse import RowMaker
from clarray.core import views
from clarray.core.array import ClArray
from clarray.core.primitives import compaction, indirect
from clarray.core.primitives.choosing import select
from clarray.core.ufuncs.classes import by_name
from clarray.core.warning import warn
from clarray.routines.manipulation.joining import with_dims
from clarray.scipy.sparse import operands
from clarray.scipy.sparse.algorithms import arrays, building, ordering, products
from clarray.scipy.sparse.algorithms.arrays import take
from clarray.scipy.sparse.algorithms.rows import Rows, canonical_facts, empty, rows_of
from clarray.scipy.sparse.formats.base import Base, Entries, as_2d, entries_of_rows, public, sparray
from clarray.scipy.sparse.formats.compressed import Compressed
from clarray.scipy.sparse.formats.indexing import diagonal_values
from clarray.scipy.sparse.formats.matrix import spmatrix
from clarray.scipy.sparse.formats.reductions import Reductions
from clarray.spec import dtypes
from clarray.spec.dtypes import BOOL, INT64, DType

#: With more diagonals, a product goes through CSR, which cuts long rows.
_MOST_IN_PRODUCT = 256
_MANY_DIAGONALS = 100


class Diagonals(Reductions):
    format = "dia"
    _offsets: ClArray

    @property
    def offsets(self) -> ClArray:
        """The column less the row, for each diagonal."""
        return self._offsets

    @offsets.setter
    def offsets(self, offsets: Any) -> None:
        self._offsets = operands.as_indices(offsets, self._data)

    @property
    def nnz(self) -> int:
        """The number of stored values that lie within the matrix."""
        height, width = self.shape[0], min(self.shape[1], self._values().shape[1])
        return sum(max(0, min(height + k, width) - max(k, 0)) for k in self._known()["offsets"])

    def _set_parts(self, parts: tuple[Any, ...], shape: Any, dtype: DTypeLike | None) -> None:
        if len(parts) != 2 or shape is None:
            raise ValueError("expected (data, offsets), with a shape")
        self._data = with_dims(operands.as_values(parts[0], dtype, operands.first_on_device(*parts)), 2)
        self._offsets, self._shape = with_dims(operands.as_indices(parts[1], self._data, True), 1), shape
        self._known()

    def _parts(self) -> tuple[Any, ...]:
        return self._data, self._offsets

    def _known(self) -> dict[str, Any]:
        """The offsets as a list and as int64. They are read once after each change."""
        if self._data.ndim != 2 or self._offsets.shape != self._data.shape[:1]:
            raise ValueError(
                f"data of shape {self._data.shape} does not fit offsets of {self._offsets.shape}"
            )
        known = arrays.notes([self._offsets], "offsets")
        if not known:
            offsets = self._offsets.tolist()
            if len(set(offsets)) < len(offsets):
                raise ValueError("an offset appears twice")
            known.update(offsets=offsets, wide=self._offsets.astype(INT64))
        return known

    def _values(self) -> ClArray:
        self._known()
        return arrays.borrowed(self._data)

    def _entries(self) -> Entries:
        return entries_of_rows(self._rows())

    def _rows(self, transposed: bool = False, keeps: bool = False) -> Rows:
        if keeps:
            known = arrays.notes([self._data, self._offsets], (self.shape, transposed))
            if not known:
                known["rows"] = self._rows(transposed)
            return known["rows"]
        shape, length = as_2d(self.shape[::-1] if transposed else self.shape), self._values().shape[1]
        height, width, table = self.shape[0], min(self.shape[1], length), []
        for number, k in enumerate(self._known()["offsets"]):
            first, end, start = max(k, 0), min(height + k, width), number * length
            if first < end:  # these are columns, which are the rows of the transpose
                table.append((first, end, -k, start) if transposed else (first - k, end - k, k, start + k))
        if not table:
            return empty(shape, self.dtype, self._data)
        numbers = [len(table), *itertools.chain(*sorted(table, key=operator.itemgetter(2)))]
        index = dtypes.index_dtype(*shape, self._data.size)
        inputs = (operands.on_device(numbers, self._data, index), views.packed(self._data))
        parts = building.new_rows(RowMaker("diagonal_rows"), inputs, shape[0], self.dtype)
        return rows_of(*parts, shape, canonical_facts())

    def _with_data(self, data: ClArray) -> Any:
        return self._of_diagonals(data, self._known()["offsets"], self.shape)

    def _transposed(self) -> Any:
        known, (count, length) = self._known(), self._data.shape
        col = arrays.counting(self.shape[0], INT64, self._data) + known["wide"][:, None]
        flat = arrays.counting(count, INT64, col)[:, None] * length + col
        is_stored = (col >= 0) & (col < min(length, self.shape[1]))
        data = select(is_stored, take(self._data, flat), self.dtype.type(0))
        return self._of_diagonals(data, [-k for k in known["offsets"]], self.shape[::-1])

    @classmethod
    def _of_diagonals(cls, data: ClArray, offsets: list[int], shape: tuple[int, ...]) -> Any:
        made = cls._blank(data, shape)
        made._offsets = operands.as_indices(offsets, data, narrows=True)
        arrays.notes([made._offsets], "offsets").update(offsets=offsets, wide=made._offsets.astype(INT64))
        return made

    @classmethod
    def _of_rows(cls, rows: Rows, shape: tuple[int, ...]) -> Any:
        height, width = operands.as_shape(shape, (2,))
        data, row, col = entries_of_rows(ordering.canonical(rows))
        if not data.size:
            return cls._of_diagonals(arrays.full((0, 0), 0, data.dtype, data), [], shape)
        numbers = col - row + (height - 1)
        marks = arrays.full(height + width - 1, 0, numbers.dtype, data)
        indirect.scatter(indirect.anchored(marks), numbers, 1, "max" if marks.itemsize == 4 else "set")
        length = int(col.max()) + 1
        offsets = (compaction.flat_nonzero(marks) - (height - 1)).tolist()
        if len(offsets) > _MANY_DIAGONALS:
            warn(f"DIA is wasteful for {len(offsets)} diagonals", operands.SparseEfficiencyWarning)
        stored = arrays.full((len(offsets), length), 0, data.dtype, data)
        targets = (take(marks.cumsum(dtype=indirect.index_dtype(stored)), numbers) - 1) * length + col
        indirect.scatter(indirect.anchored(stored), targets, data)
        return cls._of_diagonals(stored, offsets, shape)

    def _times_dense(self, x: ClArray, dtype: DType, transposed: bool = False) -> ClArray:
        known = self._known()
        if transposed or len(known["offsets"]) > _MOST_IN_PRODUCT:
            return super()._times_dense(x, dtype, transposed)
        return products.diagonals_times_dense(self._data, known["wide"], as_2d(self.shape), x, dtype)

    def _merged(self, ufunc: str, other: Base) -> Any:
        if ufunc == "add" and isinstance(other, Compressed):  # which decides the format
            return other._merged(ufunc, self)
        if not (isinstance(other, Diagonals) and ufunc in ("add", "subtract", "multiply")):
            return super()._merged(ufunc, other)
        dtype = operands.upcast(self._data, self.dtype, other.dtype)
        if ufunc == "multiply" or dtype == BOOL or other.shape != self.shape:
            return super()._merged(ufunc, other).todia()
        offsets = sorted({*self._known()["offsets"], *other._known()["offsets"]})
        length = max(self._data.shape[1], other._data.shape[1])
        data = by_name[ufunc](self._spread(offsets, length), other._spread(offsets, length))
        return self._of_diagonals(data, offsets, self.shape)

    def _spread(self, offsets: list[int], length: int) -> ClArray:
        """The data of other diagonals, with zeros for what is not stored."""
        numbers, stored = {k: d for d, k in enumerate(self._known()["offsets"])}, self._data.shape[1]
        dtype = dtypes.index_dtype(self._data.size, length)
        starts = operands.on_device([numbers.get(k, -1) * stored for k in offsets], self._data, dtype)[
            :, None
        ]
        col = arrays.counting(length, dtype, starts)
        return select((starts >= 0) & (col < stored), take(self._data, starts + col), self.dtype.type(0))

    def diagonal(self, k: int = 0) -> ClArray:
        """The elements at `[i, i + k]`: a view of `data`, if that holds them all."""
        offsets, start = self._known()["offsets"], max(k := operator.index(k), 0)
        end = start + self._diagonal_length(k)
        if k in offsets and end <= self._data.shape[1]:
            return self._data[offsets.index(k), start:end]
        if start == end:
            return arrays.full(0, 0, self.dtype, self._data)
        return self._spread([k], end)[0, start:]

    def setdiag(self, values: Any, k: int = 0) -> None:
        """Set the elements at `[i, i + k]` to a number, or the first of them to an array's."""
        diagonal, offsets = diagonal_values(self, values, k := operator.index(k)), self._known()["offsets"]
        end = max(k, 0) + diagonal.size
        if k not in offsets or end > self._data.shape[1]:
            offsets = offsets if k in offsets else [*offsets, k]
            data = self._spread(offsets, max(end, self._data.shape[1]))
            self._become(self._of_diagonals(data, offsets, self.shape))
        self._data[offsets.index(k), max(k, 0) : end] = diagonal


@public
class dia_array(Diagonals, sparray):
    """Stored diagonals.

    It is made from a dense array, a sparse one of ours or SciPy's, a shape, or `(data, offsets)` and a shape.
    """


@public
class dia_matrix(spmatrix, Diagonals):
    """`dia_array` with the interface of `spmatrix`."""
