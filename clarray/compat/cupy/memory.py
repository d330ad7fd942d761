"""CuPy's pools and allocators. Each device has one pool, for which every `MemoryPool` stands."""

import contextlib
import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import clarray as ca
from clarray.compat.cupy.pointers import Memory, MemoryPointer

Allocator = Callable[[int], MemoryPointer]


def _pool() -> Any:
    ca.evaluate()  # a result gets its buffer when its work starts
    return ca.get_default_memory_pool()


def alloc(size: int) -> MemoryPointer:
    return MemoryPointer(Memory(size), 0)


def _check(allocator: Any) -> None:
    if not (allocator in (None, alloc) or isinstance(getattr(allocator, "__self__", None), MemoryPool)):
        raise NotImplementedError(
            f"clarray serves CuPy on OpenCL, and cannot take its buffers from {allocator!r}: "
            "give None, or the malloc of a cupy.cuda.MemoryPool"
        )


class MemoryPool:
    """`cupy.cuda.MemoryPool`. Its methods act on the current device."""

    def __init__(self, allocator: Allocator | None = None) -> None:
        _check(allocator)

    def malloc(self, size: int) -> MemoryPointer:
        return alloc(size)

    def free_all_blocks(self, stream: Any = None) -> None:
        _pool().free_all_blocks()

    def n_free_blocks(self) -> int:
        return _pool().n_free_blocks()

    def used_bytes(self) -> int:
        return _pool().used_bytes()

    def free_bytes(self) -> int:
        return _pool().free_bytes()

    def total_bytes(self) -> int:
        return _pool().total_bytes()

    def set_limit(self, size: int | None = None, fraction: float | None = None) -> None:
        _pool().set_limit(size, fraction)

    def get_limit(self) -> int:
        return ca.get_default_memory_pool().get_limit()


default_pool = MemoryPool()
_allocator: Allocator = default_pool.malloc


def set_allocator(allocator: Allocator | None = None) -> None:
    global _allocator
    _check(allocator)
    _allocator = allocator or alloc


def get_allocator() -> Allocator:
    return _allocator


@contextlib.contextmanager
def using_allocator(allocator: Allocator | None = None) -> Iterator[None]:
    before = _allocator
    set_allocator(allocator)
    try:
        yield
    finally:
        set_allocator(before)


# Transfers go through pinned buffers of their own, so what a program allocates is ordinary memory.


class PinnedMemoryPointer(bytearray):
    """A buffer on the host."""

    @property
    def ptr(self) -> int:
        return ctypes.addressof((ctypes.c_char * len(self)).from_buffer(self))

    def __int__(self) -> int:
        return self.ptr

    def size(self) -> int:
        return len(self)


def alloc_pinned_memory(size: int) -> PinnedMemoryPointer:
    return PinnedMemoryPointer(size)


def set_pinned_memory_allocator(allocator: Callable[[int], Any] | None = None) -> None:
    """There is nothing to choose."""


class PinnedMemoryPool:
    """`cupy.cuda.PinnedMemoryPool`. It keeps no blocks."""

    def __init__(self, allocator: Callable[[int], Any] | None = None) -> None:
        pass

    def malloc(self, size: int) -> PinnedMemoryPointer:
        return alloc_pinned_memory(size)

    def free_all_blocks(self) -> None:
        pass

    def n_free_blocks(self) -> int:
        return 0


default_pinned_pool = PinnedMemoryPool()


def empty_like_pinned(
    a: Any, dtype: Any = None, order: Any = "K", subok: None = None, shape: Any = None
) -> np.ndarray:
    if subok is not None:
        raise TypeError("subok is not supported")
    # NumPy reads only the shape and the strides, so one element serves for a device array.
    outline = np.lib.stride_tricks.as_strided(np.empty(1, a.dtype), a.shape, a.strides)
    return np.empty_like(outline, dtype, order, shape=shape)


def zeros_like_pinned(
    a: Any, dtype: Any = None, order: Any = "K", subok: None = None, shape: Any = None
) -> np.ndarray:
    (result := empty_like_pinned(a, dtype, order, subok, shape)).fill(0)
    return result
