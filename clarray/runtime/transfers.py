"""Copies between the host and a device."""

import collections
import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarray.runtime import profiler, waiting
from clarray.runtime.drivers.discovery import cl
from clarray.runtime.stream import Stream
from clarray.spec.dtypes import UINT8
from clarray.spec.errors import OutOfMemoryError

Bytes = NDArray[np.uint8]

_SMALL = 64 << 10
_PIECE = 4 << 20
_MOST_LANES = 8


class Transfers:
    """Call its methods under the stream's lock."""

    def __init__(self, stream: Stream, has_own_memory: bool) -> None:
        self._stream = stream
        self._has_own_memory = has_own_memory
        # An event holds its host data, and waits for the copy when it is dropped.
        self._in_flight: collections.deque[cl.Event] = collections.deque(maxlen=256)

    def upload(self, buffer: cl.Buffer, host: Bytes, offset: int = 0) -> None:
        """Fill `buffer` from `offset` on. `host` may change as soon as this returns."""
        self.send(buffer, host, offset)
        profiler.note_transfer(to_device=host.size)

    def send(self, buffer: cl.Buffer, host: Bytes, offset: int) -> None:
        """`upload`, for what is no array's data, and so is not counted."""
        try:
            self._upload(buffer, host, offset)
        except OutOfMemoryError:  # drivers allocate at a buffer's first use
            self._stream.pool.free_all_blocks()
            self._upload(buffer, host, offset)

    def _upload(self, buffer: cl.Buffer, host: Bytes, offset: int) -> None:
        queue = self._stream.queue
        with self._stream.doing("copy to the device", waits=host.size > _SMALL):
            if host.size <= _SMALL:  # not worth waiting for the queue
                if len(self._in_flight) == self._in_flight.maxlen and waiting.is_pending(self._in_flight[0]):
                    self._stream.wait()
                copying = cl.enqueue_copy(queue, buffer, host.copy(), dst_offset=offset, is_blocking=False)
                self._in_flight.append(copying)
            elif self._is_staged(host):

                def send(lane: _Lane, start: int, piece: Bytes) -> None:
                    lane.pinned[: piece.size] = piece
                    cl.enqueue_copy(lane.queue, buffer, lane.pinned[: piece.size], dst_offset=offset + start)

                self._in_pieces(host, send)
            else:
                cl.enqueue_copy(queue, buffer, host, dst_offset=offset)

    def download(self, host: Bytes, buffer: cl.Buffer, offset: int) -> None:
        with self._stream.doing("copy to the host", waits=True):
            if self._is_staged(host):

                def fetch(lane: _Lane, start: int, piece: Bytes) -> None:
                    cl.enqueue_copy(lane.queue, lane.pinned[: piece.size], buffer, src_offset=offset + start)
                    piece[:] = lane.pinned[: piece.size]

                self._in_pieces(host, fetch)
            else:
                cl.enqueue_copy(self._stream.queue, host, buffer, src_offset=offset)
        profiler.note_transfer(to_host=host.size)

    def _is_staged(self, host: Bytes) -> bool:
        return self._has_own_memory and host.size >= 4 * _PIECE and bool(self._lanes)

    def _in_pieces(self, host: Bytes, move: Callable[["_Lane", int, Bytes], None]) -> None:
        """The bus is several times faster than one thread can copy, so several threads feed it."""
        starts = iter(range(0, host.size, _PIECE))

        def work(lane: _Lane) -> None:
            for start in starts:
                move(lane, start, host[start : start + _PIECE])

        self._stream.finish()
        try:
            futures = [self._threads.submit(work, lane) for lane in self._lanes[1:]]
        except RuntimeError:  # no thread starts once the interpreter is exiting
            futures = []
        try:
            work(self._lanes[0])
        finally:
            wait(futures)
        for future in futures:
            future.result()

    @functools.cached_property
    def _lanes(self) -> list["_Lane"]:
        try:
            return [_Lane(self._stream) for _ in range(min(_MOST_LANES, os.cpu_count() or 1))]
        except cl.Error:  # no pinned memory to be had; plain copies still work
            return []

    @functools.cached_property
    def _threads(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(_MOST_LANES, "clarray-transfer")


class _Lane:
    """A piece of pinned host memory, which the device can reach directly."""

    def __init__(self, stream: Stream) -> None:
        self.queue = stream.queue
        self._buffer = cl.Buffer(
            stream.context, cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR, _PIECE
        )
        flags: Any = cl.map_flags.READ | cl.map_flags.WRITE
        self.pinned: Any = cl.enqueue_map_buffer(self.queue, self._buffer, flags, 0, (_PIECE,), UINT8)[0]
