"""What all sparse classes share: their shape, conversions, copies and printing."""

from __future__ import annotations

import importlib
import math
from types import GenericAlias
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from clarray.core import views
from clarray.core.array import ClArray
from clarray.core.primitives import indirect
from clarray.routines.creation.arrays import zeros
from clarray.runtime.device import Device
from clarray.scipy.sparse import operands
from clarray.scipy.sparse.algorithms import arrays, ordering, selecting
from clarray.scipy.sparse.algorithms.rows import Rows
from clarray.spec import layout
from clarray.spec.dtypes import INT64, DType

Class = TypeVar("Class", bound=type)

#: Each public class by its name.
CLASSES: dict[str, Any] = {}
_LONG_NAMES = {
    "csr": "Compressed Sparse Row",
    "csc": "Compressed Sparse Column",
    "coo": "COOrdinate",
    "dia": "DIAgonal",
}


def public(cls: Class) -> Class:
    cls.__module__ = "clarray.scipy.sparse"  # what pickles refer to
    CLASSES[cls.__name__] = cls
    return cls


def class_of(format: Any, is_array: bool) -> Any:
    if format not in _LONG_NAMES:
        raise ValueError(f"the formats on a device are {', '.join(_LONG_NAMES)}, not {format!r}")
    return CLASSES[f"{format}_{'array' if is_array else 'matrix'}"]


class Entries(NamedTuple):
    """Values and their valid coordinates, in any order. A 1-D array counts as one row."""

    data: ClArray
    row: ClArray
    col: ClArray


@public
class sparray:
    """The base of the sparse arrays, whose `*` is elementwise."""

    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]


