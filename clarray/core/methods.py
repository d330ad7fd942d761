"""The attributes, transfers, views and copies of a `ClArray`."""

from __future__ import annotations

import builtins
import math
import operator
import pickle
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from clarray.core import (
    conversion,
    elementwise,
    flags,
    guard,
    orders,
    precision,
    printing,
    views,
)
from clarray.core.array import READ_ONLY, SCALAR, ClArray, members_of, refuse_subclass
from clarray.core.indexing import basic
from clarray.core.indexing.flat import flatiter
from clarray.core.quantization import decoration, quantized
from clarray.core.ufuncs.classes import by_name
from clarray.engine.storage import Storage
from clarray.engine.tape.recorder import tape_of
from clarray.runtime.device import Device
from clarray.spec import layout
from clarray.spec.dtypes import real_part
from clarray.spec.layout import Layout, Shape
from clarray.spec.tensor_info import TensorInfo


def _of_scalars(name: str) -> Any:
    """An attribute that NumPy's scalars have, but not its arrays."""

    def get(self: ClArray) -> Any:
        if self._mode != SCALAR or not hasattr(self.dtype.type, name):
            raise AttributeError(f"this ClArray of {self.dtype} has no attribute {name!r}")
        return getattr(self._scalar(), name)

    return property(get, doc=f"Of a scalar result: `{name}` of NumPy's scalar.")


