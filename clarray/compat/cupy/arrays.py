"""Where CuPy's arrays, and the functions that make and fetch them, differ from clarray's."""

from types import GenericAlias
from typing import Any

import numpy as np

import clarray as ca
from clarray.compat.cupy import absent, pointers, streams
from clarray.core.array import ClArray, become, members_of
from clarray.spec import dtypes, layout

_init, _get, _set, _to_device = ClArray.__init__, ClArray.get, ClArray.set, ClArray.to_device
_TYPE_CODES = frozenset("?bBhHiIlLqQefdFD->")


@members_of(ClArray)
class _ArrayMembers:
    def __init__(
        self: Any,
        shape: Any,
        dtype: Any = None,
        memptr: pointers.MemoryPointer | None = None,
        strides: Any = None,
        order: str | None = "C",
    ) -> None:
        is_new = memptr is None and strides is None
        _init(self, shape if is_new else 0, dtype, order=order or "C")
        if is_new:
            return
        if not isinstance(memptr, pointers.MemoryPointer):
            raise TypeError(f"memptr must be a cupy.cuda.MemoryPointer, not {type(memptr).__name__}")
        shape, dtype = layout.as_shape(shape), self.dtype
        if strides is None:
            step = -1 if order in ("F", "f") else 1
            strides = layout.dense_strides(shape[::step], dtype.itemsize)[::step]
        become(self, ca.lib.stride_tricks.as_strided(memptr.rest(dtype), shape, strides))

    data = property(pointers.pointer_to)

    def get(self: Any, stream: Any = None, order: str = "C", out: Any = None, blocking: bool = True) -> Any:
        """Wait for the values, and return them in a NumPy array."""
        streams.check(stream)
        return _get(self, order=order if out is None else "K", out=out)

    def set(self: Any, host: Any, stream: Any = None) -> None:
        """Overwrite the values with those of a NumPy array of the same shape and dtype."""
        streams.check(stream)
        _set(self, host)

    def to_device(self: Any, device: Any, /, *, stream: Any = None) -> ClArray:
        """This array if it is on `device` already, else a copy there."""
        streams.check(stream)
        return _to_device(self, device)

    def reduced_view(self: Any, dtype: Any = None) -> ClArray:
        """A view with the same elements in the same order, on as few axes as its strides allow."""
        if dtype is not None:
            raise ValueError("reduced_view takes no dtype: call view first")
        shape: list[int] = []
        outer = None
        for length, stride in zip(self.shape, self.strides, strict=True):
            if length != 1:
                shape.append(length * (shape.pop() if outer == length * stride else 1))
                outer = stride
        return self.reshape(shape if shape and self.size else -1) if self.ndim > 1 else self

    def ptp(self: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> ClArray:
        return ca.ptp(self, axis, out, keepdims)

    def scatter_add(self: Any, slices: Any, value: Any) -> None:
        ca.add.at(self, slices, value)

    def scatter_max(self: Any, slices: Any, value: Any) -> None:
        ca.maximum.at(self, slices, value)

    def scatter_min(self: Any, slices: Any, value: Any) -> None:
        ca.minimum.at(self, slices, value)


absent.add_attributes(ClArray, "an array", "__cuda_array_interface__", "toDlpack")
setattr(ClArray, "__class_getitem__", classmethod(GenericAlias))  # noqa: B010
ClArray.__module__ = "cupy"  # by this many libraries know an array, without importing CuPy


@members_of(ca.ufunc)
class _UfuncMembers:
    @property
    def name(self: Any) -> str:
        return f"cupy_{self.__name__}"

    @property
    def types(self: Any) -> list[str]:
        """The loops that a device has, in NumPy's notation."""
        if hasattr(self, "_loops"):  # one of SciPy's
            return [f"{each.char * self.nin}->{each.char * self.nout}" for each in self._loops]
        return [loop for loop in getattr(np, self.__name__).types if _TYPE_CODES.issuperset(loop)]


def _here(data: Any) -> Any:
    """CuPy's constructors move an array to the current device."""
    return _to_device(data, ca.current_device()) if type(data) is ClArray else data


def array(
    obj: Any,
    dtype: Any = None,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    *,
    blocking: bool = False,
) -> ClArray:
    """`cupy.array`, where `copy=False` allows the copies that are needed."""
    return ca.array(_here(obj), dtype, copy=copy or None, order=order, ndmin=ndmin)


def asarray(
    a: Any,
    dtype: Any = None,
    order: str | None = None,
    *,
    copy: bool | None = None,
    blocking: bool = False,
    device: Any = None,
) -> ClArray:
    """`cupy.asarray`. The data is read before it returns, whatever `blocking` says."""
    stays = device is not None or copy is False
    return ca.asarray(a if stays else _here(a), dtype, order, copy=copy, device=device)


def asnumpy(a: Any, stream: Any = None, order: Any = "C", out: Any = None, *, blocking: bool = True) -> Any:
    """`cupy.asnumpy`. The data has arrived when it returns, whatever `blocking` says."""
    streams.check(stream)
    return ca.asnumpy(a, order=order if out is None else "K", out=out)


def asfarray(a: Any, dtype: Any = dtypes.FLOAT64) -> ClArray:
    return asarray(a, dtype if np.issubdtype(dtype, np.inexact) else float)


def in1d(ar1: Any, ar2: Any, assume_unique: bool = False, invert: bool = False) -> ClArray:
    return ca.isin(ar1, ar2, invert=invert).ravel()


#: Names that CuPy has kept from NumPy 1, or had itself.
OLD_NAMES = {
    **dict.fromkeys(("Inf", "Infinity", "PINF", "infty"), np.inf),
    "NAN": np.nan,
    "NaN": np.nan,
    "NINF": -np.inf,
    "NZERO": -0.0,
    "PZERO": 0.0,
    "cfloat": np.complex128,
    "complex_": np.complex128,
    "float_": np.float64,
    **{name: getattr(np.exceptions, name) for name in np.exceptions.__all__ if name != "DTypePromotionError"},
    "alltrue": ca.all,
    "cumproduct": ca.cumprod,
    "product": ca.prod,
    "round_": ca.round,
    "RankWarning": np.exceptions.RankWarning,
    "singlecomplex": np.complex64,
    "asfarray": asfarray,
    "in1d": in1d,
    "scatter_add": ca.add.at,
    "sometrue": ca.any,
    "trapz": ca.trapezoid,
}
