"""The pool that keeps freed device buffers for the next array.

pyopencl's own pool has no limit, hands out no real `Buffer`s, and can round a request past what
the device allows.
"""

import contextlib
import operator
import threading
from collections.abc import Callable
from functools import partial

from clarray.runtime import huge_pages
from clarray.runtime.drivers.discovery import cl
from clarray.spec.errors import OutOfMemoryError

_SMALLEST = 256
_KEPT_ANYWAY = 256 << 20


class Block:
    """A buffer on loan. It goes back when the last reference does; the queue is in order, so that is safe."""

    # Each block has its own finalizer, made of built-ins: Ctrl-C inside one in Python would be swallowed.
    __slots__ = ("__del__", "buffer", "size")

    def __init__(self, buffer: cl.Buffer, size: int, finalizer: Callable[[], object]) -> None:
        self.__del__ = finalizer
        self.buffer = buffer
        self.size = size


class MemoryPool:
    """One device's buffers. It has the methods of CuPy's pool."""

    def __init__(self, context: cl.Context, device: cl.Device, exact_sizes: bool) -> None:
        self._context = context
        self._capacity, self._largest = device.global_mem_size, device.max_mem_alloc_size
        self._exact_sizes = exact_sizes  # rounding would hide overruns from a simulator
        self._is_host_memory = device.type == cl.device_type.CPU
        self._lock = threading.RLock()
        self._shelves: dict[int, list[cl.Buffer]] = {}
        self._gone: list[int] = []
        #: Each empties a cache of device arrays. It may be called from any thread, and must take no lock.
        self._cache_clearers: list[Callable[[], None]] = []
        self._total = self._most_used = self._limit = 0

    def used_bytes(self) -> int:
        """The bytes that arrays hold."""
        with self._lock:
            return self.total_bytes() - self.free_bytes()

    def free_bytes(self) -> int:
        """The bytes that the pool keeps for reuse."""
        with self._lock:
            return sum(size * len(shelf) for size, shelf in list(self._shelves.items()))

    def total_bytes(self) -> int:
        """The bytes taken from the driver: those in use, and those kept."""
        with self._lock:
            while self._gone:
                self._total -= self._gone.pop()
            return self._total

    def n_free_blocks(self) -> int:
        """The number of buffers kept for reuse."""
        return sum(map(len, list(self._shelves.values())))

    def free_all_blocks(self) -> None:
        """Give the kept buffers back to the driver, and those of cached tables too."""
        self._clear_caches()
        self._empty_shelves()

    def _clear_caches(self) -> None:
        for clear in self._cache_clearers:
            clear()

    def _empty_shelves(self) -> None:
        with self._lock:
            for size, shelf in list(self._shelves.items()):
                with contextlib.suppress(IndexError):  # `_allocate` takes from a shelf without the lock
                    while shelf.pop() is not None:
                        self._total -= size

    def set_limit(self, size: int | None = None, fraction: float | None = None) -> None:
        """Limit `total_bytes` to a size, or to a fraction of the device's memory. 0 lifts the limit."""
        if fraction is not None:
            if size is not None or not 0 <= fraction <= 1:
                raise ValueError("give either a size, or a fraction from 0 to 1")
            size = int(fraction * self._capacity)
        if operator.index(size or 0) < 0:
            raise ValueError(f"a limit must not be negative, not {size}")
        with self._lock:
            self._limit = size or 0
            if 0 < self._limit < self.total_bytes():
                self.free_all_blocks()

    def get_limit(self) -> int:
        """The limit in bytes, or 0 for none."""
        return self._limit

    def _allocate(self, nbytes: int) -> Block:
        size = nbytes
        if not self._exact_sizes:  # sixteen sizes for each power of two waste at most 6.25%
            size = _SMALLEST if nbytes <= _SMALLEST else (nbytes - 1 | (1 << nbytes.bit_length() - 5) - 1) + 1
            if size > self._largest >= nbytes:
                size = self._largest
        try:
            shelf = self._shelves[size]
            buffer = shelf.pop()
        except LookupError:
            buffer = None
        if buffer is None:
            with self._lock:
                buffer, shelf = self._new_buffer(size, nbytes), self._shelves.setdefault(size, [])
        return Block(buffer, size, partial(shelf.append, buffer))

    def _outside(self, nbytes: int) -> cl.Buffer:
        """A small buffer of the library's own, which is not counted, and never lent."""
        try:
            return cl.Buffer(self._context, cl.mem_flags.READ_WRITE, nbytes)
        except cl.Error as error:
            raise OutOfMemoryError(f"cannot allocate {nbytes:,} bytes: {error}") from None

    def _retire(self, block: Block) -> None:
        """Never lend this block's buffer again: somebody outside may keep it."""
        if type(block) is Block:  # others were never ours
            block.__del__ = partial(self._gone.append, block.size)

    def _check_size(self, nbytes: int) -> None:
        if nbytes > self._largest:  # some drivers accept it, and fail much later
            raise OutOfMemoryError(f"cannot allocate {nbytes:,} bytes: one buffer may hold {self._largest:,}")

    def _new_buffer(self, size: int, asked: int) -> cl.Buffer:
        self._check_size(asked)
        used, room = self.used_bytes(), self._limit or self._capacity
        if used + size > room:
            self._clear_caches()
            used = self.used_bytes()
        if used + size > room:
            bound = "the pool's limit" if self._limit else "the device's memory"
            raise OutOfMemoryError(
                f"cannot allocate {asked:,} bytes: {used:,} are in use, and {bound} is {room:,}"
            )
        self._most_used = max(self._most_used, used + size)
        # Sizes that keep changing would otherwise fill the device with buffers that never fit again.
        if self._total + size > min(room, 2 * self._most_used + _KEPT_ANYWAY):
            self._empty_shelves()
        try:
            try:
                buffer = cl.Buffer(self._context, cl.mem_flags.READ_WRITE, size)
            except cl.Error:
                self.free_all_blocks()
                buffer = cl.Buffer(self._context, cl.mem_flags.READ_WRITE, size)
        except cl.Error as error:
            raise OutOfMemoryError(f"cannot allocate {asked:,} bytes with {used:,} in use: {error}") from None
        self._total += size
        if self._is_host_memory:
            huge_pages.advise(self._context, buffer, size)
        return buffer
