"""DLPack's C structures, and the capsules that carry them."""

import atexit
import ctypes
import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from clarray.spec.dtypes import DType, bfloat16, is_bfloat16
from clarray.spec.tensor_info import TensorInfo

#: A kind of device, and which one of that kind.
DLDevice = tuple[int, int]

VERSION = (1, 0)
_READ_ONLY, _IS_COPIED = 1, 2
_LEGACY, _VERSIONED = b"dltensor", b"dltensor_versioned"
_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}
_UNSIGNED, _BFLOAT = 1, 4
_HAS_VERSIONS = np.lib.NumpyVersion(np.__version__) >= "2.1.0"


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


_Deleter = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)


class _Legacy(ctypes.Structure):
    _fields_ = (("tensor", _Tensor), ("manager", ctypes.c_void_p), ("deleter", _Deleter))
    major, flags = VERSION[0], 0


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("manager", ctypes.c_void_p),
        ("deleter", _Deleter),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    )


def _capsule_function(name: str, result: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, ctypes.py_object, ctypes.c_char_p)((name, ctypes.pythonapi))


_is_named = _capsule_function("PyCapsule_IsValid", ctypes.c_int)
_pointer = _capsule_function("PyCapsule_GetPointer", ctypes.c_void_p)
_rename = _capsule_function("PyCapsule_SetName", ctypes.c_int)
# A capsule does not copy its name, and may outlive this module.
_USED = {_Legacy: b"used_" + _LEGACY, _Versioned: b"used_" + _VERSIONED}
ctypes.pythonapi.Py_IncRef(ctypes.py_object(tuple(_USED.values())))


def _contents(capsule: Any) -> _Legacy | _Versioned:
    if _is_named(capsule, _VERSIONED):
        return _Versioned.from_address(_pointer(capsule, _VERSIONED))
    if _is_named(capsule, _LEGACY):
        return _Legacy.from_address(_pointer(capsule, _LEGACY))
    raise BufferError("__dlpack__ did not return a DLPack capsule that is still unused")


def of_host(host: np.ndarray, is_versioned: bool, is_copy: bool) -> Any:
    """A capsule of a NumPy array."""
    if is_bfloat16(host.dtype):
        return _recoded(of_host(host.view(np.uint16), is_versioned, is_copy), _BFLOAT)
    if not (is_versioned and _HAS_VERSIONS):
        return host.__dlpack__()
    capsule = host.__dlpack__(max_version=VERSION)
    _contents(capsule).flags |= _IS_COPIED * is_copy
    return capsule


def _recoded(capsule: Any, code: int) -> Any:
    """NumPy knows no bfloat16, so that passes through it as uint16."""
    _contents(capsule).tensor.code = code
    return capsule


class HostReader:
    """Stands between NumPy and a producer, whose data may be bfloat16."""

    def __init__(self, producer: Any) -> None:
        self._producer, self._is_bfloat = producer, False
        self.__dlpack_device__ = producer.__dlpack_device__

    def __dlpack__(self, **options: Any) -> Any:
        tensor = _contents(capsule := self._producer.__dlpack__(**options)).tensor
        self._is_bfloat = (tensor.code, tensor.bits) == (_BFLOAT, 16)
        return _recoded(capsule, _UNSIGNED) if self._is_bfloat else capsule

    def read(self, **options: Any) -> np.ndarray:
        host = np.from_dlpack(self, **options)
        return host.view(bfloat16()) if self._is_bfloat else host


class _Carrier:
    """Looks to NumPy like memory of some layout, which nothing ever reads, and keeps its owner alive."""

    def __init__(self, info: TensorInfo, is_writable: bool, owner: Any) -> None:
        self._owner, self._element = owner, np.empty(1, info.dtype)
        self.__array_interface__ = {
            "version": 3,
            "shape": info.shape,
            "strides": info.strides,
            "typestr": info.dtype.str,
            "data": (self._element.ctypes.data, not is_writable),
        }


def of_buffer(
    handle: int,
    device: DLDevice,
    info: TensorInfo,
    owner: Any,
    is_writable: bool,
    is_versioned: bool,
    is_copy: bool,
) -> Any:
    """A capsule of memory on a device, which holds `owner` until its consumer is done.

    It is NumPy's capsule, pointed elsewhere. Deleters written in Python would not survive being called
    during an exception or at exit; NumPy's are in C.
    """
    capsule = of_host(np.asarray(_Carrier(info, is_writable, owner)).view(info.dtype), is_versioned, is_copy)
    tensor = _contents(capsule).tensor
    tensor.data, tensor.byte_offset = handle, info.offset
    tensor.device_type, tensor.device_id = device
    return capsule


# Emptied at exit, when kernels may still be using the memory, and the producer may be gone.
_gives_back = [True]
atexit.register(_gives_back.clear)


class Consumed:
    """The tensor in a capsule. Its producer gets it back when this object goes."""

    # The finalizer is made of built-ins: Ctrl-C inside one in Python would be swallowed.
    __slots__ = ("__del__", "device", "handle", "info", "is_writable")

    def __init__(self, capsule: Any) -> None:
        self.__del__: Callable[[], object] = list
        managed = _contents(capsule)
        if managed.major != VERSION[0]:
            raise BufferError(f"version {managed.major} of DLPack is not supported")
        _rename(capsule, _USED[type(managed)])
        if managed.deleter:
            addresses = itertools.compress([ctypes.addressof(managed)], _gives_back)
            self.__del__ = functools.partial(list, map(managed.deleter, addresses))
        tensor = managed.tensor
        dtype = _dtype_of(tensor)
        strides = (
            [dtype.itemsize * step for step in tensor.strides[: tensor.ndim]] if tensor.strides else None
        )
        self.info = TensorInfo(tensor.shape[: tensor.ndim], dtype, strides, tensor.byte_offset)
        self.handle: int | None = tensor.data
        self.device: DLDevice = (tensor.device_type, tensor.device_id)
        self.is_writable = not managed.flags & _READ_ONLY


def _dtype_of(tensor: _Tensor) -> DType:
    if (tensor.code, tensor.lanes, tensor.bits) == (_BFLOAT, 1, 16):
        return bfloat16()
    if tensor.code not in _KINDS or tensor.lanes != 1 or tensor.bits % 8:
        raise BufferError(
            f"there is no dtype for DLPack's code {tensor.code} with {tensor.lanes} x {tensor.bits} bits"
        )
    return np.dtype(f"{_KINDS[tensor.code]}{tensor.bits // 8}")
