"""`ClArray`: an array on a device."""

from __future__ import annotations

import builtins
import math
import operator
import pickle
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from clarray.core import guard, scalars
from clarray.core.registry import routines
from clarray.engine.storage import Storage, Tensor
from clarray.engine.tape import tape_of
from clarray.runtime.device import Device
from clarray.spec.dtypes import DType, real_part
from clarray.spec.layout import Layout, Shape
from clarray.spec.tensor_info import TensorInfo

# What may be done to an array. A scalar is a snapshot of one value, where NumPy returns a scalar. A frozen
# array was made read-only by the program, which may undo that.
WRITABLE, READ_ONLY, SCALAR, FROZEN = range(4)

Operator = Callable[["ClArray", Any], "ClArray"]


def _operator(name: str, is_reflected: bool = False) -> Operator:
    """A binary operator. This is most programs' hot path, so it repeats a known recipe by itself."""

    def method(self: ClArray, other: Any) -> ClArray:
        kind = type(other)
        tape = self._storage.tape
        key = (method, self._layout, other._layout if kind is ClArray else kind)
        if (known := tape.recipes.get(key)) is not None and float_errors.settings() is float_errors.calm:
            operation, convert, mode = known
            try:
                numbers = (convert(other),) if convert else ()
            except OverflowError:  # which a comparison has an answer to
                pass
            else:
                arrays = (self,) if convert else (other, self) if is_reflected else (self, other)
                result = _allocate(ClArray)
                result._storage = tape.record(operation, arrays, numbers)
                result._layout = operation.result
                result._offset = 0
                result._mode = mode
                result._base = None
                return result
        result = by_value(self, other)
        operands = (other, self) if is_reflected else (self, other)
        elementwise.remember_shortcut(tape, key, _ufuncs[name]._rule, operands)
        return result

    def by_value(self: ClArray, other: Any) -> ClArray:
        if type(other) not in _KNOWN and _yields(self, name, other):
            return NotImplemented
        return _ufuncs[name]._run((other, self) if is_reflected else (self, other))

    # The checks and the kernel of a power depend on the exponent's value, so no recipe can be repeated.
    return by_value if name == "power" else method


def _operators(name: str) -> tuple[Operator, Operator, Operator]:
    """A binary operator, its reflection and its in-place form."""

    def in_place(self: ClArray, other: Any) -> ClArray:
        if self._mode == SCALAR or (type(other) not in _KNOWN and protocols.defers_to(other)):
            return NotImplemented
        return _ufuncs[name]._run((self, other), self)

    return _operator(name), _operator(name, is_reflected=True), in_place


def _yields(array: ClArray, name: str, other: Any) -> bool:
    """Whether to leave an operator to the other operand. A list times a scalar repeats the list."""
    if name in ("equal", "not_equal") and scalars.equals_no_number(other):
        return False
    is_repeat = name == "multiply" and array._mode == SCALAR and isinstance(other, list | tuple)
    return is_repeat or protocols.defers_to(other)


def _method(name: str) -> Callable[..., ClArray]:
    """A method that is the routine of the same name."""

    def method(self: ClArray, *args: Any, **options: Any) -> ClArray:
        return routines[name](self, *args, **options)

    method.__name__, method.__doc__ = name, f"See `clarray.{name}`."
    return method


def _of_scalars(name: str) -> Any:
    """An attribute that NumPy's scalars have, but not its arrays."""

    def get(self: ClArray) -> Any:
        if self._mode != SCALAR or not hasattr(self.dtype.type, name):
            raise AttributeError(f"this ClArray of {self.dtype} has no attribute {name!r}")
        return getattr(self._scalar(), name)

    return property(get, doc=f"Of a scalar result: `{name}` of NumPy's scalar.")