@members_of(ClArray)
class Methods:
    _storage: Storage
    _layout: Layout
    _offset: int

    @property
    def shape(self: ClArray) -> Shape:
        return self._layout.shape

    @shape.setter
    def shape(self: ClArray, shape: Any) -> None:
        reshaped = views.reshape(self, shape)
        if reshaped._storage is not self._storage:
            raise AttributeError(
                "Incompatible shape for in-place modification. Use `.reshape()` to make a copy."
            )
        self._layout = reshaped._layout

    @property
    def nbytes(self: ClArray) -> int:
        """The bytes of its elements; of a quantized array, as they are stored."""
        if isinstance(self._storage, quantized.Quantized):
            return math.ceil(self.size * self._storage.stored.itemsize)
        return self._layout.nbytes

    @property
    def flags(self: ClArray) -> flags.Flags:
        return flags.Flags(self)

    def setflags(self: ClArray, write: Any = None, align: Any = None, uic: Any = None) -> None:
        """Make this array read-only, or writable again. Its existing views stay as they are."""
        if uic:
            raise ValueError("cannot set WRITEBACKIFCOPY flag to True")
        if write is not None:
            self.flags.writeable = write

    @property
    def info(self: ClArray) -> TensorInfo:
        """Where and how the elements are stored in `buffer`."""
        return decoration.info_of(self)

    @property
    def buffer(self: ClArray) -> Any:
        """The `pyopencl.Buffer` that this array and its views share; None if that has no bytes.

        Use it on `device.queue`. From now on it keeps its place, and no operation on it is deferred.
        """
        storage = decoration.backing_of(self)
        return storage.tape.pin(storage).buffer if storage.value.layout.nbytes else None

    def decorate(self: ClArray, info: TensorInfo) -> ClArray:
        """The same buffer under another shape, strides, offset, dtype or quantization. Nothing is copied."""
        return decoration.decorate(self, info)

    def map(self: ClArray) -> AbstractContextManager[NDArray[Any]]:
        """`with x.map() as host:` gives a NumPy view of the stored values, for use within the block."""
        return decoration.mapped(self)

    # Transfers

    def get(self: ClArray, *, order: str = "K", out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Wait for the values, and return them in a NumPy array."""
        return conversion.to_host(self if order == "K" else views.in_order(self, order), out)

    def to_numpy(self: ClArray) -> NDArray[Any]:
        """The same as `get()`."""
        return self.get()

    def set(self: ClArray, host: NDArray[Any]) -> None:
        """Overwrite the values with those of a NumPy array of the same shape and dtype."""
        if (
            not isinstance(host, np.ndarray)
            or precision.on_device(host.dtype, self._storage.tape) != self.dtype
        ):
            raise TypeError(f"set takes a NumPy array of dtype {self.dtype}; `x[...] = data` casts")
        if host.shape != self.shape:
            raise ValueError(f"set takes an array of shape {self.shape}, not {host.shape}")
        basic.assign(self, host)

    def to_device(self: ClArray, device: Device | int, /, *, stream: None = None) -> ClArray:
        """This array if it is on `device` already, else a copy there."""
        if stream is not None:
            raise ValueError("clarray has one queue for each device, so stream must be None")
        tape = tape_of(Device(device))
        if tape is self._storage.tape:
            return self
        if parts := decoration.parts_of(self):
            return parts[0].to_device(tape.device).decorate(parts[1])
        moved = conversion.from_host(self.get(), tape)
        return moved[()] if self._mode == SCALAR else moved

    def item(self: ClArray, *index: Any) -> Any:
        """One element as a Python number."""
        if not index:
            if self.size != 1:
                raise ValueError("can only convert an array of size 1 to a Python scalar")
            return self._number()
        where = index[0] if len(index) == 1 and isinstance(index[0], tuple) else index
        if len(where) == 1:
            if not -self.size <= (flat := operator.index(where[0])) < self.size:
                raise IndexError(f"index {flat} is out of bounds for size {self.size}")
            where = np.unravel_index(flat % self.size, self.shape)
        elif len(where) != self.ndim:
            raise ValueError("incorrect number of indices for array")
        return self[(*where, ...)]._number()

    def tolist(self: ClArray) -> Any:
        return self.get().tolist()

    def tobytes(self: ClArray, order: Any = "C") -> bytes:
        return views.ravel(self, "C" if orders.order_letter(order) == "K" else order).get().tobytes()

    def __bytes__(self: ClArray) -> bytes:
        is_count = not self.shape and self.dtype.kind in "iu"  # as for an int
        return bytes(int(self)) if is_count else self.tobytes()

    def tofile(self: ClArray, fid: Any, sep: str = "", format: str = "%s") -> None:
        self.get().tofile(fid, sep, format)

    def dumps(self: ClArray) -> bytes:
        """This array's pickle."""
        return pickle.dumps(self)

    def dump(self: ClArray, file: Any) -> None:
        """Write this array's pickle to a path or to an open file."""
        (file.write if hasattr(file, "write") else Path(file).write_bytes)(self.dumps())

    def __array__(self: ClArray, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a ClArray cannot become a NumPy array without a copy")
        if self.ndim:
            guard.note_implicit(f"an array of shape {self.shape} is copied to the host")
        return self.get() if dtype is None else self.get().astype(dtype, copy=False)

    def __repr__(self: ClArray) -> str:
        return printing.as_repr(self)

    def __str__(self: ClArray) -> str:
        return printing.as_str(self)

    def __format__(self: ClArray, spec: str) -> str:
        if self.shape and spec:
            raise TypeError("unsupported format string passed to ClArray.__format__")
        return str(self) if self.shape else format(self._scalar(), spec)

    # Views and copies

    def __delitem__(self: ClArray, key: Any) -> None:
        raise ValueError("cannot delete array elements")

    def __contains__(self: ClArray, value: Any) -> bool:
        found = self == value
        return bool(found.any() if type(found) is ClArray else found)

    @property
    def T(self: ClArray) -> ClArray:
        return views.transpose(self)

    @property
    def mT(self: ClArray) -> ClArray:
        """The last two axes exchanged."""
        if self.ndim < 2:
            raise ValueError("matrix transpose with ndim < 2 is undefined")
        return self.swapaxes(-1, -2)

    @property
    def flat(self: ClArray) -> flatiter:
        return flatiter(self)

    @flat.setter
    def flat(self: ClArray, value: Any) -> None:
        flatiter(self)[...] = value

    @property
    def real(self: ClArray) -> ClArray:
        return views.complex_part(self, 0) if self.dtype.kind == "c" else self

    @real.setter
    def real(self: ClArray, value: Any) -> None:
        basic.assign(self.real, value)

    @property
    def imag(self: ClArray) -> ClArray:
        if self.dtype.kind == "c":
            return views.complex_part(self, 1)
        zeros = elementwise.filled(orders.layout_like(self._layout, self.dtype, "A"), 0, self._storage.tape)
        zeros._mode = self._mode or READ_ONLY
        return zeros

    @imag.setter
    def imag(self: ClArray, value: Any) -> None:
        if self.dtype.kind != "c":
            raise TypeError("array does not have imaginary part to set")
        basic.assign(self.imag, value)

    def transpose(self: ClArray, *axes: Any) -> ClArray:
        return views.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def reshape(self: ClArray, *shape: Any, order: Any = "C", copy: bool | None = None) -> ClArray:
        if not shape:
            raise TypeError("reshape() needs a shape")
        return views.reshape(self, shape[0] if len(shape) == 1 else shape, order, copy)

    def ravel(self: ClArray, order: Any = "C") -> ClArray:
        return views.ravel(self, order)

    def flatten(self: ClArray, order: Any = "C") -> ClArray:
        return views.ravel(self, order, copy=True)

    def view(self: ClArray, dtype: DTypeLike | None = None, type: Any = None) -> ClArray:
        """The same bytes, as another dtype if one is given. The only `type` is `ndarray`."""
        if isinstance(dtype, builtins.type) and issubclass(dtype, ClArray | np.ndarray) and type is None:
            dtype, type = None, dtype
        if type not in (None, np.ndarray):
            refuse_subclass(type)
        return views.reinterpret(self, self.dtype if dtype is None else dtype)

    def astype(
        self: ClArray,
        dtype: DTypeLike | None,
        order: Any = "K",
        casting: Any = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> ClArray:
        if not copy and precision.on_device(dtype, self._storage.tape) == self.dtype:
            return views.in_order(self, order)
        return views.astype(self, dtype, order, casting)

    def copy(self: ClArray, order: Any = "C") -> ClArray:
        if order == "C" and self._mode != SCALAR:
            return elementwise.cast(self, layout.dense(self._layout.shape, self._layout.dtype))
        return views.astype(self, self.dtype, order or "C")

    def __copy__(self: ClArray) -> ClArray:
        parts = decoration.parts_of(self)
        return parts[0].copy().decorate(parts[1]) if parts else self.copy("K")

    def __deepcopy__(self: ClArray, memo: dict[int, Any]) -> ClArray:
        return self.__copy__()

    def fill(self: ClArray, value: Any) -> None:
        if np.ndim(value) if type(value) is not ClArray else value.ndim:
            raise ValueError("fill takes a scalar")
        basic.put(self, ..., value)

    def conj(self: ClArray) -> ClArray:
        return by_name["conjugate"]._run((self,)) if self.dtype.kind == "c" else self

    def byteswap(self: ClArray, inplace: bool = False) -> ClArray:
        """The bytes of each number, or of each part of a complex one, in reverse."""
        unit = real_part(self.dtype).itemsize
        octets = views.reinterpret(self.flatten(), np.uint8).reshape(self._layout.nbytes // unit, unit)
        swapped = octets[:, ::-1].flatten().view(self.dtype).reshape(self.shape)
        if not inplace:
            is_fortran = self._layout.f_contiguous and not self._layout.c_contiguous
            return swapped.copy("F") if is_fortran else views.owning(swapped)
        basic.assign(self, swapped)
        return self

    conjugate = conj
    is_integer, as_integer_ratio = _of_scalars("is_integer"), _of_scalars("as_integer_ratio")
    bit_count, hex = _of_scalars("bit_count"), _of_scalars("hex")
    numerator, denominator = _of_scalars("numerator"), _of_scalars("denominator")
