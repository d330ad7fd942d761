"""`ClArray`: an array on a device. Its methods need the modules that build on it, so those add them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from clarray.engine.storage import Storage, Tensor
from clarray.runtime.device import Device
from clarray.spec.dtypes import DType
from clarray.spec.layout import Layout

if TYPE_CHECKING:
    from clarray.core.elements import ElementMethods
    from clarray.core.methods import Methods
    from clarray.core.operators import Operators
    from clarray.interop.protocols import Protocols
    from clarray.routines.methods import RoutineMethods

    class _Base(ElementMethods, Methods, Operators, RoutineMethods, Protocols, Tensor): ...

else:
    _Base = Tensor

Members = TypeVar("Members", bound=type)

# What may be done to an array. A scalar is a snapshot of one value, where NumPy returns a scalar. A frozen
# array was made read-only by the program, which may undo that.
WRITABLE, READ_ONLY, SCALAR, FROZEN = range(4)


class ClArray(_Base):
    """An n-dimensional array in a device's memory, which behaves as `numpy.ndarray` does.

    Operations on it are recorded, and run in fused kernels when a result is needed.
    `ClArray(shape, dtype)` is an array of undefined values; `ca.array` and its kin make the others.
    """

    __slots__ = ()
    __array_priority__ = 100

    _base: ClArray | None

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
    def base(self) -> ClArray | None:
        """The array that owns the data, if this is a view."""
        return None if self._mode == SCALAR else self._base

    @property
    def device(self) -> Device:
        return self._storage.tape.device

    def __len__(self) -> int:
        if not self._layout.shape:
            raise TypeError("len() of unsized object")
        return self._layout.shape[0]


def wrap(storage: Storage, view: Layout, offset: int, mode: int, viewed: ClArray | None = None) -> ClArray:
    array: Any = _KIND.__new__(_KIND)  # type: ignore[call-overload]
    array._storage = storage
    array._layout = view
    array._offset = offset
    array._mode = mode
    array._base = viewed if viewed is None or viewed._base is None else viewed._base
    return array


_KIND: type = ClArray


def become(new: ClArray, other: ClArray) -> None:
    """For a constructor. `__new__` is left as it is, which keeps `wrap` quick."""
    new._storage, new._layout, new._offset = other._storage, other._layout, other._offset
    new._mode, new._base = other._mode, other._base


class Elements:
    """Stands for elements of an array, but is none."""

    def copy(self) -> ClArray:
        raise NotImplementedError


def members_of(owner: type) -> Callable[[Members], Members]:
    """Give `owner` all that the decorated class defines."""

    def add(members: Members) -> Members:
        for name, member in vars(members).items():
            if callable(member) or isinstance(member, property):
                setattr(owner, name, member)
        return members

    return add


def refuse_subclass(kind: Any) -> None:
    if kind is not ClArray:
        raise TypeError(
            f"a device array cannot be a {getattr(kind, '__name__', kind)}: clarray does not support "
            "subclasses, so keep the ClArray in an attribute of your class"
        )