class ClArray(Tensor):
    """An n-dimensional array in a device's memory, which behaves as `numpy.ndarray` does.

    Operations on it are recorded, and run in fused kernels when a result is needed.
    `ClArray(shape, dtype)` is an array of undefined values; `ca.array` and its kin make the others.
    """

    __slots__ = ("__weakref__", "_base", "_mode")
    __array_priority__ = 100

    _mode: int
    _base: ClArray | None

    def __new__(cls, shape: Any, dtype: DTypeLike | None = None, *, order: str = "C") -> ClArray:
        _refuse_subclass(cls)
        return routines["empty"](shape, dtype, order)

    # What it is

    @property
    def shape(self) -> Shape:
        return self._layout.shape

    @shape.setter
    def shape(self, shape: Any) -> None:
        reshaped = views.reshape(self, shape)
        if reshaped._storage is not self._storage:
            raise AttributeError(
                "Incompatible shape for in-place modification. Use `.reshape()` to make a copy."
            )
        self._layout = reshaped._layout

    @property
    def dtype(self) -> DType:
        return self._layout.dtype

    @property
    def strides(self) -> tuple[int, ...]:
        return self._layout.strides

    @property
    def ndim(self) -> int:
        return len(self._layout.shape)

    @property
    def size(self) -> int:
        return self._layout.size

    @property
    def itemsize(self) -> int:
        return self._layout.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes of its elements; of a quantized array, as they are stored."""
        if isinstance(self._storage, quantized.Quantized):
            return math.ceil(self.size * self._storage.stored.itemsize)
        return self._layout.nbytes

    @property
    def flags(self) -> flags.Flags:
        return flags.Flags(self)

    @property
    def base(self) -> ClArray | None:
        """The array that owns the data, if this is a view."""
        return None if self._mode == SCALAR else self._base

    def setflags(self, write: Any = None, align: Any = None, uic: Any = None) -> None:
        """Make this array read-only, or writable again. Its existing views stay as they are."""
        if uic:
            raise ValueError("cannot set WRITEBACKIFCOPY flag to True")
        if write is not None:
            self.flags.writeable = write

    @property
    def info(self) -> TensorInfo:
        """Where and how the elements are stored in `buffer`."""
        return decoration.info_of(self)

    @property
    def device(self) -> Device:
        return self._storage.tape.device

    @property
    def buffer(self) -> Any:
        """The `pyopencl.Buffer` that this array and its views share; None if that has no bytes.

        Use it on `device.queue`. From now on it keeps its place, and no operation on it is deferred.
        """
        storage = decoration.backing_of(self)
        return storage.tape.pin(storage).buffer if storage.value.layout.nbytes else None

    def decorate(self, info: TensorInfo) -> ClArray:
        """The same buffer under another shape, strides, offset, dtype or quantization. Nothing is copied."""
        return decoration.decorate(self, info)

    def map(self) -> AbstractContextManager[NDArray[Any]]:
        """`with x.map() as host:` gives a NumPy view of the stored values, for use within the block."""
        return decoration.mapped(self)

    def __len__(self) -> int:
        if not self._layout.shape:
            raise TypeError("len() of unsized object")
        return self._layout.shape[0]

    # Transfers

    def get(self, *, order: str = "K", out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Wait for the values, and return them in a NumPy array."""
        return conversion.to_host(self if order == "K" else views.in_order(self, order), out)

    def to_numpy(self) -> NDArray[Any]:
        """The same as `get()`."""
        return self.get()

    def set(self, host: NDArray[Any]) -> None:
        """Overwrite the values with those of a NumPy array of the same shape and dtype."""
        if (
            not isinstance(host, np.ndarray)
            or precision.on_device(host.dtype, self._storage.tape) != self.dtype
        ):
            raise TypeError(f"set takes a NumPy array of dtype {self.dtype}; `x[...] = data` casts")
        if host.shape != self.shape:
            raise ValueError(f"set takes an array of shape {self.shape}, not {host.shape}")
        indexing.assign(self, host)

    def to_device(self, device: Device | int, /, *, stream: None = None) -> ClArray:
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

    def item(self, *index: Any) -> Any:
        """One element as a Python number."""
        if not index:
            if self.size != 1:
                raise ValueError("can only convert an array of size 1 to a Python scalar")
            return self.get().item()
        where = index[0] if len(index) == 1 and isinstance(index[0], tuple) else index
        if len(where) == 1:
            if not -self.size <= (flat := operator.index(where[0])) < self.size:
                raise IndexError(f"index {flat} is out of bounds for size {self.size}")
            where = np.unravel_index(flat % self.size, self.shape)
        elif len(where) != self.ndim:
            raise ValueError("incorrect number of indices for array")
        return self[(*where, ...)].get().item()

    def tolist(self) -> Any:
        return self.get().tolist()

    def tobytes(self, order: Any = "C") -> bytes:
        return views.ravel(self, "C" if views.order_letter(order) == "K" else order).get().tobytes()

    def __bytes__(self) -> bytes:
        is_count = not self.shape and self.dtype.kind in "iu"  # as for an int
        return bytes(int(self)) if is_count else self.tobytes()

    def tofile(self, fid: Any, sep: str = "", format: str = "%s") -> None:
        self.get().tofile(fid, sep, format)

    def dumps(self) -> bytes:
        """This array's pickle."""
        return pickle.dumps(self)

    def dump(self, file: Any) -> None:
        """Write this array's pickle to a path or to an open file."""
        (file.write if hasattr(file, "write") else Path(file).write_bytes)(self.dumps())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a ClArray cannot become a NumPy array without a copy")
        if self.ndim:
            guard.note_implicit(f"an array of shape {self.shape} is copied to the host")
        return self.get() if dtype is None else self.get().astype(dtype, copy=False)

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                f"The truth value of an array of {self.size} elements is ambiguous: use any() or all()"
            )
        return bool(self.get())

    def __int__(self) -> int:
        return int(self._scalar())

    def __float__(self) -> float:
        return float(self._scalar())

    def __complex__(self) -> complex:
        return complex(self._scalar())

    def __index__(self) -> int:
        if self.dtype.kind not in "iu":
            raise TypeError("only integer scalar arrays can be converted to a scalar index")
        return int(self._scalar())

    def __round__(self, ndigits: int | None = None) -> Any:
        return round(self._scalar(), ndigits)

    def __floor__(self) -> int:
        return math.floor(self._scalar().item())

    def __ceil__(self) -> int:
        return math.ceil(self._scalar().item())

    def __trunc__(self) -> int:
        return math.trunc(self._scalar().item())

    def __hash__(self) -> int:
        if self._mode != SCALAR:
            raise TypeError("unhashable type: 'ClArray'")
        return hash(self._scalar())

    def _scalar(self) -> Any:
        if self._layout.shape:
            raise TypeError("only 0-dimensional arrays can be converted to Python scalars")
        return self.get()[()]

    def __repr__(self) -> str:
        return printing.as_repr(self)

    def __str__(self) -> str:
        return printing.as_str(self)

    def __format__(self, spec: str) -> str:
        if self.shape and spec:
            raise TypeError("unsupported format string passed to ClArray.__format__")
        return str(self) if self.shape else format(self._scalar(), spec)

    # Views and copies

    def __getitem__(self, key: Any) -> ClArray:
        return indexing.get(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        if self._mode != SCALAR or type(key) is not ClArray:
            indexing.put(self, key, value)
            return
        # SciPy assigns through a mask to 0-d results, which the array API standard allows.
        copy = self[...]
        indexing.put(copy, key, value)
        self._storage, self._offset = copy._storage, copy._offset

    def __delitem__(self, key: Any) -> None:
        raise ValueError("cannot delete array elements")

    def __iter__(self) -> Iterator[ClArray]:
        if not self._layout.shape:
            raise TypeError("iteration over a 0-d array")
        return (self[index] for index in range(len(self)))

    def __contains__(self, value: Any) -> bool:
        found = self == value
        return bool(found.any() if type(found) is ClArray else found)

    @property
    def T(self) -> ClArray:
        return views.transpose(self)

    @property
    def mT(self) -> ClArray:
        """The last two axes exchanged."""
        if self.ndim < 2:
            raise ValueError("matrix transpose with ndim < 2 is undefined")
        return self.swapaxes(-1, -2)

    @property
    def flat(self) -> flatiter:
        return flatiter(self)

    @flat.setter
    def flat(self, value: Any) -> None:
        flatiter(self)[...] = value

    @property
    def real(self) -> ClArray:
        return views.complex_part(self, 0) if self.dtype.kind == "c" else self

    @real.setter
    def real(self, value: Any) -> None:
        indexing.assign(self.real, value)

    @property
    def imag(self) -> ClArray:
        if self.dtype.kind == "c":
            return views.complex_part(self, 1)
        zeros = conversion.filled(views.layout_like(self._layout, self.dtype, "A"), 0, self._storage.tape)
        zeros._mode = self._mode or READ_ONLY
        return zeros

    @imag.setter
    def imag(self, value: Any) -> None:
        if self.dtype.kind != "c":
            raise TypeError("array does not have imaginary part to set")
        indexing.assign(self.imag, value)

    def transpose(self, *axes: Any) -> ClArray:
        return views.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def reshape(self, *shape: Any, order: Any = "C", copy: bool | None = None) -> ClArray:
        if not shape:
            raise TypeError("reshape() needs a shape")
        return views.reshape(self, shape[0] if len(shape) == 1 else shape, order, copy)

    def ravel(self, order: Any = "C") -> ClArray:
        return views.ravel(self, order)

    def flatten(self, order: Any = "C") -> ClArray:
        return views.ravel(self, order, copy=True)

    def view(self, dtype: DTypeLike | None = None, type: Any = None) -> ClArray:
        """The same bytes, as another dtype if one is given. The only `type` is `ndarray`."""
        if isinstance(dtype, builtins.type) and issubclass(dtype, ClArray | np.ndarray) and type is None:
            dtype, type = None, dtype
        if type not in (None, np.ndarray):
            _refuse_subclass(type)
        return views.reinterpret(self, self.dtype if dtype is None else dtype)

    def astype(
        self,
        dtype: DTypeLike | None,
        order: Any = "K",
        casting: Any = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> ClArray:
        if not copy and precision.on_device(dtype, self._storage.tape) == self.dtype:
            return views.in_order(self, order)
        return views.astype(self, dtype, order, casting)

    def copy(self, order: Any = "C") -> ClArray:
        return views.astype(self, self.dtype, order or "C")

    def __copy__(self) -> ClArray:
        parts = decoration.parts_of(self)
        return parts[0].copy().decorate(parts[1]) if parts else self.copy("K")

    def __deepcopy__(self, memo: dict[int, Any]) -> ClArray:
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        # Stored pickles depend on this: the public `clarray.array`, called with a NumPy array.
        if self._mode == SCALAR:
            return operator.getitem, (self[...], ())
        if parts := decoration.parts_of(self):
            return operator.methodcaller("decorate", parts[1]), (parts[0],)
        return routines["array"], (self.get(),)

    def fill(self, value: Any) -> None:
        if np.ndim(value) if type(value) is not ClArray else value.ndim:
            raise ValueError("fill takes a scalar")
        indexing.put(self, ..., value)

    def conj(self) -> ClArray:
        return _ufuncs["conjugate"]._run((self,)) if self.dtype.kind == "c" else self

    def sort(
        self, axis: int = -1, kind: str | None = None, order: Any = None, *, stable: bool | None = None
    ) -> None:
        """Sort in place."""
        elementwise.check_writable(self)
        indexing.assign(self, routines["sort"](self, operator.index(axis), kind, order, stable=stable))

    def partition(self, kth: Any, axis: int = -1, kind: str = "introselect", order: Any = None) -> None:
        """Partition in place."""
        elementwise.check_writable(self)
        indexing.assign(self, routines["partition"](self, kth, operator.index(axis), kind, order))

    def compress(self, condition: Any, axis: int | None = None, out: ClArray | None = None) -> ClArray:
        return routines["compress"](condition, self, axis, out)

    def choose(self, *choices: Any, out: ClArray | None = None, mode: str = "raise") -> ClArray:
        return routines["choose"](self, choices[0] if len(choices) == 1 else choices, out, mode)

    def byteswap(self, inplace: bool = False) -> ClArray:
        """The bytes of each number, or of each part of a complex one, in reverse."""
        unit = real_part(self.dtype).itemsize
        octets = views.reinterpret(self.flatten(), np.uint8).reshape(self._layout.nbytes // unit, unit)
        swapped = octets[:, ::-1].flatten().view(self.dtype).reshape(self.shape)
        if not inplace:
            is_fortran = self._layout.f_contiguous and not self._layout.c_contiguous
            return swapped.copy("F") if is_fortran else views.owning(swapped)
        indexing.assign(self, swapped)
        return self

    conjugate = conj
    take, put, repeat, round = _method("take"), _method("put"), _method("repeat"), _method("round")
    diagonal, trace, argpartition = _method("diagonal"), _method("trace"), _method("argpartition")
    argsort, searchsorted, nonzero = _method("argsort"), _method("searchsorted"), _method("nonzero")
    squeeze, swapaxes, clip = _method("squeeze"), _method("swapaxes"), _method("clip")
    sum, prod, min, max = _method("sum"), _method("prod"), _method("min"), _method("max")
    argmin, argmax, any, all = _method("argmin"), _method("argmax"), _method("any"), _method("all")
    mean, var, std = _method("mean"), _method("var"), _method("std")
    cumsum, cumprod = _method("cumsum"), _method("cumprod")
    dot = _method("dot")
    is_integer, as_integer_ratio = _of_scalars("is_integer"), _of_scalars("as_integer_ratio")
    bit_count, hex = _of_scalars("bit_count"), _of_scalars("hex")
    numerator, denominator = _of_scalars("numerator"), _of_scalars("denominator")

    # Operators

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("subtract")
    __mul__, __rmul__, __imul__ = _operators("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("power")
    __and__, __rand__, __iand__ = _operators("bitwise_and")
    __or__, __ror__, __ior__ = _operators("bitwise_or")
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = _operators("left_shift")
    __rshift__, __rrshift__, __irshift__ = _operators("right_shift")
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")  # type: ignore[assignment]

    def __divmod__(self, other: Any) -> tuple[ClArray, ClArray]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[ClArray, ClArray]:
        return other // self, other % self

    def __matmul__(self, other: Any) -> ClArray:
        if type(other) not in _KNOWN and protocols.defers_to(other):
            return NotImplemented
        return products.matmul(self, conversion.as_array_beside(other, self))

    def __rmatmul__(self, other: Any) -> ClArray:
        if protocols.defers_to(other):
            return NotImplemented
        return products.matmul(conversion.as_array_beside(other, self), self)

    def __imatmul__(self, other: Any) -> ClArray:
        return NotImplemented if protocols.defers_to(other) else routines["imatmul"](self, other)

    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: Any = None,
        dl_device: Any = None,
        copy: bool | None = None,
    ) -> Any:
        return routines["to_dlpack"](
            self, stream=stream, max_version=max_version, dl_device=dl_device, copy=copy
        )

    def __dlpack_device__(self) -> tuple[int, int]:
        return routines["dlpack_device"](self)

    def __neg__(self) -> ClArray:
        return _ufuncs["negative"]._run((self,))

    def __pos__(self) -> ClArray:
        return _ufuncs["positive"]._run((self,))

    def __abs__(self) -> ClArray:
        return _ufuncs["absolute"]._run((self,))

    def __invert__(self) -> ClArray:
        return _ufuncs["invert"]._run((self,))

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        return protocols.namespace(api_version)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        return protocols.array_ufunc(ufunc, method, operands, options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        with self.device:  # where `like=` puts a new array
            return protocols.array_function(function, types, args, options)


_allocate = object.__new__
_KNOWN = frozenset((ClArray, *scalars.KINDS))


def _refuse_subclass(kind: Any) -> None:
    if kind is not ClArray:
        raise TypeError(
            f"a device array cannot be a {getattr(kind, '__name__', kind)}: clarray does not support "
            "subclasses, so keep the ClArray in an attribute of your class"
        )


def wrap(storage: Storage, view: Layout, offset: int, mode: int, viewed: ClArray | None = None) -> ClArray:
    array = _allocate(ClArray)
    array._storage = storage
    array._layout = view
    array._offset = offset
    array._mode = mode
    array._base = viewed if viewed is None or viewed._base is None else viewed._base
    return array


# These need `ClArray` as they load, and it needs them only when it is used.
from clarray.core import (  # noqa: E402
    conversion,
    decoration,
    elementwise,
    flags,
    float_errors,
    indexing,
    precision,
    printing,
    products,
    protocols,
    quantized,
    views,
)
from clarray.core.flat import flatiter  # noqa: E402
from clarray.core.ufunc import by_name as _ufuncs  # noqa: E402
