"""A buffer as host memory, on a device that shares the host's.

Users keep arrays over that memory after the mapping ends, and it must stay valid. A second mapping cannot
hold it, since kernels may not run beside one. A CPU's buffer is host memory for as long as it lives. A GPU's
address may go with the mapping, so its contents first move to a buffer over memory of our own.
"""

from typing import Any

import numpy as np

from clarray.runtime.device import Device
from clarray.runtime.drivers import discovery
from clarray.runtime.drivers.discovery import cl
from clarray.runtime.foreign import ForeignBlock
from clarray.runtime.memory import Block
from clarray.runtime.stream import Stream
from clarray.runtime.transfers import Bytes
from clarray.spec.dtypes import UINT8

#: Drivers use a host's memory without a copy only if it is made of whole pages.
_PAGE = 4096


class Mapping:
    """Call `close` under the stream's lock. `memory` stays valid for as long as anybody holds it."""

    def __init__(self, stream: Stream, block: Block, nbytes: int) -> None:
        self._stream, self.block = stream, block
        access: Any = cl.map_flags.READ | cl.map_flags.WRITE
        with stream.doing("map a buffer", waits=True):
            mapped, _ = cl.enqueue_map_buffer(stream.queue, block.buffer, access, 0, (nbytes,), UINT8)
        self._lease: Any = mapped.base
        self.memory: Bytes = np.asarray(_Address(mapped, block.buffer))

    def close(self) -> None:
        with self._stream.doing("unmap a buffer"):
            self._lease.release(self._stream.queue).wait()


class _Address:
    """Mapped memory without its mapping. It keeps the buffer alive."""

    def __init__(self, mapped: Bytes, buffer: cl.Buffer) -> None:
        self.__array_interface__, self._buffer = mapped.__array_interface__, buffer


class _HostBlock(ForeignBlock):
    __slots__ = ()


def opened(device: Device, block: Block, nbytes: int, may_move: bool) -> Mapping | None:
    """None where the host needs a copy. The mapping's block takes the place of `block`."""
    stream, is_cpu = device._stream, device.features.is_cpu
    if discovery.is_simulator(device._handle) or not (is_cpu or discovery.shares_host_memory(device._handle)):
        return None
    if is_cpu:
        stream.pool._retire(block)
    elif not isinstance(block, _HostBlock):
        if not may_move:
            return None
        block = _moved_to_host(stream, block, nbytes)
    return Mapping(stream, block, nbytes)


def _moved_to_host(stream: Stream, block: Block, nbytes: int) -> Block:
    size = -(-nbytes // _PAGE) * _PAGE
    room = np.empty(size + _PAGE, UINT8)
    pages = room[-room.ctypes.data % _PAGE :][:size]
    with stream.doing("make a buffer over host memory"):
        buffer = cl.Buffer(stream.context, cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR, hostbuf=pages)
    stream.copy(buffer, block.buffer, nbytes)
    return _HostBlock(buffer, stream)
