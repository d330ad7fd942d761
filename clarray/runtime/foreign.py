"""Buffers and arrays that other OpenCL code has made."""

import importlib
from typing import Any, NamedTuple

from clarray.runtime.drivers.discovery import cl
from clarray.runtime.memory import Block
from clarray.runtime.stream import Stream
from clarray.spec.dtypes import UINT8
from clarray.spec.tensor_info import TensorInfo

#: The size of the widest vector that a kernel loads through a pointer.
_WIDEST_VECTOR = 128


class Region(NamedTuple):
    """A memory object, as a part of a whole buffer: kernels take offsets, never sub-buffers."""

    buffer: cl.Buffer
    start: int
    nbytes: int
    is_writable: bool


def region_of(handle: int) -> Region:
    """What a `cl_mem` stands for. The result holds a reference of its own."""
    memory: Any = cl.Buffer.from_int_ptr(handle)
    if memory.type != cl.mem_object_type.BUFFER or memory.flags & cl.mem_flags.WRITE_ONLY:
        raise ValueError("an array needs a buffer that kernels can read, not an image or a write-only one")
    whole: Any = memory.associated_memobject or memory
    is_on_host = whole.flags & cl.mem_flags.USE_HOST_PTR
    if is_on_host and whole.get_host_array((1,), UINT8).ctypes.data % _WIDEST_VECTOR:
        raise ValueError(f"a buffer over host memory must start at a multiple of {_WIDEST_VECTOR} bytes")
    return Region(whole, memory.offset, memory.size, not memory.flags & cl.mem_flags.READ_ONLY)


class ForeignBlock(Block):
    """A buffer that the pool neither counts nor gets. It keeps those who lent it alive."""

    __slots__ = ("_owners",)

    def __init__(self, buffer: cl.Buffer, stream: Stream) -> None:
        # An owner may then reuse the memory, so our kernels must be done with it.
        super().__init__(buffer, buffer.size, stream.finalizer())
        self._owners: dict[int, Any] = {}

    def hold(self, owner: Any) -> None:
        self._owners[id(owner)] = owner


def _array_type() -> Any:
    return importlib.import_module("pyopencl.array").Array  # slow to load, and seldom needed


def as_pyopencl(stream: Stream, buffer: cl.Buffer | None, info: TensorInfo) -> Any:
    if buffer is None or not info.size:
        return _array_type()(stream.queue, info.shape, info.dtype)
    return _array_type()(
        stream.queue, info.shape, info.dtype, data=buffer, offset=info.offset, strides=info.strides
    )


def describe(array: Any) -> TensorInfo:
    """Where a pyopencl array's elements are in its `base_data`."""
    if not isinstance(array, _array_type()):
        raise TypeError(f"expected a pyopencl.array.Array, not a {type(array).__name__}")
    if not array.dtype.isnative:
        raise TypeError(f"a device cannot read the byte order of {array.dtype}")
    if array.size and not isinstance(array.base_data, cl.MemoryObjectHolder):
        raise TypeError("the array must be in a buffer, not in shared virtual memory")
    return TensorInfo(array.shape, array.dtype, array.strides, array.offset if array.size else 0)


def wait_for(array: Any, stream: Stream) -> None:
    """Wait for the work on a pyopencl array that our own queue does not already come after."""
    with stream.doing("wait for a pyopencl array"):
        if array.queue is not None and array.queue != stream.queue:
            array.queue.finish()
        for event in array.events:
            if event.command_type == cl.command_type.USER or event.command_queue != stream.queue:
                event.wait()