class Base:
    """A format defines the methods that raise NotImplementedError here."""

    format: ClassVar[str]
    maxprint = 50
    #: NumPy leaves its operators to an object of higher priority.
    __array_priority__ = 10.1

    _data: ClArray
    _shape: tuple[int, ...]

    def __init__(
        self,
        arg1: Any,
        shape: Any = None,
        dtype: DTypeLike | None = None,
        copy: bool = False,
        *,
        maxprint: int | None = None,
    ) -> None:
        if maxprint is not None:
            self.maxprint = maxprint
        shape = None if shape is None else operands.as_shape(shape, self._ndims())
        if isinstance(arg1, tuple) and not operands.is_shape(arg1):
            self._set_parts(arg1, shape, dtype)
            if copy:
                self._become(self.copy())
            return
        if isinstance(arg1, tuple):
            data = operands.no_values((0,), dtype)
            nowhere = [arrays.full(0, 0, INT64, data) for _ in range(2)]
            source = self._of_entries(Entries(data, *nowhere), operands.as_shape(arg1, self._ndims()))
        elif is_sparse(arg1):
            given = as_sparse(arg1)
            if given.ndim == 1 and not self._is_array:
                given = given.reshape(1, -1)
            source = given.asformat(self.format, copy=copy)
        else:
            source = self._of_dense(operands.as_values(arg1, dtype))
        if shape not in (None, source.shape):
            raise ValueError(f"the shape {shape} is not the {source.shape} of the first argument")
        self._become(source)
        self._data = operands.as_values(self._data, dtype)

    def _set_parts(self, parts: tuple[Any, ...], shape: Any, dtype: DTypeLike | None) -> None:
        """Take the arrays that the constructor was given, and check them."""
        raise NotImplementedError

    def _parts(self) -> tuple[Any, ...]:
        """The arrays, as the constructor takes them."""
        raise NotImplementedError

    def _entries(self) -> Entries:
        raise NotImplementedError

    def _rows(self, transposed: bool = False, keeps: bool = False) -> Rows:
        """The matrix or its transpose in CSR. `keeps` says that they will be wanted again."""
        raise NotImplementedError

    def _with_data(self, data: ClArray) -> Any:
        """A matrix with a copy of this one's pattern. `data` is computed from `_values`."""
        raise NotImplementedError

    def _transposed(self) -> Any:
        raise NotImplementedError

    @classmethod
    def _of_entries(cls, entries: Entries, shape: tuple[int, ...]) -> Any:
        """Duplicates are added up, except in COO."""
        return cls._of_rows(ordering.canonical(ordering.by_rows(*entries, as_2d(shape))), shape)

    @classmethod
    def _of_rows(cls, rows: Rows, shape: tuple[int, ...]) -> Any:
        raise NotImplementedError

    @classmethod
    def _of_dense(cls, dense: ClArray) -> Any:
        if dense.ndim < 2 and not issubclass(cls, sparray):
            dense = dense.reshape(1, -1)
        shape = operands.as_shape(dense.shape, cls._ndims())
        return cls._of_rows(selecting.of_dense(dense.reshape(as_2d(shape))), shape)

    @classmethod
    def _ndims(cls) -> tuple[int, ...]:
        return (1, 2) if issubclass(cls, sparray) and cls.format in ("csr", "coo") else (2,)

    @classmethod
    def _blank(cls, data: ClArray, shape: tuple[int, ...]) -> Any:
        """An instance whose index arrays are still to be set."""
        made = object.__new__(class_of(cls.format, issubclass(cls, sparray)))
        made._data, made._shape = data, operands.as_shape(shape, cls._ndims())
        return made

    def _become(self, other: Base) -> None:
        vars(self).update({name: value for name, value in vars(other).items() if name != "maxprint"})

    def _class(self, format: str) -> Any:
        return class_of(format, self._is_array)

    def _values(self) -> ClArray:
        """The part of `data` that is in use."""
        return self._data

    def _summed(self) -> Any:
        """This matrix, or if it may have duplicates, one without."""
        return self

    @property
    def _is_array(self) -> bool:
        return isinstance(self, sparray)

    @property
    def data(self) -> ClArray:
        """The stored values."""
        return self._data

    @data.setter
    def data(self, values: Any) -> None:
        self._data = operands.as_values(values, beside=self._data)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def dtype(self) -> DType:
        return self._data.dtype

    @property
    def device(self) -> Device:
        return self._data.device

    @property
    def nnz(self) -> int:
        """The number of stored values, with any zeros and duplicates."""
        return self._values().size

    @property
    def size(self) -> int:
        return self.nnz

    @property
    def T(self) -> Any:
        return self.transpose()

    def transpose(self, axes: Any = None, copy: bool = False) -> Any:
        """The transpose. Except in DIA, it shares the arrays unless it is to `copy` them."""
        if axes is not None and tuple(axes) != tuple(reversed(range(self.ndim))):
            raise ValueError(f"a sparse transpose can only reverse the axes, not give {axes}")
        source = self.copy() if copy else self
        return source if self.ndim == 1 else source._transposed()

    def copy(self) -> Any:
        """A matrix that shares no array with this one."""
        return self._with_data(self._values().copy())

    def astype(self, dtype: DTypeLike, casting: Any = "unsafe", copy: bool = True) -> Any:
        """The matrix with values of another dtype. Duplicates are added up after the cast."""
        if np.dtype(dtype) == self.dtype:
            return self.copy() if copy else self
        return self._with_data(operands.as_values(self._values().astype(dtype, casting=casting)))._summed()

    def asformat(self, format: str | None, copy: bool = False) -> Any:
        """The matrix in "csr", "csc", "coo" or "dia". None is its own format."""
        if format is None or format == self.format:
            return self.copy() if copy else self
        return self._class(format)._of_other(self)

    @classmethod
    def _of_other(cls, other: Base) -> Any:
        return cls._of_rows(other._rows(), other.shape)

    def tocsr(self, copy: bool = False) -> Any:
        return self.asformat("csr", copy)

    def tocsc(self, copy: bool = False) -> Any:
        return self.asformat("csc", copy)

    def tocoo(self, copy: bool = False) -> Any:
        return self.asformat("coo", copy)

    def todia(self, copy: bool = False) -> Any:
        return self.asformat("dia", copy)

    def toarray(self, order: str | None = None, out: ClArray | None = None) -> ClArray:
        """The matrix as a dense array on the device."""
        if out is not None:
            if order is not None or out.shape != self.shape or out.dtype != self.dtype:
                raise ValueError("out must have the matrix's shape and dtype, and excludes an order")
            out[...] = self.toarray()
            return out
        order = order or ("F" if self.format == "csc" else "C")
        dense = zeros(self.shape, self.dtype, order, device=self.device)
        data, row, col = self._summed()._entries()
        if data.size:
            dtype, steps = indirect.index_dtype(dense), [n // dense.itemsize for n in as_2d(dense.strides)]
            targets = row.astype(dtype) * steps[0] + col.astype(dtype) * steps[1]
            indirect.scatter(indirect.anchored(dense), targets, data)
        return dense

    def todense(self, order: str | None = None, out: ClArray | None = None) -> ClArray:
        """The same as `toarray`: a device has no `np.matrix`."""
        return self.toarray(order, out)

    def get(self) -> Any:
        """A copy on the host, in SciPy's class of the same name."""
        self._values()  # SciPy's own code trusts the indices
        parts = [tuple(x.get() for x in p) if isinstance(p, tuple) else p.get() for p in self._parts()]
        kind = getattr(importlib.import_module("scipy.sparse"), self._class(self.format).__name__)
        return kind(tuple(parts), shape=self.shape)

    def reshape(self, *shape: Any, order: str = "C", copy: bool = False) -> Any:
        """The same elements in another shape of one or two dimensions, as COO unless nothing changes."""
        wanted = views._resolved(
            layout.as_shape(shape[0] if len(shape) == 1 else shape), math.prod(self.shape)
        )
        if order not in ("C", "F"):
            raise ValueError(f"order must be 'C' or 'F', not {order!r}")
        if wanted == self.shape:
            return self.copy() if copy else self
        coo = self._class("coo")
        old, new = as_2d(self.shape), as_2d(operands.as_shape(wanted, coo._ndims()))
        data, row, col = self._entries()
        if order == "C":
            row, col = divmod(row.astype(INT64) * old[1] + col, max(1, new[1]))
        else:
            col, row = divmod(col.astype(INT64) * old[0] + row, max(1, new[0]))
        made = coo._of_entries(Entries(data, row, col), wanted)
        if self.format == "coo" and not copy:
            made._data = self._data
        return made

    def resize(self, *shape: Any) -> None:
        """Change the shape in place. Entries outside the new one are dropped."""
        wanted = operands.as_shape(shape[0] if len(shape) == 1 else shape, (self.ndim,))
        (height, width), (data, row, col) = as_2d(wanted), self._entries()
        is_inside = (row.astype(INT64) < height) & (col.astype(INT64) < width)
        self._become(self._of_entries(Entries(data[is_inside], row[is_inside], col[is_inside]), wanted))

    def nonzero(self) -> tuple[ClArray, ...]:
        """The coordinates of the stored values that are not zero."""
        data, *coords = self._entries()
        mask = data != 0
        return tuple(each[mask] for each in coords[-self.ndim :])

    def __reduce__(self) -> tuple[Any, ...]:
        # Stored pickles depend on this: the public class, called with its arrays and its shape.
        return type(self), (self._parts(), self.shape)

    def __len__(self) -> int:
        raise TypeError("the length of a sparse matrix is ambiguous: use nnz or shape[0]")

    def __bool__(self) -> bool:
        if self.shape != (1, 1):
            raise ValueError(f"the truth value of a sparse matrix of shape {self.shape} is ambiguous")
        return self.nnz != 0

    def __repr__(self) -> str:
        return (
            f"<{_LONG_NAMES[self.format]} sparse {'array' if self._is_array else 'matrix'} of dtype "
            f"'{self.dtype}' on a device, with {self.nnz} stored elements and shape {self.shape}>"
        )

    def __str__(self) -> str:
        data, *coords = self._entries()
        half = self.maxprint // 2
        ends = [slice(half), slice(data.size - self.maxprint + half, None)]
        blocks = []
        for part in ends if data.size > self.maxprint else [slice(None)]:
            positions = zip(*(each[part].tolist() for each in coords[-self.ndim :]), strict=True)
            blocks.append(
                "".join(f"\n  {at}\t{x}" for at, x in zip(positions, data[part].get(), strict=True))
            )
        return repr(self) + "\n  :\t:".join(blocks)


def as_2d(shape: tuple[int, ...]) -> tuple[int, int]:
    return (1, shape[0]) if len(shape) == 1 else (shape[0], shape[1])


def entries_of_rows(rows: Rows) -> Entries:
    return Entries(rows.data, rows.owners, rows.indices)


def is_sparse(x: Any) -> bool:
    """Whether it is a sparse matrix of ours or of SciPy's."""
    return type(x) is not ClArray and (isinstance(x, Base) or operands.is_scipy_sparse(x))


def as_sparse(x: Any, beside: ClArray | None = None) -> Any:
    """One of ours as it is, or a copy of one of SciPy's on the device of `beside`."""
    if isinstance(x, Base):
        return x
    x = x if x.format in _LONG_NAMES else x.tocsr()
    data = operands.as_values(x.data, beside=beside)
    names = {"coo": ("coords",), "dia": ("offsets",)}.get(x.format, ("indices", "indptr"))
    is_array = not importlib.import_module("scipy.sparse").isspmatrix(x)
    return class_of(x.format, is_array)((data, *(getattr(x, name) for name in names)), shape=x.shape)
