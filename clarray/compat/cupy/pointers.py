"""`x.data`. OpenCL's buffers have no addresses, so each storage is given a range of numbers when asked.

They tell arrays apart and measure offsets. No range is given twice, and none is memory of the host.
"""

from __future__ import annotations

import operator
import threading
import weakref
from typing import Any

import numpy as np

import clarray as ca
from clarray.compat.cupy import absent
from clarray.core.array import WRITABLE, ClArray, wrap
from clarray.engine.storage import Storage
from clarray.spec import layout

#: No round number, since a raw kernel takes an integer in a range for a pointer.
_FIRST = 0x5C1A_9D37_0000_0000
_ALIGNMENT = 512
_starts: weakref.WeakKeyDictionary[Storage, int] = weakref.WeakKeyDictionary()
_next = _FIRST
_lock = threading.Lock()


def _start_of(storage: Storage) -> int:
    global _next
    with _lock:
        if storage not in _starts:
            _starts[storage] = _next
            _next += (storage.value.layout.nbytes // _ALIGNMENT + 1) * _ALIGNMENT
        return _starts[storage]


class Memory:
    """`cupy.cuda.Memory`: all of a storage."""

    def __init__(self, size: int) -> None:
        self._storage = ca.empty(size, np.uint8)._storage

    @property
    def ptr(self) -> int:
        return _start_of(self._storage)

    @property
    def size(self) -> int:
        return self._storage.value.layout.nbytes

    @property
    def device(self) -> Any:
        return self._storage.tape.device

    @property
    def device_id(self) -> int:
        return self.device.id

    def __int__(self) -> int:
        return self.ptr


class UnownedMemory(Memory):
    """`cupy.cuda.UnownedMemory`, for an address that came from `x.data.ptr`."""

    def __init__(self, ptr: int, size: int, owner: Any, device_id: int = -1) -> None:
        if (pointer := pointer_at(ptr)) is None:
            raise absent.foreign_pointer(ptr)
        self._storage, self._ptr, self._size = pointer.mem._storage, ptr, size

    ptr = property(operator.attrgetter("_ptr"))
    size = property(operator.attrgetter("_size"))


class MemoryPointer:
    """`cupy.cuda.MemoryPointer`."""

    def __init__(self, mem: Memory, offset: int) -> None:
        self.mem, self.ptr = mem, mem.ptr + offset
        self.device, self.device_id = mem.device, mem.device_id

    def __repr__(self) -> str:
        return f"<MemoryPointer {self.ptr:#x} device={self.device_id}>"

    def __int__(self) -> int:
        return self.ptr

    def __add__(self, offset: int) -> MemoryPointer:
        return MemoryPointer(self.mem, self.ptr - self.mem.ptr + operator.index(offset))

    __radd__ = __add__

    def __sub__(self, offset: int) -> MemoryPointer:
        return self + -operator.index(offset)

    def memset(self, value: int, size: int) -> None:
        self._bytes(size)[...] = value & 0xFF

    def memset_async(self, value: int, size: int, stream: Any = None) -> None:
        self.memset(value, size)

    def copy_from_device(self, src: MemoryPointer, size: int) -> None:
        self._bytes(size)[...] = src._bytes(size).to_device(self.device)

    def copy_from_device_async(self, src: MemoryPointer, size: int, stream: Any = None) -> None:
        self.copy_from_device(src, size)

    def _bytes(self, size: int) -> ClArray:
        return ca.lib.stride_tricks.as_strided(self.rest(np.uint8), (size,), (1,))

    def rest(self, dtype: Any = None) -> ClArray:
        """The elements from here to the end of the storage, by default of the dtype that it was made with."""
        storage = self.mem._storage
        whole, offset = storage.value.layout, self.ptr - _start_of(storage)
        dtype = whole.dtype if dtype is None else np.dtype(dtype)
        if not 0 <= offset <= whole.nbytes:
            raise ValueError(f"the pointer is at byte {offset} of an allocation of {whole.nbytes} bytes")
        data = wrap(storage, layout.dense((whole.size,), whole.dtype), 0, WRITABLE).view(np.uint8)[offset:]
        return data[: data.size - data.size % dtype.itemsize].view(dtype)


def _pointer(storage: Storage, offset: int) -> MemoryPointer:
    memory = object.__new__(Memory)
    memory._storage = storage
    return MemoryPointer(memory, offset)


def pointer_to(array: ClArray) -> MemoryPointer:
    return _pointer(array._storage, array._offset)


def as_argument(value: Any) -> Any:
    """Of a raw kernel, which takes `x.data` and `x.data.ptr` in place of an array."""
    pointer = pointer_at(int(value)) if isinstance(value, int | np.integer) else value
    return pointer.rest() if isinstance(pointer, MemoryPointer) else value


def pointer_at(address: int) -> MemoryPointer | None:
    """The pointer with this number, if that lies in a living array."""
    if address >= _FIRST:
        with _lock:
            starts = list(_starts.items())
        for storage, start in starts:
            if start <= address <= start + storage.value.layout.nbytes:
                return _pointer(storage, address - start)
    return None
